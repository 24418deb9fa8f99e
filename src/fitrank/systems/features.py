"""A row for each image: a network's features or class probabilities, stored or computed."""

import math
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from fitrank.errors import ConfigError, DataError, import_extra
from fitrank.metrics import Metric
from fitrank.systems.files import reading
from fitrank.systems.inputs import (
    Input,
    Options,
    Paired,
    as_array,
    as_numbers,
    as_probabilities,
    is_list_of_images,
    is_path,
)
from fitrank.systems.pictures import load_images, picture

# The covariance matrix has this many rows and columns.
MAX_FEATURES = 8192
BATCH = 16
_PURPOSE = "Scoring a folder of generated images"


@lru_cache(maxsize=2)
def _network(name: str, classify: bool) -> tuple[Any, Any]:
    library = import_extra("transformers", "network", _PURPOSE)
    loader = library.AutoModelForImageClassification if classify else library.AutoModel
    verbosity = library.logging.get_verbosity()
    library.logging.set_verbosity_error()
    try:
        processor = library.AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
        # Neither the repository's code nor a pickle is ever run.
        model, report = loader.from_pretrained(
            name, trust_remote_code=False, use_safetensors=True, output_loading_info=True
        )
    except (OSError, ValueError, ImportError) as error:
        raise ConfigError(
            f'The network "{name}" cannot be loaded. --network takes the name or the folder of a '
            f"Hugging Face image model with safetensors weights. {error}"
        ) from error
    finally:
        library.logging.set_verbosity(verbosity)
    # What a checkpoint lacks is filled at random, and would give a score that means nothing.
    missing = [key for key in report["missing_keys"] if not key.endswith("num_batches_tracked")]
    if any(not key.startswith("pooler.") for key in missing):
        raise ConfigError(
            f'The network "{name}" has no trained weights for {missing[0]}. '
            "Choose an image classifier, such as microsoft/resnet-50."
        )
    if missing:
        model.pooler = None
    return processor, model.eval()


def _rgb(images: Input, position: int, options: Options) -> np.ndarray:
    image = picture(images, position, options.data_range)
    pixels = np.atleast_3d(image.pixels * (255 / image.data_range)).round().clip(0, 255)
    return pixels.astype(np.uint8)[..., [0, 1, 2] if pixels.shape[2] >= 3 else [0, 0, 0]]


def _run_network(images: Input, options: Options, classify: bool) -> np.ndarray:
    """Each image's class probabilities, or else the features from which they would be made."""
    if not (size := len(images.units)):
        raise DataError(f"{images.name} holds no images.")
    torch = import_extra("torch", "network", _PURPOSE)
    processor, model = _network(options.network, classify)
    rows = []
    with torch.inference_mode():
        for start in range(0, size, BATCH):
            batch = [_rgb(images, at, options) for at in range(start, min(start + BATCH, size))]
            inputs = processor(batch, return_tensors="pt", input_data_format="channels_last")
            result = model(**inputs)
            if classify:
                rows.append(result.logits.double().softmax(-1))
            elif result.get("pooler_output") is not None:
                rows.append(result.pooler_output.flatten(1).float())
            else:
                rows.append(result.last_hidden_state[:, 0].flatten(1).float())
    return torch.cat(rows).numpy()


def _read(source: Any) -> np.ndarray:
    with reading(source, math.inf) as path:
        try:
            # Mapping the file checks its stated shape against its size, and runs no pickle.
            return np.array(np.lib.format.open_memmap(path, mode="r"))
        except OSError:
            raise
        # The header is Python source, so damage to it shows as many kinds of exception.
        except Exception as error:
            raise DataError(f"{path} is not a .npy file of numbers: {error}") from error


def _load(source: Any, name: str, options: Options, classify: bool) -> Input:
    if is_path(source) and not Path(source).is_dir():
        source = _read(source)
    several = is_list_of_images(source, name)
    if is_path(source) or several or (source := as_array(source, name)).ndim == 4:
        rows = _run_network(load_images(source, name, options), options, classify)
        note = f"The network is {options.network}. Scores from other networks do not compare."
        return Input(name, rows, unit="image", notes=(note,))
    if source.ndim != 2 or not source.size:
        raise DataError(f"{name} has shape {source.shape}, and must have a row for each image.")
    return Input(name, source)


def load_features(source: Any, name: str, options: Options) -> Input:
    data = _load(source, name, options, classify=False)
    if (width := data.units.shape[1]) > MAX_FEATURES:
        raise DataError(f"{name} has {width:,} features, and the limit is {MAX_FEATURES:,}.")
    values = as_numbers(data, data.units)
    if max(float(values.max()), -float(values.min())) > 1e50:
        data.fail(abs(values).max(1).argmax(), "a feature is beyond 1e50, too large to square.")
    return replace(data, units=values)


def load_probabilities(source: Any, name: str, options: Options) -> Input:
    data = _load(source, name, options, classify=True)
    values = as_probabilities(data, data.units).astype(float, copy=False)
    return replace(data, units=values / values.sum(1, keepdims=True))


def pair(metric: Metric, first: Input, output: Input, options: Options) -> Paired:
    """`first` is the real images, or the first system for a metric that has no truth."""
    if first.unit != output.unit or first.units.shape[1] != output.units.shape[1]:
        sides = [
            f"{each.name} has {each.units.shape[1]:,} columns, "
            + (f"from {options.network}" if each.unit == "image" else "as stored")
            for each in (first, output)
        ]
        raise DataError(f"{sides[0]}, and {sides[1]}. Both must come from the same network.")
    stored = "The network is whichever made the stored arrays: name it with the score."
    notes: tuple[str, ...] = () if output.unit == "image" else (stored,)
    if not metric.needs_truth:
        return Paired(None, output.units, notes)
    if (fewest := min(len(first.units), len(output.units))) < 5 * first.units.shape[1]:
        notes += (
            f"{fewest:,} images are few for {first.units.shape[1]:,} features, so much of "
            f"{metric.name} may be small-sample bias. Use it only to compare these systems.",
        )
    return Paired(first.units, output.units, notes)
