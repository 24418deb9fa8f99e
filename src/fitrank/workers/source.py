"""Which copy of some code this is."""

import hashlib
from importlib import import_module
from pathlib import Path


def revision(module: str) -> str:
    """A hash of a module's or a package's source, which changes between releases too."""
    file = Path(import_module(module).__file__ or "")
    files = sorted(file.parent.rglob("*.py")) if file.stem == "__init__" else [file]
    return hashlib.sha256(b"".join(each.read_bytes() for each in files)).hexdigest()
