"""A GeoPackage's layer that is read whole and changed in memory, and then tells which edits that takes."""

import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio.raw
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS

from ...errors import InputError
from ...io.raster.georeference import converted
from ...io.vector.edits import ENVELOPE_BYTES, Edit, LayerEdits, apply_edits
from ...io.vector.geopackage import NO_CRS

GEOMETRY = ""
"""The key of a feature's shape among its values. No field can have this name."""


class Feature(dict[str, Any]):
    """Its values by field. `before` has the stored values of those that were `set`, and `fid` is None until stored."""

    __slots__ = "before", "fid"

    def __init__(self, values: Mapping[str, Any] | Iterable[tuple[str, Any]], fid: int | None = None) -> None:
        super().__init__(values)
        self.fid = fid
        self.before: dict[str, Any] = {}

    def __missing__(self, name: str) -> None:
        """A field that the file lacks is NULL."""

    @property
    def geometry(self) -> Any:
        """None if it is missing or empty."""
        return self[GEOMETRY] or None

    def set(self, values: Mapping[str, Any] = {}, /, **more: Any) -> None:
        for name, value in {**values, **more}.items():
            if self[name] != value:
                self.before.setdefault(name, self[name])
                self[name] = value


@dataclass
class Layer:
    name: str
    crs: CRS | None
    """Of the shapes in memory. None means pixels."""
    new_kind: str = ""
    """The type of geometry, if the layer has yet to be created."""
    stored_crs: CRS | None = None
    """If it is another."""
    fields: list[str] = field(default_factory=list)
    features: list[Feature] = field(default_factory=list)
    _edits: LayerEdits = field(default_factory=lambda: LayerEdits([]))

    @property
    def wkt(self) -> str:
        return self.crs.to_wkt() if self.crs else NO_CRS

    def field_named(self, name: str) -> str | None:
        """A GeoPackage ignores case."""
        return next((own for own in self.fields if own.lower() == name.lower()), None)

    def add_field(self, name: str, sql_type: str) -> str:
        """Unless the layer has it. Returns the name as the layer spells it."""
        if not (own := self.field_named(name)):
            self.fields.append(name)
            self._edits.added[name] = sql_type
        return own or name

    def rename_field(self, old: str, new: str) -> None:
        self._edits.renamed[old] = self.fields[self.fields.index(old)] = new
        for feature in self.features:
            feature[new] = feature.pop(old)

    def add(self, values: Mapping[str, Any]) -> Feature:
        self.features.append(feature := Feature(values))
        return feature

    def remove(self, features: list[Feature]) -> None:
        if gone := set(map(id, features)):
            self._edits.edits += [Edit(feature.fid, None) for feature in features if feature.fid is not None]
            self.features = [feature for feature in self.features if id(feature) not in gone]

    def edits(self) -> LayerEdits:
        edits = list(self._edits.edits)
        for feature in self.features:
            names = feature if feature.fid is None else [k for k, old in feature.before.items() if feature[k] != old]
            if values := {name: feature[name] for name in names}:
                if (shape := values.pop(GEOMETRY, None)) and self.crs and self.stored_crs:
                    shape = converted(shape, self.crs, self.stored_crs)
                edits.append(Edit(feature.fid, values, shape))
        return LayerEdits(edits, self._edits.renamed, self._edits.added)


def read_layer(path: Path, name: str, crs: CRS | None) -> Layer:
    """Flat shapes in `crs`, or as they are stored if that is None. Values are as SQLite has them."""
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            query = "SELECT column_name FROM gpkg_geometry_columns WHERE table_name = ?"
            (shape,) = database.execute(query, [name]).fetchone()
            keys = [key for (key,) in database.execute("SELECT name FROM pragma_table_info(?) WHERE pk", [name])]
            cursor = database.execute(f"SELECT rowid, * FROM {name} ORDER BY 1")  # nosec B608: one of our four names
            columns, rows = [column[0] for column in cursor.description[1:]], cursor.fetchall()
    except sqlite3.Error as error:
        raise InputError(f"The layer {name} of {path.name} cannot be read: {error}.") from error
    layer = Layer(name, crs, fields=[column for column in columns if column not in (shape, *keys)])
    blobs = (row[1 + columns.index(shape)] for row in rows)
    packed = np.array([blob and blob[8 + ENVELOPE_BYTES[blob[3] >> 1 & 7] :] for blob in blobs], object)
    shapes = shapely.force_2d(shapely.from_wkb(packed, on_invalid="fix"))
    if crs:
        if not (own := pyogrio.read_info(path, layer=name)["crs"]) or CRS(own).is_engineering:
            raise InputError(f"The layer {name} of {path.name} has no CRS. Assign the one that its coordinates are in.")
        if not CRS(own).equals(crs, ignore_axis_order=True):
            layer.stored_crs, shapes = CRS(own), converted(shapes, CRS(own), crs)
    places = {column: 1 + columns.index(column) for column in layer.fields}
    for row, own_shape in zip(rows, shapes, strict=True):
        layer.features.append(Feature({GEOMETRY: own_shape} | {key: row[at] for key, at in places.items()}, row[0]))
    return layer


def write_layers(draft: Path, layers: Iterable[Layer]) -> None:
    """Makes a draft like the layers that were read from it. It is created if it does not exist."""
    edits = {}
    try:
        for layer in layers:
            edits[layer.name] = layer.edits()
            if layer.new_kind:
                # The GDAL of older QGIS releases warns of later versions.
                options = {"geometry_type": layer.new_kind, "crs": layer.wkt, "dataset_options": {"VERSION": "1.2"}}
                pyogrio.raw.write(draft, np.empty(0, object), [], [], layer=layer.name, driver="GPKG", **options)
        # GDAL makes an empty layer only as it closes the file, and a failure there is not raised.
        if edits.keys() - {name for name, _ in pyogrio.list_layers(draft)}:
            raise OSError("Could not create its layers")
    except (DataSourceError, DataLayerError) as error:
        raise OSError(str(error).partition(": ")[0]) from error
    apply_edits(draft, edits)
