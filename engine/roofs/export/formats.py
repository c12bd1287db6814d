"""One layer as GeoJSON, a Shapefile or CSV."""

import csv
import re
import warnings
from itertools import count
from pathlib import Path

import numpy as np
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS

from ...arrays import Array
from ...formatting import spreadsheet_cell
from ...io.raster.georeference import DEGREES, converted
from ...io.vector.ogr import write_table
from ...io.vector.table import Table
from .projection import locations

SHAPEFILE_PARTS = ".shx", ".dbf", ".prj", ".cpg"
SHAPEFILE_INDEXES = ".qix", ".sbn", ".sbx"
SHORT_NAMES = {
    "sloped_area_m2": "sloped_m2",
    "sloped_length_m": "sloped_m",
    "eave_height_m": "eave_m",
    "ridge_height_m": "ridge_m",
    "ground_elevation_m": "ground_m",
    "aspect_source": "aspect_src",
    "pitch_source": "pitch_src",
    "role_source": "role_src",
}
NAME_BYTES, TEXT_BYTES = 10, 254
"""What a Shapefile can hold."""


def with_columns(table: Table, **columns: object) -> Table:
    """Adds columns, each a value or one for every feature, under names that the user's columns leave free."""
    result = Table(table.geometry, dict(table.columns))
    for name, values in columns.items():
        while name in map(str.lower, result.columns):
            name = f"mansard_{name}"
        result.columns[name] = np.full(len(table.geometry), values, object)
    return result


def _write(table: Table, draft: Path, crs: CRS, kind: str, driver: str, **layer_options: str) -> None:
    try:
        write_table(draft, table, driver=driver, geometry_type=kind, crs=crs.to_wkt(), layer_options=layer_options)
    except (DataSourceError, DataLayerError) as error:
        raise OSError(str(error)) from error


def write_geojson(table: Table, draft: Path, crs: CRS) -> None:
    """In degrees on WGS 84, as RFC 7946 has it, or in a picture's own units."""
    if not crs.is_engineering:
        table, crs = Table(converted(table.geometry, crs, DEGREES), table.columns), DEGREES
    options = {"RFC7946": "NO" if crs.is_engineering else "YES", "AUTODETECT_JSON_STRINGS": "NO"}
    _write(table, draft, crs, "Unknown", "GeoJSON", COORDINATE_PRECISION="9", **options)


def _cut(text: str, most_bytes: int) -> str:
    return text.encode()[:most_bytes].decode(errors="ignore")


def write_shapefile(table: Table, draft: Path, crs: CRS, kind: str) -> int:
    """Returns how many texts had to be cut short."""
    columns, cut = dict[str, Array](), 0
    for name, column in table.columns.items():
        stem = re.sub(r"\W", "_", SHORT_NAMES.get(name, name))
        endings = (f"_{number}" * bool(number) for number in count())
        names = (_cut(stem, NAME_BYTES - len(ending)) + ending for ending in endings)
        short = next(each for each in names if each.lower() not in map(str.lower, columns))
        columns[short] = column
        if column.dtype == object:
            columns[short] = np.array([_cut(it, TEXT_BYTES) if isinstance(it, str) else it for it in column], object)
            cut += int((columns[short] != column).sum())
    # GDAL warns that it stores times as text.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        _write(Table(table.geometry, columns), draft, crs, kind, "ESRI Shapefile")
    return cut


def write_csv(table: Table, draft: Path, crs: CRS) -> None:
    """With a point on each feature. The byte order mark tells Excel that the text is UTF-8."""
    table = with_columns(table, **locations(table.geometry, crs))
    with draft.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(spreadsheet_cell, table.columns))
        for row in zip(*(column.tolist() for column in table.columns.values()), strict=True):
            writer.writerow(spreadsheet_cell(value) if value == value else None for value in row)
