"""Filling in a configuration, whose sections are frozen."""

from typing import Any, TypeVar

from pydantic import BaseModel

Section = TypeVar("Section", bound=BaseModel)


def changed[Section: BaseModel](section: Section, **changes: Any) -> Section:
    """A copy with these keys set. A dict changes keys of the section that it is given for."""
    update = {
        key: changed(getattr(section, key), **value)
        if isinstance(value, dict) and isinstance(getattr(section, key), BaseModel)
        else value
        for key, value in changes.items()
    }
    return section.model_copy(update=update)
