"""The name of a source as it may be shown or stored."""

import re
from os import PathLike

_URL = re.compile(r"[A-Za-z][\w+.-]+:/")  # pathlib leaves one of the two slashes
# The last @ ends the password, so that one which holds @, / or ? unescaped goes whole.
_PASSWORD = re.compile(r"(://?[^:/]*):.*@", re.DOTALL)
_SECRET_OPTION = re.compile(
    r"(?<=[?&])[^=&?]*(pass|pwd|secret|token|odbc_connect)[^=&]*=[^&]*&?", re.IGNORECASE
)


def is_url(source: str) -> bool:
    return _URL.match(source) is not None


def without_password(source: str | PathLike[str]) -> str:
    """A URL without its password, wherever that stands. Any other source is as it was given."""
    if not is_url(text := str(source)):
        return text
    return _PASSWORD.sub(r"\1@", _SECRET_OPTION.sub("", text)).rstrip("?&")
