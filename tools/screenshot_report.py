"""Makes docs/report.png from the demo's trace. It needs Chromium, and Playwright from the dev extra."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parent.parent

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        report = Path(folder) / "report.html"
        command = [sys.executable, "-m", "gltrace", "report", "gltrace/demo/bricks.gltrace", "-o", report]
        subprocess.run(command, cwd=ROOT, check=False)  # Its finding makes the status 1.
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1040, "height": 500}, device_scale_factor=1.25)
        page.goto(report.as_uri())
        page.wait_for_selector(".tile canvas")
        page.screenshot(path=ROOT / "docs" / "report.png", full_page=True)
