"""Metrics of how close each image is to its original."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf

import numpy as np

from fitrank.errors import import_extra
from fitrank.metrics.declaration import Metric, Unscorable
from fitrank.metrics.inputs import Statistic
from fitrank.metrics.statistics import Means

SSIM_WINDOW = 11


@dataclass(frozen=True)
class Picture:
    """Pixels as [row, column] or [row, column, channel], and the range that they could span."""

    pixels: np.ndarray
    data_range: float
    name: str = "an image"


def _psnr(original: Picture, copy: Picture) -> float:
    error = np.subtract(original.pixels, copy.pixels, dtype=float).ravel()
    return 10 * np.log10(original.data_range**2 * len(error) / (error @ error))


def _ssim(original: Picture, copy: Picture) -> float:
    """Wang, Bovik, Sheikh and Simoncelli, 2004."""
    if min(original.pixels.shape[:2]) < SSIM_WINDOW:
        raise Unscorable(f"ssim needs {SSIM_WINDOW} pixels each way, and {copy.name} is smaller.")
    library = import_extra("skimage.metrics", "vision", "ssim")
    # scikit-image tells every caller that `data_range` will be required, even one that gives it.
    notice = import_extra("skimage.util", "vision", "ssim").PendingSkimage2Change
    with warnings.catch_warnings(action="ignore", category=notice):
        return library.structural_similarity(
            original.pixels,
            copy.pixels,
            data_range=original.data_range,
            channel_axis=2 if original.pixels.ndim == 3 else None,
            gaussian_weights=True,
            sigma=1.5,
            use_sample_covariance=False,
        )


def _digest(formula: Callable, truth: Sequence[Picture], output: Sequence[Picture]) -> Statistic:
    values = np.array(list(map(formula, truth, output, strict=True)), float)
    identical = int(np.isinf(values).sum())
    return Means([values], details=lambda: {"identical_images": identical} if identical else {})


_RANGE = "The data range is 255 for 8 bits, 65535 for 16 and 1 for floats, unless one is given."

METRICS = (
    Metric(
        "psnr",
        "images",
        partial(_digest, _psnr),
        summary="The data range over the root mean squared error of the pixels, in decibels.",
        use="Compression and restoration, when each pixel should be faithful.",
        trap="Blur scores well. One image that equals its original makes the mean infinite.",
        lazy="A flat grey image scores 6 dB or more.",
        bounds=(-inf, inf),
        convention=f"The mean of the images' scores, over all channels. {_RANGE}",
    ),
    Metric(
        "ssim",
        "images",
        partial(_digest, _ssim),
        summary="How alike two images are in local brightness, contrast and structure.",
        use="Compression and restoration, when the look matters.",
        trap="A shift of one pixel costs a lot, and tools with a flat window give other figures.",
        lazy="A flat image scores well wherever the original is smooth.",
        bounds=(-1, 1),
        convention="An 11 × 11 Gaussian window with σ = 1.5, as Wang et al. define it. The mean "
        f"over channels and images. {_RANGE}",
    ),
)
