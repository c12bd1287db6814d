"""Chooses a raster's red, green and blue, and tells where they hold data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from rasterio.enums import ColorInterp, MaskFlags, Resampling
from rasterio.windows import Window

from ...arrays import Array
from ...errors import InputError

RGB = "red", "green", "blue"
SAMPLE_PX = 64
EIGHT_BAND_RGB = 5, 3, 2
"""WorldView's order, by far the commonest among untagged files with eight bands."""
SMOOTH = 0.002
"""Of a band's range: how little the slope of terrain changes from one pixel to the next."""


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
    masked: bool
    """Whether there is a nodata value or a mask."""
    alpha: int | None = None
    """Read apart, since GDAL heeds it only as the last of two or four whole-number bands with no nodata value."""
    palette: Array | None = None
    """(n, 4) RGBA."""
    can_average: bool = True
    """GDAL would mix a palette's indexes, and would leave out the pixels that a false alpha band hides."""

    def read(self, dataset: Any, shape: tuple[int, int], window: Window | None) -> tuple[Array, Array]:
        """(height, width, 3) values in the raster's own type, and the (height, width) mask of those that are data."""
        resampling = Resampling.average if self.can_average else Resampling.nearest
        request = {"window": window, "out_shape": (len(self.indexes), *shape)}
        valid = dataset.read_masks(self.indexes, **request).any(0) if self.masked else np.ones(shape, bool)
        if self.alpha:
            valid &= dataset.read(self.alpha, window=window, out_shape=shape) > 0
        if valid.any():
            values = dataset.read(self.indexes, resampling=resampling, **request)
        else:
            values = np.zeros((len(self.indexes), *shape), dataset.dtypes[self.indexes[0] - 1])
        if values.dtype.kind == "f":
            valid &= np.isfinite(values).all(0)
        if self.palette is not None:
            return self.palette[values[0], :3], valid & (self.palette[values[0], 3] > 0)
        return np.dstack(list(values) * (3 // len(values))), valid


def _samples(dataset: Any, band: int) -> Array:
    return np.array([dataset.read(band, window=window) for window in sample_windows(dataset, 4)])


def _is_alpha(dataset: Any, band: int) -> bool:
    """Writers often tag a near-infrared band as alpha. Real alpha is nearly all clear or opaque."""
    alpha = _samples(dataset, band)
    return bool(((alpha > 0) & (alpha < alpha.max())).mean() <= 0.5 * (alpha > 0).mean())


def _is_elevation(dataset: Any) -> bool:
    """Of a single band. Heights are mostly signed or floats, and otherwise far smoother than any photograph."""
    if (kind := np.dtype(dataset.dtypes[0])).kind != "u" or kind.itemsize == 1:
        return kind.kind != "u"
    varied = [each for each in _samples(dataset, 1).astype(float) if np.ptp(each) and dataset.nodata not in each]
    if not varied or dataset.colorinterp[0] == ColorInterp.palette:
        return False
    bends, span = abs(np.diff(varied, 2)), np.ptp(np.percentile(varied, [5, 95]))
    return bool(bends.size and np.percentile(bends, 75) < SMOOTH * span)


def _indexes(dataset: Any, wanted: Sequence[int] | None) -> tuple[int, ...]:
    tags = list(dataset.colorinterp)
    if any(kind.startswith("complex") for kind in dataset.dtypes):
        raise InputError(f"{dataset.name} holds complex numbers, as radar does. Roofs are read from optical imagery.")
    if wanted:
        if len(wanted) not in (1, 3) or not all(1 <= band <= dataset.count for band in wanted):
            raise InputError(f"Choose one band or three, from 1 to {dataset.count}, for {dataset.name}.")
        return tuple(wanted)
    # GDAL tags any three bands of 8 bits as red, green and blue, so a band's name says more than its tag.
    for names in [(name or "").strip().lower() for name in dataset.descriptions], [tag.name for tag in tags]:
        if all(colour in names for colour in RGB):
            return tuple(names.index(colour) + 1 for colour in RGB)
    if dataset.count >= 3:
        return EIGHT_BAND_RGB if dataset.count - tags[8:].count(ColorInterp.alpha) == 8 else (1, 2, 3)
    if _is_elevation(dataset):
        raise InputError(
            f"{dataset.name} looks like an elevation model, with one band of {dataset.dtypes[0]}, and roofs are read "
            "from imagery. If it is a panchromatic image, choose band 1: --bands 1, or Bands in QGIS."
        )
    return (1,)


def choose_bands(dataset: Any, wanted: Sequence[int] | None) -> Bands:
    tags, indexes = list(dataset.colorinterp), _indexes(dataset, wanted)
    palette = None
    if tags[indexes[0] - 1] == ColorInterp.palette and dataset.dtypes[indexes[0] - 1] in ("uint8", "uint16"):
        colours = dataset.colormap(indexes[0])
        palette = np.zeros((np.iinfo(dataset.dtypes[indexes[0] - 1]).max + 1, 4), np.uint8)
        palette[list(colours)] = list(colours.values())
    tagged = [band for band, tag in enumerate(tags, 1) if tag == ColorInterp.alpha and band not in indexes]
    alpha = next((band for band in tagged if _is_alpha(dataset, band)), None)
    flags = dataset.mask_flag_enums[indexes[0] - 1]
    masked = MaskFlags.all_valid not in flags and MaskFlags.alpha not in flags
    return Bands(indexes, masked, alpha, palette, palette is None and (bool(alpha) or MaskFlags.alpha not in flags))
