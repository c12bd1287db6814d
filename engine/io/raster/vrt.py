"""Joins files of one band each into a virtual raster."""

import os
from collections.abc import Sequence
from html import escape

from rasterio.dtypes import dtype_rev, typename_fwd

from .files import Files

DATASET = """<VRTDataset rasterXSize="{0.width}" rasterYSize="{0.height}">
<SRS>{crs}</SRS><GeoTransform>{grid}</GeoTransform>{bands}</VRTDataset>"""
BAND = """<VRTRasterBand dataType="{kind}"><Description>{name}</Description>{nodata}
<SimpleSource><SourceFilename>{path}</SourceFilename></SimpleSource></VRTRasterBand>"""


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
