"""GDAL's virtual rasters."""

import os
from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
from defusedxml.ElementTree import fromstring
from rasterio.dtypes import dtype_rev, typename_fwd

from ...arrays import Array
from .files import Files

DATASET = """<VRTDataset rasterXSize="{0.width}" rasterYSize="{0.height}">
<SRS>{crs}</SRS><GeoTransform>{grid}</GeoTransform>{bands}</VRTDataset>"""
BAND = """<VRTRasterBand dataType="{kind}"><Description>{name}</Description>{nodata}
<SimpleSource><SourceFilename>{path}</SourceFilename></SimpleSource></VRTRasterBand>"""


def filled_boxes(dataset: Any) -> Array:
    """The (n, 4) left, top, right and bottom pixels of the files behind a VRT; of any other raster, its own."""
    sources = dataset.tags(1, ns="vrt_sources").values() if dataset.driver == "VRT" else []
    places = [fromstring(source).find("DstRect") for source in sources]
    whole = np.array([[0, 0, dataset.width, dataset.height]])
    if not places or None in places:
        return whole
    x, y, width, height = (
        np.array([float(at.get(key)) for at in places]) for key in ("xOff", "yOff", "xSize", "ySize")
    )
    boxes = np.column_stack([x, y, x + width, y + height]).round().clip(0, dataset.shape[::-1] * 2).astype(int)
    boxes = boxes[(boxes[:, 2:] > boxes[:, :2]).all(1)]
    return np.asarray(boxes if len(boxes) else whole)


def stack(paths: Sequence[str], names: Sequence[str | None], files: Files) -> bytes:
    """A VRT whose bands are these files, which have one band each and share a grid."""
    bands = ""
    for path, name in zip(paths, names, strict=True):
        with files.reading(path) as dataset:
            bands += BAND.format(
                kind=typename_fwd[dtype_rev[dataset.dtypes[0]]],
                name=name or "",
                nodata=f"<NoDataValue>{dataset.nodata}</NoDataValue>" * (dataset.nodata is not None),
                path=escape(os.path.abspath(path) if os.path.exists(path) else path),
            )
    with files.reading(paths[0]) as first:
        crs, grid = escape(first.crs.to_wkt() if first.crs else ""), ",".join(map(str, first.transform.to_gdal()))
        return DATASET.format(first, crs=crs, grid=grid, bands=bands).encode()
