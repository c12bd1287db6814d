"""Small windows from all over a raster, and what they show. A decimated read would decode the whole file."""

import re
from pathlib import PurePath
from typing import Any

import numpy as np
from rasterio.windows import Window

from ...arrays import Array
from .vrt import filled_boxes

SAMPLE_PX = 64
SMOOTH = 0.002
"""Of a band's range: how little the slope of terrain changes from one pixel to the next."""
STEPPED = 2.7
"""The mean change of slope over its median. It is 1.3 to 2 in photographs, and over 3 in planes with steps between."""
HEIGHT_WORDS = {"dem", "dsm", "dtm", "ndsm", "chm", "elevation"}


def sample_windows(dataset: Any, count: int) -> list[Window]:
    """Up to about `count` x `count` of them."""
    boxes = filled_boxes(dataset)
    boxes = boxes[:: len(boxes) // count**2 + 1]
    count, windows = max(round(count / len(boxes) ** 0.5), 1), []
    for low, high in boxes.reshape(-1, 2, 2):
        size = np.minimum(high - low, SAMPLE_PX)
        counts = ((high - low) // SAMPLE_PX).clip(1, count)
        columns, rows = (
            np.linspace(first, last, n).astype(int) if n > 1 else [(first + last) // 2]
            for first, last, n in zip(low, high - size, counts, strict=True)
        )
        windows += [Window(x, y, *size) for y in rows for x in columns]
    return windows


def _samples(dataset: Any, band: int) -> list[Array]:
    return [dataset.read(band, window=window) for window in sample_windows(dataset, 4)]


def is_alpha(dataset: Any, band: int) -> bool:
    """Writers often tag a near-infrared band as alpha. Real alpha is nearly all clear or opaque."""
    alpha = np.concatenate(_samples(dataset, band), axis=None)
    return bool(((alpha > 0) & (alpha < alpha.max())).mean() <= 0.5 * (alpha > 0).mean())


def _is_surface(window: Array, span: float) -> bool:
    bends = abs(np.diff(window, 2))
    bends = bends[np.isfinite(bends)]
    # Rounding makes many a small change zero.
    usual = max(np.median(bends), bends[bends > 0].min(initial=span))
    return bool(np.percentile(bends, 75) < SMOOTH * span or bends.mean() > STEPPED * usual)


def is_elevation(dataset: Any) -> bool:
    """Of a single band. Heights are mostly signed or floats. Those in whole centimetres are told by their shape."""
    if (kind := np.dtype(dataset.dtypes[0])).kind != "u":
        return True
    name = f"{PurePath(dataset.name).stem} {dataset.descriptions[0]}".lower()
    if HEIGHT_WORDS & set(re.findall("[a-z]+", name)) and "ortho" not in name:
        return True
    if kind.itemsize == 1:
        return False
    windows = [np.where(np.isin(each, [0, dataset.nodata or 0]), np.nan, each) for each in _samples(dataset, 1)]
    if not (windows := [each for each in windows if np.isfinite(np.diff(each, 2)).sum() > SAMPLE_PX]):
        return False
    values = np.concatenate(windows, axis=None)
    levels, span = np.unique(values[np.isfinite(values)]), np.ptp(np.nanpercentile(values, [5, 95]))
    # A photograph that once had 8 bits can be as smooth, but skips values.
    if len(levels) <= 256 and (np.diff(levels) > 1).all():
        return False
    return bool(np.mean([_is_surface(each, span) for each in windows]) >= 0.5)
