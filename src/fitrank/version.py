"""The release, where any package can read it without importing the others."""

__version__ = "0.3.0"
