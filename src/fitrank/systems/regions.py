"""What IoU compares: COCO files, arrays of paired boxes, or masks."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from fitrank.errors import DataError
from fitrank.metrics import Metric
from fitrank.systems.inputs import (
    Input,
    Options,
    Paired,
    as_array,
    as_numbers,
    is_list_of_images,
    is_path,
    order_like,
)
from fitrank.systems.pictures import load_images, pair_masks
lazy from fitrank.systems import coco


def _is_coco(source: Any) -> bool:
    if is_path(source):
        return Path(source).suffix.lower() == ".json"
    if isinstance(source, list):
        return not source or isinstance(source[0], Mapping)
    return isinstance(source, Mapping)


def _load(source: Any, name: str, options: Options) -> Input:
    if not (is_path(source) or is_list_of_images(source, name)):
        boxes = as_array(source, name)
        if boxes.ndim in (1, 2) and boxes.shape[-1] == 4 and boxes.dtype != bool:
            data = Input(name, None, unit="box")
            boxes = as_numbers(data, boxes.reshape(-1, 4)).astype(float)
            if (negative := (boxes[:, 2:] < 0).any(1)).any():
                data.fail(
                    negative.argmax(), "a box is x, y, width, height, and sizes are not negative."
                )
            return Input(name, boxes, unit="box")
    return load_images(source, name, options, mask=True)


def load_truth(source: Any, name: str, options: Options) -> Input:
    return (coco.load_annotations if _is_coco(source) else _load)(source, name, options)


def load_output(source: Any, name: str, options: Options) -> Input:
    return (coco.load_detections if _is_coco(source) else _load)(source, name, options)


def _kind(data: Input) -> str:
    if isinstance(data.units, list):
        return "COCO boxes"
    return "boxes" if data.unit == "box" else "masks"


def pair(metric: Metric, truth: Input, output: Input, options: Options) -> Paired:
    if (kind := _kind(truth)) != _kind(output):
        raise DataError(f"{truth.name} holds {kind}, and {output.name} holds {_kind(output)}.")
    if kind == "masks":
        return pair_masks(truth, output)
    if kind == "COCO boxes":
        return coco.pair(metric, truth, output, options)
    order_like(truth, output)
    if len(truth.units) > 1 and np.isin([truth.units, output.units], (0, 1)).all():
        raise DataError(
            f"{truth.name} could be boxes, or a mask 4 pixels wide. Give a mask as booleans."
        )
    return Paired(truth.units, output.units)
