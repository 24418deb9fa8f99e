"""Stored forms as JSON, with their arrays apart. Decoding makes only the classes listed here."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from fitrank.models.preprocessing import Step, restore
from fitrank.models.stored import steps
from fitrank.models.stored.boosters import LightGBM
from fitrank.models.stored.forms import NoStoredForm, Plain
from fitrank.models.stored.kernels import Kernel, SupportVectors
from fitrank.models.stored.linear import Linear, NaiveBayes
from fitrank.models.stored.neighbours import Neighbours
from fitrank.models.stored.networks import Network
from fitrank.models.stored.pipelines import Call, StoredPipeline
from fitrank.models.stored.trees import Trees
from fitrank.models.stored.wrappers import Calibrated, Piped, Rescaled

# Files hold these names, so a class here cannot be renamed.
_FORMS = frozendict(
    (form.__name__, form)
    for form in (
        *(Call, StoredPipeline, Calibrated, Piped, Rescaled),
        *(LightGBM, Linear, NaiveBayes, Neighbours, Network, SupportVectors, Trees),
        *(Kernel, steps.Encoded, steps.Imputed, steps.InTurn, steps.Products, steps.Projected),
        *(steps.Scaled, steps.Selected, steps.SideBySide),
    )
)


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
    if kind in _FORMS:
        return _FORMS[kind](**{name: decode(each, array) for name, each in content.items()})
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
