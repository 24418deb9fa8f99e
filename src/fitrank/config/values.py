"""The kinds of value that keys take, each with the short forms that people type."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from os import PathLike, fspath
from typing import Annotated, Any, get_args

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, WithJsonSchema

from fitrank.errors import ConfigError, nearest
from fitrank.tables import seconds, without_password
lazy from fitrank.metrics import metric_name


def typed_as(schema: dict[str, Any]) -> WithJsonSchema:
    """Tell editors what may be typed, where that is more than what is kept."""
    return WithJsonSchema(schema, mode="validation")


def one_or_many(item: dict[str, Any]) -> dict[str, Any]:
    return {"anyOf": [item, {"type": "array", "items": item}]}


def plain(value: Any) -> Any:
    """A copy with arrays, ranges and paths as lists and text. Other objects stay as they are."""
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if isinstance(value, set | frozenset):
        return [plain(item) for item in sorted(value, key=str)]
    if isinstance(value, PathLike):
        return fspath(value)
    if hasattr(value, "tolist") and not isinstance(value, type):
        return plain(value.tolist())
    return value


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def choice(word: Any, valid: Iterable[str], noun: str) -> str:
    """The valid word that this is in any letter case, or an error with the nearest."""
    if (found := str(word).strip().lower()) not in (valid := list(valid)):
        raise ValueError(f'"{word}" is not {noun}. {nearest(word, valid)}')
    return found


def one_of(noun: str, literal: Any) -> BeforeValidator:
    return BeforeValidator(lambda word: choice(word, get_args(literal), noun))


def many(item: Any) -> BeforeValidator:
    """Let one value stand for a list of it."""
    return BeforeValidator(as_list, json_schema_input_type=list[item] | item)


def refusing(refusal: Callable[[Any], str | None]) -> AfterValidator:
    def check[V](value: V) -> V:
        if reason := refusal(value):
            raise ValueError(reason)
        return value

    return AfterValidator(check)


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"Expected a number, and found {str(value).lower()}.")
    return value


def _share(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"[0-9]+(\.[0-9]+)? ?%", value):
        return float(value[:-1]) / 100
    if isinstance(value, int | float) and value >= 1:
        raise ValueError(f"Expected a share below 1, such as 0.2 or 20%, and found {value}.")
    return value


def _seconds(value: Any) -> Any:
    return seconds(value) or value if isinstance(value, str) else _number(value)


def _gap(value: Any) -> Any:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if (is_number and 0 <= value < math.inf) or seconds(str(value)) is not None:
        return value
    raise ValueError(f'Expected 7d, 12h, 2w or a number that is 0 or more, and found "{value}".')


def _label(value: Any) -> Any:
    if not isinstance(value, str | int | float):
        raise ValueError("Expected one label, such as yes or 1.")
    return value


def _metric(value: Any) -> Any:
    try:
        return metric_name(value) if callable(value) else value
    except ConfigError as error:
        raise ValueError(str(error)) from None


def _folder_name(name: str) -> str | None:
    if re.search(r'[/\\:*?"<>|\x00-\x1f]', name) or not 0 < len(name.encode()) <= 200:
        return (
            "This becomes part of a folder's name, so keep it short, and without "
            '/ \\ : * ? " < > or |. To choose where the folder goes, set project.output_dir.'
        )
    return None


def _path(path: str) -> str | None:
    return "This is not a path." if "\0" in path else None


def _module(name: str) -> str | None:
    if all(part.isidentifier() for part in name.split(".")):
        return None
    return f'"{name}" is not a Python name, such as my_models or sklearn.svm.LinearSVC.'


WORD = {"type": ["string", "number", "boolean"]}
NOT_A_FLAG = BeforeValidator(_number)
_NUMBER_OR_TEXT = typed_as({"type": ["number", "string"]})

type Many[T] = Annotated[list[T], BeforeValidator(as_list)]
Text = Annotated[str, typed_as(WORD)]
Texts = Annotated[Many[str], typed_as(one_or_many(WORD))]
Key = Annotated[str, BeforeValidator(str)]
Label = Annotated[str | bool | int | float, BeforeValidator(_label)]
Flag = Annotated[bool, typed_as({"enum": [True, False, "yes", "no"]})]
Share = Annotated[float, Field(gt=0, lt=1), BeforeValidator(_share), _NUMBER_OR_TEXT]
Seconds = Annotated[
    float, Field(gt=0, allow_inf_nan=False), BeforeValidator(_seconds), _NUMBER_OR_TEXT
]
Gap = Annotated[int | float | str, BeforeValidator(_gap)]
FilePath = Annotated[Text, Field(min_length=1), refusing(_path)]
TableSource = Annotated[FilePath, PlainSerializer(without_password, return_type=str)]
MetricName = Annotated[str, BeforeValidator(_metric)]
FolderName = Annotated[Text, refusing(_folder_name)]
DottedName = Annotated[str, refusing(_module)]
