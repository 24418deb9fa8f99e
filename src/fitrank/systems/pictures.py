"""Images and masks, from folders matched by name or from arrays matched by position."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from fitrank.errors import ConfigError, DataError, import_extra
from fitrank.metrics import Metric, Picture
from fitrank.systems.files import reading
from fitrank.systems.inputs import (
    Input,
    Lazy,
    Options,
    Paired,
    aligned,
    as_array,
    is_list_of_images,
    is_path,
)

MAX_PIXELS = 64_000_000
FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "GIF", "PPM")
_CLUTTER = ("thumbs.db", "desktop.ini")


def _decode(path: Any, mask: bool) -> np.ndarray:
    pillow = import_extra("PIL.Image", "vision", "Reading images")
    try:
        with pillow.open(path, formats=FORMATS) as image:
            if math.prod(image.size) > MAX_PIXELS:
                raise DataError(f"{path} has over {MAX_PIXELS:,} pixels, which is the limit.")
            if mask and image.format == "JPEG":
                raise DataError(f"{path} is a JPEG, which blurs a mask's labels. Use PNG.")
            # A mask's palette only colours its labels, whereas a picture's holds its pixels.
            if image.mode == "P" and not mask:
                return np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))
            pixels = np.asarray(image.convert("L") if image.mode == "1" else image)
            return (
                pixels.astype(np.uint16) if image.format == "PPM" and image.mode == "I" else pixels
            )
    except DataError:
        raise
    # Pillow's decoders report a damaged file with many kinds of exception.
    except Exception as error:
        raise DataError(
            f"{path} cannot be read as an image ({', '.join(FORMATS)}): {error}"
        ) from error


def load_images(source: Any, name: str, options: Options, mask: bool = False) -> Input:
    """Each unit is an array of pixels. A file's name, without its extension, is its id."""
    if is_path(source):
        with reading(source) as path:
            if not path.is_dir():
                return Input(name, Lazy(1, lambda _: _decode(path, mask)), unit="image")
            files = sorted(path.iterdir())
        files = [f for f in files if not f.name.startswith(".") and f.name.lower() not in _CLUTTER]
        images = Lazy(len(files), lambda position: _decode(files[position], mask))
        return Input(name, images, [file.stem for file in files], "image")
    if not is_list_of_images(source, name):
        source = as_array(source, name)
        if source.ndim not in (2, 3, 4):
            raise DataError(f"{name} has shape {source.shape}, and must be one image or several.")
        if source.ndim == 2 or (source.ndim == 3 and not mask and source.shape[2] in (1, 3, 4)):
            source = source[None]
    return Input(name, Lazy(len(source), lambda at: as_array(source[at], name)), unit="image")


def _pixels(data: Input, position: int) -> np.ndarray:
    pixels = data.units[position]
    if pixels.ndim not in (2, 3) or not pixels.size or (pixels.ndim == 3 and pixels.shape[2] > 4):
        data.fail(position, f"its shape {pixels.shape} is not height, width and up to 4 channels.")
    if pixels.dtype.kind not in "biuf" or (
        pixels.dtype.kind == "f" and not np.isfinite(pixels).all()
    ):
        data.fail(position, "it has pixels that are not finite numbers.")
    if pixels.ndim == 3 and pixels.shape[2] in (2, 4) and pixels[..., -1].min() == 255:
        # An opaque alpha channel is no part of the picture, and would flatter every score.
        pixels = pixels[..., :-1]
    return pixels[..., 0] if pixels.ndim == 3 and pixels.shape[2] == 1 else pixels


def picture(data: Input, position: int, data_range: float | None) -> Picture:
    pixels = _pixels(data, position)
    if data_range is None:
        kind, size = pixels.dtype.kind, pixels.itemsize
        data_range = 1 if kind in "bf" else 65535 if (kind, size) == ("u", 2) else 255
        if kind != "u" or size > 2:
            low, high = float(pixels.min()), float(pixels.max())
            if low < 0 or high > data_range:
                data.fail(
                    position,
                    f"its {pixels.dtype} pixels run from {low:g} to {high:g}, outside 0 to "
                    f"{data_range}. Give their range with --data-range (in Python, data_range=).",
                )
    key = position + 1 if data.ids is None else data.ids[position]
    return Picture(pixels, float(data_range), f"image {key} of {data.name}")


def _mask(data: Input, position: int) -> np.ndarray:
    pixels = _pixels(data, position)
    if pixels.ndim == 3:
        if (pixels != pixels[..., :1]).any():
            data.fail(position, "a mask holds one label a pixel, and this has colours.")
        pixels = pixels[..., 0]
    if pixels.dtype == bool:
        return pixels
    if pixels.dtype.kind == "f" and (pixels != pixels.round()).any():
        data.fail(position, "a mask holds whole labels. Apply a threshold to it first.")
    top, marked = pixels.max(), pixels != 0
    binary = top in (0, 1, 255) and np.count_nonzero(marked) == np.count_nonzero(
        marked & (pixels == top)
    )
    return marked if binary else pixels


def _in_step(truth: Input, output: Input, make: Callable, describe: Callable) -> Paired:
    """Both sides, decoded as a metric walks through them, and checked against each other."""
    output = aligned(truth, output)
    seen: dict[int, str] = {}

    def original(position: int) -> Any:
        seen[position] = describe(unit := make(truth, position))
        return unit

    def copy(position: int) -> Any:
        wanted = seen.get(position) or describe(make(truth, position))
        if (found := describe(unit := make(output, position))) != wanted:
            output.fail(position, f"it has {found}, and the one in {truth.name} has {wanted}.")
        return unit

    return Paired(Lazy(len(truth.units), original), Lazy(len(truth.units), copy))


def pair_images(metric: Metric, truth: Input, output: Input, options: Options) -> Paired:
    span = options.data_range
    if span is not None and not 0 < span < 1e100:
        raise ConfigError(f"The data range is {span}, and must be a number above 0.")
    paired = _in_step(
        truth,
        output,
        lambda data, position: picture(data, position, span),
        lambda each: f"shape {each.pixels.shape} and data range {each.data_range:g}",
    )
    return paired._replace(notes=(f"The data range is {span:g}.",) if span else ())


def pair_masks(truth: Input, output: Input) -> Paired:
    return _in_step(truth, output, _mask, lambda mask: f"shape {mask.shape}")
