"""Chooses a raster's red, green and blue, and tells where they hold data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from rasterio.enums import ColorInterp, MaskFlags, Resampling
from rasterio.windows import Window

from ..arrays import Array
from ..errors import InputError

RGB = ColorInterp.red, ColorInterp.green, ColorInterp.blue
SAMPLE_PX = 64
EIGHT_BAND_RGB = 5, 3, 2
"""WorldView's order, by far the commonest among untagged files with eight bands."""


def sample_windows(dataset: Any, count: int) -> list[Window]:
    """Up to `count` x `count` small windows all over a raster. A decimated read would decode the whole file."""
    starts = [
        np.linspace(0, max(side - SAMPLE_PX, 0), np.clip(side // SAMPLE_PX, 1, count)).astype(int)
        for side in (dataset.width, dataset.height)
    ]
    return [
        Window(x, y, min(SAMPLE_PX, dataset.width), min(SAMPLE_PX, dataset.height))
        for y in starts[1]
        for x in starts[0]
    ]


@dataclass(frozen=True)
class Bands:
    indexes: tuple[int, ...]
    """One band or three, counted from 1."""
    palette: Array | None
    masked: bool
    can_average: bool
    """GDAL would mix a palette's indexes, and would leave out the pixels that a false alpha band hides."""

    def read(self, dataset: Any, shape: tuple[int, int], window: Window | None) -> tuple[Array, Array]:
        """(height, width, 3) values in the raster's own type, and the (height, width) mask of those that are data."""
        resampling = Resampling.average if self.can_average else Resampling.nearest
        request = {"window": window, "out_shape": (len(self.indexes), *shape)}
        valid = dataset.read_masks(self.indexes, **request).any(0) if self.masked else np.ones(shape, bool)
        if valid.any():
            values = dataset.read(self.indexes, resampling=resampling, **request)
        else:
            values = np.zeros((len(self.indexes), *shape), dataset.dtypes[self.indexes[0] - 1])
        if values.dtype.kind == "f":
            valid &= np.isfinite(values).all(0)
        if self.palette is not None:
            return self.palette[values[0]], valid
        return np.dstack(list(values) * (3 // len(values))), valid


def _has_false_alpha(dataset: Any) -> bool:
    """Writers often tag a near-infrared band as alpha. Real alpha is nearly all clear or opaque."""
    if MaskFlags.alpha not in dataset.mask_flag_enums[0]:
        return False
    band = dataset.colorinterp.index(ColorInterp.alpha) + 1
    alpha = np.array([dataset.read(band, window=window) for window in sample_windows(dataset, 4)])
    return bool(((alpha > 0) & (alpha < alpha.max())).mean() > 0.5 * (alpha > 0).mean())


def choose_bands(dataset: Any, wanted: Sequence[int] | None) -> Bands:
    tags = list(dataset.colorinterp)
    if wanted:
        if len(wanted) not in (1, 3) or not all(1 <= band <= dataset.count for band in wanted):
            raise InputError(f"Choose one band or three, from 1 to {dataset.count}, for {dataset.name}.")
        indexes = tuple(wanted)
    elif all(colour in tags for colour in RGB):
        indexes = tuple(tags.index(colour) + 1 for colour in RGB)
    elif dataset.count >= 3:
        indexes = EIGHT_BAND_RGB if dataset.count == 8 else (1, 2, 3)
    elif np.dtype(dataset.dtypes[0]).kind == "u":
        indexes = (1,)
    else:
        raise InputError(
            f"{dataset.name} has one band of {dataset.dtypes[0]}, like an elevation model, and roofs are read from "
            "imagery. If it is a panchromatic image, choose band 1: --bands 1, or Bands in the Processing algorithm."
        )
    palette = None
    if tags[indexes[0] - 1] == ColorInterp.palette:
        colours = dataset.colormap(indexes[0])
        palette = np.zeros((np.iinfo(dataset.dtypes[0]).max + 1, 3), np.uint8)
        palette[list(colours)] = [colour[:3] for colour in colours.values()]
    false_alpha = _has_false_alpha(dataset)
    masked = MaskFlags.all_valid not in dataset.mask_flag_enums[indexes[0] - 1] and not false_alpha
    return Bands(indexes, palette, masked, can_average=palette is None and not false_alpha)
