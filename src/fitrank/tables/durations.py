"""Lengths of time as people write them."""

import re

_SPELLINGS = {
    1: "s sec secs second seconds",
    60: "m min mins minute minutes",
    3_600: "h hr hrs hour hours",
    86_400: "d day days",
    604_800: "w week weeks",
}
_UNITS = {word: length for length, words in _SPELLINGS.items() for word in words.split()}
_CLOCK = re.compile(
    r"(?:(-?\d{1,9}) days?,? ?\+?)?(?:(\d{1,9}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?)? ?([ap]m)?",
    re.IGNORECASE,
)
_ISO = re.compile(r"P(-?\d{1,9})DT(\d+)H(\d+)M(\d+(?:\.\d+)?)S()")
CERTAINLY = r"^-?\d+ days?,? \+?\d+:\d\d:\d\d|^P-?\d+DT"
"""What only a duration looks like."""
PERHAPS = rf"{CERTAINLY}|^-?\d+ days?$|^\d+:\d\d:\d\d"


def clock_seconds(text: str) -> float | None:
    """The seconds in "8:30", "8:30 PM", "2 days 08:30:00" or "P2DT8H30M0S", or else None."""
    match = _CLOCK.fullmatch(text) or _ISO.fullmatch(text)
    if not match or not (match[1] or match[2]):
        return None
    days, hours, minutes, rest = (float(part or 0) for part in match.groups()[:4])
    if match[5]:
        hours = hours % 12 + 12 * (match[5].lower() == "pm")
    return ((days * 24 + hours) * 60 + minutes) * 60 + rest


def seconds(text: str) -> float | None:
    """The seconds in "90s", "7d" or "1.5 hours". None when the text is no duration."""
    match = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) *([a-zA-Z]+)", text.strip())
    # "M" is a month to pandas and a minute to others, so it is neither.
    if match is None or match[2] == "M" or match[2].lower() not in _UNITS:
        return None
    return float(match[1]) * _UNITS[match[2].lower()]
