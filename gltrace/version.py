"""The release number, apart from the package's API so that any layer may import it."""

VERSION = "0.1.0"
