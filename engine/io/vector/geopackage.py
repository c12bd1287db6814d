"""Writes layers to a GeoPackage, a batch at a time."""

from pathlib import Path

import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS

from .ogr import write_table
from .reading import check_vector_path
from .table import Schema, Table

NO_CRS = 'LOCAL_CS["Undefined Cartesian SRS"]'


def _write(path: Path, layer: str, kind: str, table: Table, crs: str, is_new: bool) -> None:
    # The GDAL of older QGIS releases warns of later versions.
    options = {"driver": "GPKG", "dataset_options": {"VERSION": "1.2"}}
    write_table(path, table, layer=layer, geometry_type=kind, crs=crs, append=not is_new, **options)


def _is_indexed(path: Path, layer: str) -> bool:
    info = pyogrio.read_info(path, layer=layer)
    return bool(info["capabilities"]["fast_spatial_filter"] or not info["geometry_type"])


def append(path: Path, schema: Schema, tables: dict[str, Table], crs: CRS, in_pixels: str = "") -> None:
    """Adds features. The first call makes the file with all its layers, so that those with no features exist too.

    The layer named by `in_pixels` has no CRS.
    """
    check_vector_path(path)
    is_new = not path.exists()
    try:
        for layer, table in tables.items():
            if is_new or len(table.geometry):
                _write(path, layer, schema[layer][0], table, NO_CRS if layer == in_pixels else crs.to_wkt(), is_new)
        # GDAL makes an empty layer, and each spatial index, only as it closes the file. A failure there is not raised.
        if is_new and (len(pyogrio.list_layers(path)) < len(tables) or not all(_is_indexed(path, it) for it in tables)):
            raise OSError("Could not create its layers and their spatial indexes")
    except (DataSourceError, DataLayerError) as error:
        raise OSError(str(error).partition(": ")[0]) from error
