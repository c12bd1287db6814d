"""The layers of the vector files that GDAL reads and writes, loose or in a zip or a folder."""

import json
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import pyogrio.raw
import shapely
from pyogrio._geometry import GEOMETRY_TYPES

from ...arrays import Array
from ..archives import files_in, is_zip, located
from .table import Table

# pyogrio lacks names for "any geometry" with Z, M or both, and would refuse the whole file.
GEOMETRY_TYPES.update(dict.fromkeys([0x80000000, 2000, 3000], "Unknown"))
warnings.filterwarnings("ignore", r"Measured \(M\) geometry")

LAYER_FILES = ".shp", ".gpkg", ".geojson", ".fgb", ".kml", ".gml", ".tab", ".mif"
"""What counts in a zip or a folder."""
CPG = ".cpg", ".CPG"
QGIS_ROW = "mansard_row"
"""The primary key of the plugin's copy of a layer, in which the layer's own key is a field."""


def _column(values: Array, kind: str) -> Array:
    """Restores the type of a column that arrives as something else."""
    if kind.startswith("list"):
        return np.array([None if value is None else ", ".join(map(str, value)) for value in values], object)
    if kind == "object" and bytes in set(map(type, values)):
        return np.array([None if value is None else value.hex() for value in values], object)
    # numpy's times have no zone, so those that have one stay text.
    if kind.startswith("datetime") and not any(re.search("T.*[Z+-]", text) for text in values if text):
        return values.astype(kind)
    if values.dtype.kind == "f" and np.dtype(kind).kind in "ib":
        return np.ma.array(np.nan_to_num(values).astype(kind), mask=np.isnan(values))
    return values


@dataclass(frozen=True)
class OgrLayer:
    path: str
    name: str
    kind: str
    lacks_encoding: bool
    """A Shapefile with no .cpg. Its text is UTF-8 if it can be, since that of other encodings hardly ever can."""

    @cached_property
    def _info(self) -> dict[str, Any]:
        """Opening a GeoPackage takes longer than reading a street from it."""
        return pyogrio.read_info(self.path, layer=self.name)

    def info(self) -> dict[str, Any]:
        return self._info

    def read(self, keyed: bool = False, **selection: Any) -> Table:
        if self.lacks_encoding:
            with suppress(UnicodeDecodeError):
                return self._read(keyed, selection, "UTF-8")
        return self._read(keyed, selection, None)

    def _read(self, keyed: bool, selection: dict[str, Any], encoding: str | None) -> Table:
        read = partial(pyogrio.raw.read, self.path, layer=self.name, encoding=encoding)
        meta, ids, packed, values = read(force_2d=True, return_fids=True, datetime_as_string=True, **selection)
        columns = {name: _column(*each) for name, *each in zip(meta["fields"], values, meta["dtypes"], strict=True)}
        for name, column in columns.items():
            # With a NULL among them, whole numbers arrive as floats, which round the long ones.
            if np.ma.is_masked(column) and column.dtype == np.int64 and (known := ~np.ma.getmaskarray(column)).any():
                *_, (column[known],) = read(columns=[name], fids=ids[known], read_geometry=False)
        keys = self._keys(ids, columns) if keyed else {}
        return Table(shapely.from_wkb(packed, on_invalid="fix"), keys | columns)

    def _keys(self, ids: Array, columns: dict[str, Array]) -> dict[str, Array]:
        """The column that identifies the features, where GDAL does not count it among their fields."""
        if not (info := self.info())["driver"].startswith("GeoJSON"):
            return {} if info["fid_column"] in ("", QGIS_ROW, *columns) else {info["fid_column"]: ids}
        # GDAL numbers the features that have no id, and drops an id if a property has that name too.
        query = """SELECT rowid + 0, json_quote(json_extract(OGR_NATIVE_DATA, '$.id')) FROM "{}" """
        if info["driver"] == "GeoJSON":
            sql = {"sql": query.format(self.name.replace('"', '""')), "sql_dialect": "SQLITE", "NATIVE_DATA": "YES"}
            written = dict(zip(*pyogrio.raw.read(self.path, read_geometry=False, **sql)[3], strict=True))
            keys = [json.loads(written[each]) for each in ids]
        else:
            keys = [] if "id" in columns else ids.tolist()
        if all(key is None for key in keys) or keys == columns.get("id", ids[:0]).tolist():
            return {}
        kind = "int64" if all(isinstance(key, int | None) for key in keys) else "object"
        rows = [{"geometry": None, "id": key if kind == "int64" or key is None else str(key)} for key in keys]
        return {"feature_id" if "id" in columns else "id": Table.of_dicts({"id": kind}, rows).columns["id"]}


def _layers(path: str) -> Iterator[OgrLayer]:
    stem, suffix = os.path.splitext(path)
    lacks_encoding = suffix.lower() in (".shp", ".dbf") and not any(located(stem + cpg).is_file() for cpg in CPG)
    return (OgrLayer(path, name, kind, lacks_encoding) for name, kind in pyogrio.list_layers(path) if kind)


def ogr_layers(path: str) -> dict[str, OgrLayer]:
    """Those that have geometry, by name. In a zip or a folder, a name that is used twice has its file's before it."""
    if not (is_zip(path) or os.path.isdir(path)):
        return {layer.name: layer for layer in _layers(path)}
    members = files_in(path)
    files = [name for name in members if name.lower().endswith(LAYER_FILES)]
    files += sorted({os.path.dirname(name) for name in members if name.lower().endswith(".gdbtable")})
    layers = [layer for file in files for layer in _layers(file)]
    names = [layer.name for layer in layers]

    def inner(layer: OgrLayer) -> str:
        return layer.path.rpartition("}/")[2] if is_zip(path) else Path(layer.path).relative_to(path).as_posix()

    return {layer.name if names.count(layer.name) == 1 else f"{inner(layer)}/{layer.name}": layer for layer in layers}


def write_table(path: Path, table: Table, **options: Any) -> None:
    """`options` are pyogrio's, such as the `driver`."""
    values, masks = (list(map(part, table.columns.values())) for part in (np.ma.getdata, np.ma.getmaskarray))
    pyogrio.raw.write(path, shapely.to_wkb(table.geometry), values, list(table.columns), field_mask=masks, **options)
