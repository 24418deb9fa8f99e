"""Stored forms as JSON, with their arrays apart. Decoding makes only `Plain` classes."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any

import numpy as np

import fitrank.models.stored.convert  # noqa: F401, since it imports every form
from fitrank.models.preprocessing import Step, restore
from fitrank.models.stored.forms import FORMS, NoStoredForm, Plain


def encode(value: Any, arrays: list[np.ndarray]) -> Any:
    """What JSON lacks becomes an object whose one key says what it is. Appends to `arrays`."""
    match value:
        case np.generic():
            return encode(value.item(), arrays)
        case None | str() | int() | float():
            return value
        case list():
            return [encode(each, arrays) for each in value]
        case tuple():
            return {"tuple": encode(list(value), arrays)}
        case Mapping():
            return {"dict": encode([list(pair) for pair in value.items()], arrays)}
        case bytes():
            return {"bytes": value.hex()}
        case slice():
            return {"slice": encode([value.start, value.stop, value.step], arrays)}
        case np.ndarray() if value.dtype.hasobject:
            return {"objects": encode([list(value.shape), list(value.flat)], arrays)}
        case np.ndarray():
            arrays.append(value)
            return {"array": len(arrays) - 1}
        case Step():
            return {"step": encode(value.state(), arrays)}
        case Plain():
            own = {
                field.name: encode(getattr(value, field.name), arrays) for field in fields(value)
            }
            return {type(value).__name__: own}
    raise NoStoredForm(f"a {type(value).__name__} is not plain data")


def decode(value: Any, array: Callable[[int], np.ndarray]) -> Any:
    if isinstance(value, list):
        return [decode(each, array) for each in value]
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    if kind in FORMS:
        return FORMS[kind](**{name: decode(each, array) for name, each in content.items()})
    match kind:
        case "tuple":
            return tuple(decode(content, array))
        case "dict":
            return dict(decode(content, array))
        case "bytes":
            return bytes.fromhex(content)
        case "slice":
            return slice(*content)
        case "objects":
            return np.fromiter(decode(content[1], array), object).reshape(content[0])
        case "array":
            return array(content)
        case "step":
            return restore(decode(content, array))
    raise ValueError(f"it holds an unknown part, {kind}")
