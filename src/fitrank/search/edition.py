"""Which FitRank this is, as far as a trial can tell."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def own_code() -> str:
    """A hash of the source that a trial depends on, which changes between releases too."""
    digest, root = hashlib.sha256(), Path(__file__).parents[1]
    for package in ("data", "models", "search"):
        for file in sorted((root / package).rglob("*.py")):
            digest.update(file.read_text("utf-8").encode())
    return digest.hexdigest()
