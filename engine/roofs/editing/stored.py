"""Reads the stored features that an edit concerns."""

import sqlite3
from contextlib import closing

import shapely

from ...io.vector.edits import sql_type
from ..measurement.columns import Layers
from ..storage.reading import StoredRoofs, own_fields

PARTS = "faces", "edges", "corners"
LAYERS = "buildings", *PARTS
LARGE = 10_000


def read_layers(roofs: StoredRoofs, near: shapely.Geometry | None = None) -> Layers:
    """Each with a column `fid`. With a box, the buildings that reach into it, whole, among stray other parts."""
    layers = {"buildings": roofs.layer("buildings", near, keyed=True)}
    if near:
        near = shapely.box(*shapely.total_bounds([near, *layers["buildings"].geometry]))
    return layers | {layer: roofs.layer(layer, near, keyed=True) for layer in PARTS}


def connect(roofs: StoredRoofs) -> sqlite3.Connection:
    """For reading only."""
    return sqlite3.connect(f"{roofs.path.absolute().as_uri()}?mode=ro", uri=True)


def last_building_id(roofs: StoredRoofs) -> int:
    with closing(connect(roofs)) as database:
        return int(database.execute("SELECT max(CAST(building_id AS INTEGER)) FROM buildings").fetchone()[0] or 0)


def is_large_and_tidy(roofs: StoredRoofs) -> bool:
    """Whether a full check would keep the user waiting, while the file's ids and counts show no edit."""
    with closing(connect(roofs)) as database:
        count, ids, faces, stored_faces = database.execute(
            "SELECT count(*), count(DISTINCT building_id), sum(faces), (SELECT count(*) FROM faces) FROM buildings"
        ).fetchone()
    return bool(count > LARGE and ids == count and faces == stored_faces)


def field_changes(roofs: StoredRoofs, layer: str, columns: list[str]) -> tuple[dict[str, str], dict[str, str]]:
    """The fields to rename, and those to add with their types, to give a layer the `columns` that it is read with."""
    with closing(connect(roofs)) as database:
        stored = [name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", [layer])]
    fields, prefixed = own_fields(layer), [name for name in columns if name not in stored]
    renamed = {old: new for old in stored for new in prefixed if old.lower() in fields and new.endswith(f"user_{old}")}
    kept = {name.lower() for name in stored if name not in renamed}
    return renamed, {name: sql_type(kind) for name, kind in fields.items() if name not in kept}
