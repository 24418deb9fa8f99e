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


def seconds(text: str) -> float | None:
    """The seconds in "90s", "7d" or "1.5 hours". None when the text is no duration."""
    match = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) *([a-zA-Z]+)", text.strip())
    # "M" is a month to pandas and a minute to others, so it is neither.
    if match is None or match[2] == "M" or match[2].lower() not in _UNITS:
        return None
    return float(match[1]) * _UNITS[match[2].lower()]
