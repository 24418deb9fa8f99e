"""The name of a source as it may be shown or stored."""

import os
import re

_URL = re.compile(r"[A-Za-z][\w+.-]+:/")  # pathlib leaves one of the two slashes
# The last @ ends the password, so that one which holds @, / or ? unescaped goes whole.
_PASSWORD = re.compile(r"(://?[^:/]*):.*@", re.DOTALL)
_SECRET_OPTION = re.compile(
    r"(?<=[?&])[^=&?]*(pass|pwd|secret|token|odbc_connect)[^=&]*=[^&]*&?", re.IGNORECASE
)
# Each driver has its own way to quote a value, so all that follows the key is hidden.
_SECRET_KEY = r"(?i)((?<![\w/\\])\w*(?:password|passwd|pwd|secret|token|accountkey) *=)(?!\*\*\*).*"
_BARE_LOGIN = re.compile(r"^([\w.-]+:)(?![/\\]).*@", re.DOTALL)  # ann:password@host
_LOGIN_IN_TEXT = re.compile(r"\b[A-Za-z][\w+.-]{1,40}:(//?[^:/@\s]*:(?![0-9]+/).*@|/\S+|\S*@)")


def is_url(source: str) -> bool:
    return _URL.match(source) is not None


def without_password(source: str | os.PathLike[str]) -> str:
    """A URL or a connection string without its password. A file's name is as it was given."""
    if is_url(text := str(source)):
        text = _PASSWORD.sub(r"\1@", _SECRET_OPTION.sub("", text)).rstrip("?&")
    elif os.path.exists(os.path.expanduser(text)):  # noqa: PTH110, PTH111
        return text
    return re.sub(_SECRET_KEY, r"\1***", _BARE_LOGIN.sub(r"\1***@", text), flags=re.DOTALL)


def hide_passwords(message: str) -> str:
    """For a message that quotes what was typed, where a source may be in the wrong place."""
    message = _LOGIN_IN_TEXT.sub(lambda login: without_password(login[0]), message)
    return re.sub(_SECRET_KEY, r"\1***", message)
