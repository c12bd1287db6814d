"""One correction to a stored file, as the edits that make it."""

from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np
import shapely

from ...errors import InputError
from ...io.raster.geodesy import Ruler
from ...io.vector.table import Table
from ..measurement import corrections
from ..measurement.columns import words
from ..storage.reading import StoredRoofs, is_rejected, own_fields, take
from . import buildings, lines, moves
from .changes import MEASURED, Change, change_of
from .consistency import agreement, owners_of
from .draft import Draft
from .features import value_edits
from .reconcile import with_fields
from .stored import last_building_id, read_layers

CORRECTIONS: dict[str, Callable[..., None]] = {
    "draw": buildings.draw,
    "place": buildings.place,
    "merge": buildings.merge,
    "split": buildings.split,
    "drag": moves.drag,
    "square": moves.square,
    "add_line": lines.add_line,
    "delete_edge": lines.delete_edge,
    "merge_faces": lines.merge_faces,
}
"""Each takes a draft, the shape that the user made in its frame, and options."""
REACH_M = 3.0


class InconsistentLayersError(InputError):
    """Edits made with other tools must be reconciled first."""


def _box_round(roofs: StoredRoofs, shapes: list[shapely.Geometry]) -> Any:
    west, south, east, north = shapely.total_bounds(shapes)
    x, y = REACH_M / np.hypot(*Ruler(roofs.crs).scales(np.array([[west, south]]))[0])
    return shapely.box(west - x, south - y, east + x, north + y)


def correct(roofs: StoredRoofs, name: str, place: shapely.Geometry, may_add: bool = True, **options: Any) -> Change:
    """Makes one of the `CORRECTIONS` at a place on the map."""
    touched = roofs.layer("buildings", _box_round(roofs, [place])).geometry
    layers = read_layers(roofs, _box_round(roofs, [place, *touched]))
    owners, ids = owners_of(layers), words(layers["buildings"], "building_id")
    is_standing = ~is_rejected(layers["buildings"]) & (shapely.area(layers["buildings"].geometry) > 0)
    if not agreement(layers, owners, roofs.crs).whole[is_standing].all() or len({*ids} - {None}) < len(ids):
        raise InconsistentLayersError("The layers disagree about a roof there, after edits made with other tools.")
    draft = Draft(layers, owners, roofs.crs, place)
    draft.load(np.flatnonzero(is_standing))
    CORRECTIONS[name](draft, draft.on_ground(place), **options)
    added = count(1)

    def new_id() -> int:
        if not may_add:
            raise InputError("The engine is still numbering buildings. Add this one when it has finished.")
        return last_building_id(roofs) + next(added)

    return with_fields(roofs, layers, change_of(draft, new_id))


def set_measures(
    roofs: StoredRoofs,
    place: shapely.Geometry,
    values: dict[str, dict[Any, dict[str, Any]]] | None = None,
    correction: dict[str, Any] | None = None,
) -> Change:
    """Sets `values` by layer and fid, or makes one of measurement's corrections, and measures the buildings anew."""
    stored, wanted, ids, change = read_layers(roofs, _box_round(roofs, [place])), {}, set(), Change()
    if correction:
        touched = ~is_rejected(stored["buildings"]) & shapely.intersects(stored["buildings"].geometry, place)
        ids = set(words(stored["buildings"], "building_id")[touched])
    for layer in MEASURED:
        table, given = stored[layer], {int(fid): own for fid, own in (values or {}).get(layer, {}).items()}
        columns = {name: words(table, name) for name in own_fields(layer)}
        for row in np.flatnonzero(np.isin(table.columns["fid"], list(given))):
            ids.add(columns["building_id"][row])
            for name, value in given[table.columns["fid"][row]].items():
                columns[name][row] = value
        wanted[layer] = Table(table.geometry, columns)
    if not ids:
        raise InputError("There is no roof there. Click inside one.")
    rows = {layer: np.flatnonzero([each in ids for each in words(stored[layer], "building_id")]) for layer in MEASURED}
    own = {layer: take(wanted[layer], rows[layer]) for layer in MEASURED}
    own = (
        corrections.correct(own, roofs.crs, place, **correction)
        if correction
        else corrections.reconciled(own, roofs.crs)
    )
    for layer in MEASURED:
        change.edits[layer].edits = value_edits(layer, take(stored[layer], rows[layer]), own[layer])
    return with_fields(roofs, stored, change)
