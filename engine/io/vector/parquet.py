"""GeoParquet, for which the GDAL in pyogrio's wheels has no driver."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset
import shapely
from pyproj import CRS

from ...arrays import Array
from ...errors import InputError
from .table import Table

PANDAS_INDEX = "__index_level_0__"


def _text(value: Any) -> str:
    if isinstance(value, dict | list):
        return json.dumps(value, default=str, ensure_ascii=False)
    return value.hex() if isinstance(value, bytes) else getattr(value, "isoformat", value.__str__)()


def _column(values: Any) -> Array:
    """Numbers and dates keep their type, and all else becomes text."""
    if pa.types.is_dictionary(values.type):
        values = values.cast(values.type.value_type)
    if pa.types.is_floating(values.type) or pa.types.is_decimal(values.type):
        return np.asarray(values.cast(pa.float64()))
    if pa.types.is_date(values.type):
        return np.asarray(values).astype("datetime64[D]")
    if pa.types.is_boolean(values.type) or (pa.types.is_integer(values.type) and values.type != pa.uint64()):
        return np.ma.array(
            np.asarray(values.fill_null(pa.scalar(0).cast(values.type))), mask=np.asarray(values.is_null())
        )
    return np.array([None if value is None else _text(value) for value in values.to_pylist()], object)


def _from_geoarrow(lists: Any, kind: shapely.GeometryType) -> Array:
    """GeoArrow nests lists, of polygons' rings and of their points. A NULL becomes an empty shape."""
    offsets: list[Array] = []
    while not pa.types.is_struct(lists.type):
        offsets.insert(0, np.append(0, np.cumsum(np.asarray(pc.list_value_length(lists).fill_null(0)), dtype=int)))
        lists = pc.list_flatten(lists)
    points = np.column_stack([np.asarray(pc.struct_field(lists, axis)) for axis in "xy"])
    return np.asarray(shapely.from_ragged_array(kind, points, offsets))


class ParquetLayer:
    """Is read a batch at a time, so that a country's file takes no more memory than the part that is wanted."""

    kind = "Unknown"

    def __init__(self, path: str) -> None:
        try:
            self._file = pyarrow.dataset.dataset(path, format="parquet")
            geo = json.loads(self._file.schema.metadata[b"geo"])
            self._geometry, about = geo["primary_column"], geo["columns"][geo["primary_column"]]
        except (pa.ArrowException, OSError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} cannot be read as GeoParquet: it is cut short, or has no geometry.") from error
        self._encoding = str(about.get("encoding")).upper()
        if self._encoding not in ("WKB", "POLYGON", "MULTIPOLYGON"):
            raise InputError(f"{path} has no layer of polygons.")
        self._crs, self._box = about.get("crs", "OGC:CRS84"), about.get("covering", {}).get("bbox")
        others = {*geo["columns"], self._box["xmin"][0] if self._box else "", PANDAS_INDEX}
        self._fields = [name for name in self._file.schema.names if name not in others]

    def info(self) -> dict[str, Any]:
        crs = self._crs and CRS.from_user_input(self._crs).to_wkt()
        return {"crs": crs, "fields": self._fields, "features": self._file.count_rows(), "total_bounds": None}

    def _near(self, mask: shapely.Geometry) -> Any:
        """A filter on the column of boxes, by which whole groups of rows are skipped."""
        box, near = {side: pc.field(*name) for side, name in self._box.items()}, pc.scalar(False)
        for west, south, east, north in shapely.bounds(shapely.get_parts(mask)).tolist():
            near |= (box["xmax"] >= west) & (box["xmin"] <= east) & (box["ymax"] >= south) & (box["ymin"] <= north)
        return near

    def read(
        self,
        keyed: bool = False,
        columns: Sequence[str] | None = None,
        mask: shapely.Geometry | None = None,
        max_features: int | None = None,
    ) -> Table:
        fields = [name for name in self._fields if columns is None or name in columns]
        rows = self._file.scanner([self._geometry, *fields], self._near(mask) if mask and self._box else None)
        kept = [
            batch.filter(shapely.intersects(mask, self._shapes(batch))) if mask else batch
            for batch in rows.to_batches()
        ]
        table = pa.Table.from_batches(kept, rows.projected_schema).slice(0, max_features)
        return Table(self._shapes(table), {name: _column(table[name]) for name in fields})

    def _shapes(self, rows: Any) -> Array:
        if self._encoding != "WKB":
            return _from_geoarrow(rows[self._geometry], shapely.GeometryType[self._encoding])
        return np.asarray(shapely.force_2d(shapely.from_wkb(np.asarray(rows[self._geometry]), on_invalid="fix")))
