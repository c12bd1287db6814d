"""Where a raster has pixels, and what small windows from all over them show. A decimated read would decode them all."""

import re
from itertools import product
from pathlib import PurePath
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from defusedxml.ElementTree import fromstring
from rasterio.windows import Window

from ...arrays import Array

SAMPLE_PX = 64
SMOOTH = 0.002
"""Of a band's range: how little the slope of terrain changes from one pixel to the next."""
STEPPED = 2.7
"""The mean change of slope over its median. It is 1.3 to 2 in photographs, and over 3 in planes with steps between."""
LEAST_SPAN = 32
"""Deep imagery has more values than that, and heights in whole metres seldom do."""
HEIGHT_WORDS = {"dem", "dsm", "dtm", "ndsm", "chm", "elevation"}
LARGE_PIXELS, PROBES = 10**9, 8
_BOXES = WeakKeyDictionary[Any, Array]()


def _files_of_vrt(dataset: Any) -> list[list[float]]:
    places = [fromstring(source).find("DstRect") for source in dataset.tags(1, ns="vrt_sources").values()]
    keys = "xOff", "yOff", "xSize", "ySize"
    return [] if None in places else [[float(at.get(key)) for key in keys] for at in places]


def _blocks_of_sparse_tiff(dataset: Any) -> list[list[float]]:
    """None unless it is large and mostly empty, since asking for every block takes seconds."""

    def is_stored(row: int, column: int) -> bool:
        return bool(dataset.get_tag_item(f"BLOCK_OFFSET_{column}_{row}", "TIFF", bidx=1))

    height, width = dataset.block_shapes[0]
    rows, columns = range(-(-dataset.height // height)), range(-(-dataset.width // width))
    probes = list(product(rows[:: len(rows) // PROBES + 1], columns[:: len(columns) // PROBES + 1]))
    if dataset.width * dataset.height <= LARGE_PIXELS or np.mean([is_stored(*at) for at in probes]) > 0.25:
        return []
    return [[x * width, y * height, width, height] for y, x in product(rows, columns) if is_stored(y, x)]


def filled_boxes(dataset: Any) -> Array:
    """The (n, 4) left, top, right and bottom pixels of a VRT's files, a sparse GeoTIFF's blocks, or else the whole."""
    if dataset not in _BOXES:
        find = {"VRT": _files_of_vrt, "GTiff": _blocks_of_sparse_tiff}.get(dataset.driver)
        places = np.reshape(find(dataset) if find else [], (-1, 2, 2))
        boxes = places.cumsum(1).round().clip(0, dataset.shape[::-1]).astype(int).reshape(-1, 4)
        boxes = boxes[(boxes[:, 2:] > boxes[:, :2]).all(1)]
        _BOXES[dataset] = boxes if len(boxes) else np.array([[0, 0, dataset.width, dataset.height]])
    return _BOXES[dataset]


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
    return bool(span < LEAST_SPAN or np.mean([_is_surface(each, span) for each in windows]) >= 0.5)
