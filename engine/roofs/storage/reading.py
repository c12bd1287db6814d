"""Reads a roofs GeoPackage as its user left it: of an earlier release, edited in QGIS, or rewritten by ogr2ogr."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pyproj import CRS

from ...arrays import Array
from ...errors import InputError
from ...io.provenance import read_provenance
from ...io.vector.reading import Vector, VectorFile
from ...io.vector.table import Table
from .schema import ROOF_LAYERS

FIELDS_BEFORE_MEASURES = {"building_id", "confidence", "area_m2", "faces", "source", "kind", "length_m", "review"}


def own_fields(layer: str) -> dict[str, str]:
    """The fields that Mansard writes, with their types. Any other field is the user's."""
    return ROOF_LAYERS[layer][1] | ({"review": "object"} if layer == "buildings" else {})


def take(table: Table, rows: Any) -> Table:
    """The features that a mask, a slice or indices select."""
    return Table(table.geometry[rows], {name: column[rows] for name, column in table.columns.items()})


def rows_by_building(table: Table) -> defaultdict[int | None, list[int]]:
    """The rows of each `building_id`. Features that were drawn with QGIS's own tools may have None."""
    rows = defaultdict[int | None, list[int]](list)
    for row, number in enumerate(table.columns["building_id"].tolist()):
        rows[number].append(row)
    return rows


def is_rejected(buildings: Table) -> Array:
    return np.asarray(buildings.columns["review"] == "rejected", bool)


def is_doubtful(buildings: Table, min_confidence: float) -> Array:
    """Those that nobody has reviewed, and whose confidence is lower."""
    if not 0 <= min_confidence <= 1:
        raise InputError(f"A confidence is between 0 and 1, unlike {min_confidence:g}.")
    return np.asarray(~buildings.columns["review"].astype(bool) & (buildings.columns["confidence"] < min_confidence))


def _nulls(count: int, kind: str) -> Array:
    if np.dtype(kind).kind in "ib":
        return np.ma.array(np.zeros(count, kind), mask=True)
    return np.full(count, None if kind == "object" else np.nan, kind)


def _as_kind(column: Array, kind: str) -> Array | None:
    """A column in our type, or None if its values are not of that type."""
    if kind == "object":
        return np.where(column == "", None, column) if column.dtype == object else None  # type: ignore[call-overload]
    if np.dtype(kind).kind == column.dtype.kind == "i":
        return np.ma.array(column, dtype=kind)
    try:
        numbers = np.ma.filled(column.astype(float), np.nan)
    except ValueError:
        return None
    if np.dtype(kind).kind == "f":
        return np.asarray(numbers)
    return np.ma.array(np.nan_to_num(numbers).astype(kind), mask=np.isnan(numbers))


def _unwrapped(shapes: Array) -> Array:
    """QGIS's algorithms and ogr2ogr promote shapes to multi-part ones."""
    return np.where(shapely.get_num_geometries(shapes) == 1, shapely.get_geometry(shapes, 0), shapes)


class StoredRoofs:
    """Only `buildings` must exist. `crs` is its CRS, and `ROOF_LAYERS` names the layers that can be read."""

    def __init__(self, path: Vector) -> None:
        self.file = VectorFile(path)
        self.path = Path(self.file.path)
        self._names = {name.lower(): name for name in self.file.kinds}
        if "building_id" not in self._fields("buildings"):
            raise InputError(f"{self.path} is not a GeoPackage of roofs: it has no layer buildings with a building_id.")
        if not (crs := self.file.info(self._names["buildings"])["crs"]):
            raise InputError(f"The layer buildings of {self.path} has no CRS. Assign the one that its imagery has.")
        self.crs = CRS(crs).to_2d()
        self.has_measures = "face_id" in self._fields("faces") or "sloped_area_m2" in self._fields("buildings")
        """False for a file of 0.3.0, in which a field called `shape` or `pitch` is the user's."""

    def _fields(self, layer: str) -> set[str]:
        names = self.file.info(self._names[layer])["fields"] if layer in self._names else ()
        return {name.lower() for name in names}

    def imagery_and_model(self) -> tuple[str, str]:
        """What the roofs were made from, in words. Release 0.3.0 did not record it."""
        made = read_provenance(self.path)
        return made.get("imagery") or "not recorded", made.get("model") or "not recorded"

    def has_layers(self, layers: Iterable[str]) -> bool:
        return self._names.keys() >= set(layers)

    def layer(self, layer: str, near: shapely.Geometry | None = None, keyed: bool = False) -> Table:
        """All its features, rejected or not, in `crs`. With `near`, those that reach into its box.

        `own_fields` come first, NULL if the file lacks them: NaN for a float, masked for a whole number, None for text.
        The user's fields follow; one that has the name of ours, but another meaning, is prefixed with `user_`.
        A shape is None if it is missing, multi-part only if it has several parts, and may be invalid.
        If `keyed`, the features' ids are the last column, `fid`.
        """
        stored, fids = Table(np.empty(0, object)), np.empty(0, int)
        if layer in self._names:
            stored = self.file.read_in(self._names[layer], self.crs, near, keyed=keyed)
            fids = stored.columns.pop(self.file.info(self._names[layer])["fid_column"], fids)
        fields = own_fields(layer)
        columns = {name: _nulls(len(stored.geometry), kind) for name, kind in fields.items()}
        for name, column in stored.columns.items():
            is_ours = (key := name.lower()) in fields and (self.has_measures or key in FIELDS_BEFORE_MEASURES)
            if is_ours and (ours := _as_kind(column, fields[key])) is not None:
                columns[key] = ours
                continue
            while name.lower() in map(str.lower, columns):
                name = f"user_{name}"
            columns[name] = column
        for name in fields.keys() & {"review", "role"}:
            columns[name][:] = [str(word or "").strip().lower() or None for word in columns[name]]
        return Table(_unwrapped(stored.geometry), columns | ({"fid": fids} if keyed else {}))
