"""Chooses a raster's red, green and blue, and tells where they hold data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from rasterio.enums import ColorInterp, MaskFlags, Resampling
from rasterio.windows import Window

from ...arrays import Array
from ...errors import InputError
from .band_names import OTHER, RGB, statements
from .files import NotImageryError
from .samples import is_alpha, is_elevation

EIGHT_BAND_RGB = 5, 3, 2
"""WorldView's order, by far the commonest among untagged files with eight bands."""
OPENCV_TYPES = "uint8", "uint16", "int16", "float32"


@dataclass(frozen=True)
class Bands:
    indexes: tuple[int, ...]
    """One band or three, counted from 1."""
    masked: bool
    """Whether there is a mask, or a nodata value that no shadow or white roof would have."""
    alpha: int | None = None
    """Read apart, since GDAL heeds it only as the last of two or four whole-number bands with no nodata value."""
    palette: Array | None = None
    """(n, 4) RGBA."""
    can_average: bool = True
    """GDAL would mix a palette's indexes, and would leave out the pixels that a false alpha band hides."""
    has_mask: bool = False
    """Whether the file says of each pixel if it is data, so that no collar is looked for."""
    is_guess: bool = False

    def read(self, dataset: Any, shape: tuple[int, int], window: Window | None) -> tuple[Array, Array]:
        """(height, width, 3) values, unscaled, and the (height, width) mask of those that are data."""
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
        values = values if values.dtype.name in OPENCV_TYPES else values.astype(np.float32)
        return cv2.merge(list(values) * (3 // len(values))), valid


def _visible(dataset: Any) -> tuple[tuple[int, ...], bool]:
    """The red, green and blue of three or more bands, and whether that is a guess."""
    stated = list(statements(dataset))
    named = next((colours for colours in stated if set(RGB) <= set(colours)), None)
    usual = EIGHT_BAND_RGB if dataset.count - dataset.colorinterp[8:].count(ColorInterp.alpha) == 8 else (1, 2, 3)
    indexes = tuple(named.index(colour) + 1 for colour in RGB) if named else usual
    # A statement of less trust does not outweigh an earlier one that a band is infrared.
    for colours in stated[: stated.index(named) if named else None]:
        if colours and any(colours[band - 1] == OTHER for band in indexes):
            listed = f" ({', '.join(dataset.descriptions)})" if all(dataset.descriptions) else ""
            raise NotImageryError(
                f"{dataset.name} has infrared or other light in place of a red, green or blue band{listed}. Use a "
                "true-colour image, or choose with --bands, or Bands in QGIS: green can stand in for blue, as in 1,2,2."
            )
    return indexes, not named


def _indexes(dataset: Any, wanted: Sequence[int] | None) -> tuple[tuple[int, ...], bool]:
    if any(kind.startswith("complex") for kind in dataset.dtypes):
        raise NotImageryError(
            f"{dataset.name} holds complex numbers, as radar does. Roofs are read from optical imagery."
        )
    if wanted:
        if len(wanted) not in (1, 3) or not all(1 <= band <= dataset.count for band in wanted):
            raise InputError(f"Choose one band or three, from 1 to {dataset.count}, for {dataset.name}.")
        return tuple(wanted), False
    if dataset.count >= 3:
        return _visible(dataset)
    if dataset.colorinterp[0] != ColorInterp.palette and is_elevation(dataset):
        raise NotImageryError(
            f"{dataset.name} looks like an elevation model, with one band of {dataset.dtypes[0]}, and roofs are read "
            "from imagery. If it is a panchromatic image, choose band 1: --bands 1, or Bands in QGIS."
        )
    return (1,), False


def is_black_or_white(nodata: float | None, kind: str) -> bool:
    """Shadows and white roofs have such a value too, so it marks a gap only where it forms a collar."""
    return nodata in (0, 255) or (np.dtype(kind).kind == "u" and nodata == np.iinfo(kind).max)


def choose_bands(dataset: Any, wanted: Sequence[int] | None) -> Bands:
    tags, (indexes, is_guess) = list(dataset.colorinterp), _indexes(dataset, wanted)
    palette = None
    if tags[indexes[0] - 1] == ColorInterp.palette and dataset.dtypes[indexes[0] - 1] in ("uint8", "uint16"):
        colours = dataset.colormap(indexes[0])
        palette = np.zeros((np.iinfo(dataset.dtypes[indexes[0] - 1]).max + 1, 4), np.uint8)
        palette[list(colours)] = list(colours.values())
    tagged = [band for band, tag in enumerate(tags, 1) if tag == ColorInterp.alpha and band not in indexes]
    alpha = next((band for band in tagged if is_alpha(dataset, band)), None)
    flags = dataset.mask_flag_enums[indexes[0] - 1]
    has_mask = flags == [MaskFlags.per_dataset]
    is_fill = palette is None and is_black_or_white(dataset.nodatavals[indexes[0] - 1], dataset.dtypes[indexes[0] - 1])
    masked = has_mask or (MaskFlags.nodata in flags and not is_fill)
    can_average = palette is None and (bool(alpha) or MaskFlags.alpha not in flags)
    return Bands(indexes, masked, alpha, palette, can_average, has_mask or bool(alpha), is_guess)
