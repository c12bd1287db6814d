"""GDAL's virtual rasters."""

from typing import Any

import numpy as np
from defusedxml.ElementTree import fromstring

from ...arrays import Array


def filled_boxes(dataset: Any) -> Array:
    """The (n, 4) left, top, right and bottom pixels of the files behind a VRT; of any other raster, its own."""
    sources = dataset.tags(1, ns="vrt_sources").values() if dataset.driver == "VRT" else []
    places = [fromstring(source).find("DstRect") for source in sources]
    if not places or None in places:
        return np.array([[0, 0, dataset.width, dataset.height]])
    x, y, width, height = (
        np.array([float(at.get(key)) for at in places]) for key in ("xOff", "yOff", "xSize", "ySize")
    )
    boxes = np.column_stack([x, y, x + width, y + height]).round().clip(0, dataset.shape[::-1] * 2).astype(int)
    return np.asarray(boxes[(boxes[:, 2:] > boxes[:, :2]).all(1)])
