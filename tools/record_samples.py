"""Records the sample traces again, each beside its program. traces/format-*.gltrace are never recorded again."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SAMPLES = {
    "gltrace/demo/bricks.gltrace": "bricks.py",
    "gltrace/demo/bricks-fixed.gltrace": "bricks.py --fixed",
    "traces/skybox.gltrace": "skybox.py",
    "traces/sprites.gltrace": "sprites.py",
}

if __name__ == "__main__":
    for trace, command in SAMPLES.items():
        path = ROOT / trace
        subprocess.run(
            [sys.executable, "-m", "gltrace", "run", "-o", path.name, *command.split()], cwd=path.parent, check=True
        )
