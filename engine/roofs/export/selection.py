"""The roofs that an export holds: those of a stored file that nobody rejected."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely
from pyproj import CRS

from ...arrays import Array
from ...errors import InputError
from ...io.vector.table import Table
from ..measurement.columns import Layers, changed, numbers
from ..measurement.layers import measure_layers
from .stored import StoredRoofs, is_rejected, take

LAYERS = "buildings", "faces", "edges", "corners"
HIGHEST_EAVE_M = 1000


@dataclass(frozen=True)
class Roofs:
    layers: Layers
    """Every building has a `building_id` of its own, and every other feature belongs to a building."""
    crs: CRS

    @property
    def buildings(self) -> Table:
        return self.layers["buildings"]

    @property
    def ids(self) -> Array:
        return np.asarray(self.buildings.columns["building_id"])

    def only(self, ids: Sequence[int] | Array) -> "Roofs":
        layers = {name: take(table, np.isin(numbers(table, "building_id"), ids)) for name, table in self.layers.items()}
        return replace(self, layers=layers)

    def chosen(self, ids: Sequence[int] | None) -> "Roofs":
        """As `only`, for a user's choice. None is all."""
        if ids is None:
            return self
        if lacking := sorted(set(ids) - set(self.ids.tolist())):
            raise InputError(f"Building {lacking[0]} is not in the file, or is rejected, or is below the confidence.")
        return self.only(ids)

    def measured(self, pitch: float | None, eave_height: float | None) -> "Roofs":
        """With every derived field up to date. The two values are as if typed wherever there is none."""
        eaves = numbers(self.buildings, "eave_height_m")
        if eave_height is not None:
            if not 0 < eave_height <= HIGHEST_EAVE_M:
                raise InputError(f"An eave height is above 0 and at most {HIGHEST_EAVE_M} m, unlike {eave_height:g}.")
            eaves[np.isnan(eaves)] = eave_height
        layers = self.layers | {"buildings": changed(self.buildings, eave_height_m=eaves)}
        return replace(self, layers=measure_layers(layers, self.crs, pitch))


def numbered(layers: Layers) -> tuple[Layers, int]:
    """Gives new numbers to buildings with none or with an earlier one's, and counts them.

    QGIS's own tools leave such buildings when they draw, copy or split. The faces and edges that are in doubt go to the
    building that they lie in, and the others keep theirs.
    """
    buildings = layers["buildings"]
    ids = (stored := numbers(buildings, "building_id")).copy()
    is_new = ~np.isin(np.arange(len(ids)), np.unique(ids, return_index=True)[1]) | np.isnan(ids)
    highest = max(np.nanmax(numbers(table, "building_id"), initial=0) for table in layers.values())
    ids[is_new] = highest + 1 + np.arange(is_new.sum())
    result, tree = {"buildings": changed(buildings, building_id=ids.astype(int))}, shapely.STRtree(buildings.geometry)
    for name in layers.keys() - result.keys():
        own = numbers(table := layers[name], "building_id")
        doubtful = np.flatnonzero(np.isnan(own) | np.isin(own, stored[is_new]))
        feature, building = tree.query_nearest(shapely.point_on_surface(table.geometry[doubtful]), all_matches=False)
        own[doubtful[feature]] = ids[building]
        result[name] = changed(table, building_id=np.nan_to_num(own, nan=-1).astype(int))
    return {name: result[name] for name in layers}, int(is_new.sum())


def read_roofs(stored: StoredRoofs, min_confidence: float) -> tuple[Roofs, dict[str, int]]:
    """The roofs, not yet measured, and what to tell the user, as for `formatting.remarks`."""
    layers, renumbered = numbered({name: stored.layer(name) for name in LAYERS})
    roofs = Roofs(layers, stored.crs)
    rejected, columns = is_rejected(roofs.buildings), roofs.buildings.columns
    hidden = ~columns["review"].astype(bool) & (columns["confidence"] < min_confidence)
    return roofs.only(roofs.ids[~rejected & ~hidden]), {
        "Left out {} rejected.": int(rejected.sum()),
        f"Left out {{}} unreviewed below a confidence of {min_confidence:g}.": int(hidden.sum()),
        "{} had no building_id of their own, and got a new one.": renumbered,
    }
