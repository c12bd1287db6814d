"""Edits a GeoPackage in place, so that all that an edit does not name stays as it is, to the byte.

pyogrio can only append, so this uses SQLite. The format is that of OGC 12-128, clause 2.1.3.
"""

import sqlite3
import struct
from contextlib import closing
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ...errors import InputError

SQL_TYPES = {"b": "BOOLEAN", "i": "INTEGER", "u": "INTEGER", "f": "REAL", "O": "TEXT", "M": "DATETIME"}
ENVELOPE_BYTES = 0, 32, 48, 48, 64
STATEMENTS = {
    "rename": "ALTER TABLE {table} RENAME COLUMN {old} TO {new}",
    "add": "ALTER TABLE {table} ADD COLUMN {name} {kind}",
    "read": "SELECT {name} FROM {table} WHERE rowid = ?",
    "insert": "INSERT INTO {table} ({names}) VALUES ({marks})",
    "update": "UPDATE {table} SET ({names}) = ({marks}) WHERE rowid = ?",
    "delete": "DELETE FROM {table} WHERE rowid = ?",
}
GROW_EXTENT = """UPDATE gpkg_contents SET last_change = strftime('%Y-%m-%dT%H:%M:%fZ', 'now'),
min_x = min(min_x, coalesce(?, min_x)), min_y = min(min_y, coalesce(?, min_y)),
max_x = max(max_x, coalesce(?, max_x)), max_y = max(max_y, coalesce(?, max_y)) WHERE table_name = ?"""


@dataclass
class Edit:
    """Adds a feature if `fid` is None, deletes one if `values` is None, and otherwise changes one."""

    fid: int | None
    values: dict[str, Any] | None
    geometry: shapely.Geometry | None = None
    """In the layer's CRS. None leaves it as it is."""
    inherited: dict[str, int] = field(default_factory=dict)
    """Fields that take the value that the feature with this fid had before the edits."""


@dataclass
class LayerEdits:
    edits: list[Edit]
    renamed: dict[str, str] = field(default_factory=dict)
    """Fields that get another name first."""
    added: dict[str, str] = field(default_factory=dict)
    """New fields, with their `sql_type`."""


def sql_type(kind: Any) -> str:
    """Of a numpy type."""
    return "DATE" if np.dtype(kind) == "datetime64[D]" else SQL_TYPES[np.dtype(kind).kind]


def plain_values(column: Any) -> list[Any]:
    """As SQLite and JSON take them, with None for NULL."""
    if column.dtype.kind == "M":
        return [None if text == "NaT" else text for text in np.datetime_as_string(column).tolist()]
    return [None if value != value or isinstance(value, bytes) else value for value in column.tolist()]


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@lru_cache(maxsize=1)
def _bounds(blob: bytes | None) -> tuple[float, ...]:
    """NaN for no geometry or an empty one."""
    return tuple(shapely.bounds(shapely.from_wkb(blob and blob[8 + ENVELOPE_BYTES[blob[3] >> 1 & 7] :])).tolist())


def _blob(shape: shapely.Geometry, kind: str, srs: int, has_z: int) -> bytes:
    """Promoted as ogr2ogr may have promoted the layer."""
    if kind.upper() == f"MULTI{shape.geom_type.upper()}":
        shape = getattr(shapely, f"Multi{shape.geom_type}")([shape])
    shape = shapely.force_3d(shape) if has_z == 1 else shape
    west, south, east, north = shape.bounds
    flags, envelope = (0b10001, b"") if shape.is_empty else (0b11, struct.pack("<4d", west, east, south, north))
    return struct.pack("<2sBBi", b"GP", 0, flags, srs) + envelope + shapely.to_wkb(shape, flavor="iso")


def _edit_layer(database: sqlite3.Connection, layer: str, changes: LayerEdits) -> None:
    def run(statement: str, *values: Any, **parts: str) -> sqlite3.Cursor:
        return database.execute(STATEMENTS[statement].format(table=_quoted(layer), **parts), values)

    column, *declared = database.execute(
        "SELECT column_name, geometry_type_name, srs_id, z FROM gpkg_geometry_columns WHERE table_name = ?", [layer]
    ).fetchone()
    for old, new in changes.renamed.items():
        run("rename", old=_quoted(old), new=_quoted(new))
    for name, kind in changes.added.items():
        run("add", name=_quoted(name), kind=kind)
    inherited = [
        {name: run("read", fid, name=_quoted(name)).fetchone()[0] for name, fid in edit.inherited.items()}
        for edit in changes.edits
    ]
    for edit, copied in zip(changes.edits, inherited, strict=True):
        if edit.values is None:
            run("delete", edit.fid)
            continue
        values = edit.values | copied | ({} if edit.geometry is None else {column: _blob(edit.geometry, *declared)})
        parts = {"names": ", ".join(map(_quoted, values)), "marks": ", ".join("?" * len(values))}
        if edit.fid is None:
            run("insert", *values.values(), **parts)
        else:
            run("update", *values.values(), edit.fid, **parts)
    if changes.edits:
        shapes = shapely.GeometryCollection([edit.geometry for edit in changes.edits if edit.geometry])
        database.execute(GROW_EXTENT, [*shapes.bounds, layer])


def apply_edits(path: Path, layers: dict[str, LayerEdits]) -> None:
    """All of them or none."""
    try:
        with closing(sqlite3.connect(path)) as database, database:
            # The triggers of the spatial index call these.
            database.create_function("ST_IsEmpty", 1, lambda blob: bool(np.isnan(_bounds(blob)[0])))
            for side, name in enumerate(["ST_MinX", "ST_MinY", "ST_MaxX", "ST_MaxY"]):
                database.create_function(name, 1, lambda blob, side=side: _bounds(blob)[side])
            database.execute("BEGIN")
            for layer, changes in layers.items():
                _edit_layer(database, layer, changes)
    except sqlite3.IntegrityError as error:
        raise InputError(f"A constraint in {path.name} refuses the new features ({error}). Remove it.") from error
    except sqlite3.Error as error:
        raise OSError(str(error)) from error
