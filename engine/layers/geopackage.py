"""Writes layers to a GeoPackage, a batch at a time."""

from pathlib import Path

import numpy as np
import pyogrio.raw
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS

from .schema import Schema, Table

NO_CRS = 'LOCAL_CS["Undefined Cartesian SRS"]'


def append(path: Path, schema: Schema, tables: dict[str, Table], crs: CRS, in_pixels: str = "") -> None:
    """Adds features. The first call makes the file with all its layers, so that those with no features exist too.

    The layer named by `in_pixels` has no CRS.
    """
    is_new = not path.exists()
    for layer, table in tables.items():
        if is_new or len(table.geometry):
            columns = table.columns.values()
            try:
                pyogrio.raw.write(
                    path,
                    shapely.to_wkb(table.geometry),
                    [np.ma.getdata(column) for column in columns],
                    list(table.columns),
                    field_mask=[np.ma.getmaskarray(column) for column in columns],
                    layer=layer,
                    driver="GPKG",
                    geometry_type=schema[layer][0],
                    crs=NO_CRS if layer == in_pixels else crs.to_wkt(),
                    append=not is_new,
                    # The GDAL of older QGIS releases warns of later versions.
                    dataset_options={"VERSION": "1.2"},
                )
            except (DataSourceError, DataLayerError) as error:
                raise OSError(str(error)) from error
