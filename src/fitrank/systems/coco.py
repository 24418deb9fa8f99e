"""Boxes from COCO's JSON: a file of annotations, and a list of detections."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from fitrank.errors import DataError
from fitrank.metrics import Box, Metric
from fitrank.systems.files import read_text
from fitrank.systems.inputs import Input, Options, Paired, is_path

MAX_BOXES_AN_IMAGE = 5_000

Place = Annotated[float, Field(allow_inf_nan=False, ge=-1e9, le=1e9)]
Size = Annotated[Place, Field(ge=0)]
Code = Annotated[int, Field(ge=-(2**62), le=2**62)]


@dataclass
class _Image:
    id: int | str


@dataclass
class _Category:
    id: Code


@dataclass
class _Object:
    image_id: int | str
    category_id: Code
    bbox: tuple[Place, Place, Size, Size]


@dataclass
class _Annotation(_Object):
    iscrowd: bool = False


@dataclass
class _Detection(_Object):
    score: Annotated[float, Field(allow_inf_nan=False)]


@dataclass
class _Annotations:
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category]


_ANNOTATIONS, _DETECTIONS = TypeAdapter(_Annotations), TypeAdapter(list[_Detection])


@dataclass(frozen=True)
class _Scenes(Input):
    categories: frozenset[int] = frozenset()


def _parse(adapter: TypeAdapter, source: Any, name: str, options: Options, expected: str) -> Any:
    try:
        if not is_path(source):
            return adapter.validate_python(source)
        return adapter.validate_json(read_text(source, options)[0])
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = "".join(f"[{part!r}]" for part in first["loc"])
        raise DataError(f"{name}{place}: {first['msg']}. Expected {expected}.") from None


def _by_image(truth: _Scenes, name: str, objects: list) -> list[list[Box]]:
    images: dict[Any, list[Box]] = {key: [] for key in truth.ids or ()}
    for number, each in enumerate(objects):
        if each.image_id not in images:
            problem = f"image {each.image_id!r} is not among the images of {truth.name}"
        elif each.category_id not in truth.categories:
            problem = f"category {each.category_id} is not among the categories of {truth.name}"
        elif len(boxes := images[each.image_id]) == MAX_BOXES_AN_IMAGE:
            problem = f"image {each.image_id!r} has over {MAX_BOXES_AN_IMAGE:,} boxes"
        else:
            score, crowd = getattr(each, "score", 1.0), getattr(each, "iscrowd", False)
            boxes.append(Box(each.bbox, each.category_id, score, crowd))
            continue
        raise DataError(f"{name}[{number}]: {problem}.")
    return list(images.values())


def load_annotations(source: Any, name: str, options: Options) -> Input:
    parsed = _parse(
        _ANNOTATIONS, source, name, options, "COCO's images, annotations and categories"
    )
    # pycocotools breaks ties between detections by the order of the images' ids.
    ids = sorted({each.id for each in parsed.images}, key=lambda key: (isinstance(key, str), key))
    categories = frozenset(each.id for each in parsed.categories)
    truth = _Scenes(name, None, ids, "image", categories=categories)
    return replace(truth, units=_by_image(truth, f"{name}['annotations']", parsed.annotations))


def load_detections(source: Any, name: str, options: Options) -> Input:
    expected = "a list of COCO detections, each with image_id, category_id, bbox and score"
    return Input(name, _parse(_DETECTIONS, source, name, options, expected), unit="detection")


def pair(metric: Metric, truth: Input, output: Input, options: Options) -> Paired:
    assert isinstance(truth, _Scenes)
    return Paired(truth.units, _by_image(truth, output.name, output.units))
