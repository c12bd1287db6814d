"""What the map tools of the Roofs tab ask of the engine. It reads the file, and QGIS writes the edits.

Nothing here imports torch, so the process that serves it starts quickly and is small.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import shapely
from pyproj import CRS

from ..io.raster.georeference import converted
from ..io.vector.edits import LayerEdits
from ..io.vector.table import Table
from ..roofs.editing.api import InconsistentLayersError, correct, set_measures
from ..roofs.editing.changes import Change
from ..roofs.editing.reconcile import reconcile
from ..roofs.editing.stored import is_large_and_tidy
from ..roofs.storage.reading import StoredRoofs
from .messages import Emit


def packed_edits(layers: dict[str, LayerEdits]) -> dict[str, Any]:
    """As `Store.apply` in the plugin takes them."""
    return {
        layer: {
            "renamed": own.renamed,
            "added": own.added,
            "edits": [(e.fid, e.values, shapely.to_wkb(e.geometry, hex=True), e.inherited) for e in own.edits],
        }
        for layer, own in layers.items()
    }


def _answer(change: Change, is_done: bool = True) -> dict[str, Any]:
    return {"edits": packed_edits(change.edits), "remarks": change.remarks, "is_done": is_done}


def _unpacked(layers: dict[str, Any], own: CRS, crs: CRS) -> dict[str, Table]:
    return {
        layer: Table(
            converted(shapely.from_wkb(table["geometry"]), own, crs),
            {name: np.array(values, object) for name, values in table["columns"].items()},
        )
        for layer, table in layers.items()
    }


def edit_roofs(emit: Emit, path: str, name: str, place: str | None, may_add: bool, **options: Any) -> dict[str, Any]:
    """A correction, or `reconcile`. If that must come first, the answer is its edits, and is not `is_done`."""
    roofs, shape = StoredRoofs(path), shapely.from_wkb(place)
    if name == "reconcile":
        return _answer(Change() if options.get("is_routine") and is_large_and_tidy(roofs) else reconcile(roofs))
    if name == "correct":
        return _answer(set_measures(roofs, shape, **options))
    if name == "place":
        options["roof"] = _unpacked(options["roof"], CRS(options.pop("crs")), roofs.crs)
    try:
        return _answer(correct(roofs, name, shape, may_add, **options))
    except InconsistentLayersError:
        if not may_add or not (change := reconcile(roofs)):
            raise
        return _answer(change, is_done=False)


OPERATIONS: dict[str, Callable[..., Any]] = {"edit_roofs": edit_roofs, "start_editing": lambda emit: None}
