"""The roofs that an export holds: those of a stored file that nobody rejected."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

import numpy as np
from pyproj import CRS

from ....limits import HIGHEST_EAVE_M
from ...arrays import Array
from ...errors import InputError
from ...io.vector.table import Table
from ..editing.reconcile import reconciled
from ..editing.stored import LAYERS
from ..measurement.columns import Layers, changed, numbers
from ..measurement.layers import measure_layers
from ..measurement.pitch import parse_pitch
from ..storage.reading import StoredRoofs, is_doubtful, is_rejected, rows_by_building, take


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

    def each(self, ids: Array) -> Iterator["Roofs"]:
        rows = {name: rows_by_building(table) for name, table in self.layers.items()}
        for number in ids.tolist():
            yield replace(self, layers={name: take(table, rows[name][number]) for name, table in self.layers.items()})

    def chosen(self, ids: Sequence[int] | None) -> "Roofs":
        """As `only`, for a user's choice. None is all."""
        if ids is None:
            return self
        if lacking := sorted(set(ids) - set(self.ids.tolist())):
            raise InputError(f"Building {lacking[0]} is not in the file, or is rejected, or is below the confidence.")
        return self.only(ids)

    def measured(self, pitch: float | str | None, eave_height: float | None) -> "Roofs":
        """With every derived field up to date. The two values are as if typed wherever there is none."""
        eaves = numbers(self.buildings, "eave_height_m")
        if eave_height is not None:
            if not 0 < eave_height <= HIGHEST_EAVE_M:
                raise InputError(f"An eave height is above 0 and at most {HIGHEST_EAVE_M} m, unlike {eave_height:g}.")
            eaves[np.isnan(eaves)] = eave_height
        layers = self.layers | {"buildings": changed(self.buildings, eave_height_m=eaves)}
        return replace(self, layers=measure_layers(layers, self.crs, None if pitch is None else parse_pitch(pitch)))


def read_roofs(stored: StoredRoofs, min_confidence: float) -> tuple[Roofs, dict[str, int]]:
    """The roofs, not yet measured, and what to tell the user, as for `formatting.remarks`."""
    with reconciled(stored) if stored.has_layers(LAYERS) else nullcontext(stored) as in_order:
        roofs = Roofs({name: in_order.layer(name) for name in LAYERS}, stored.crs)
    if len(ids := numbers(roofs.buildings, "building_id")) > len(np.unique(ids[np.isfinite(ids)])):
        raise InputError(f"Some buildings of {stored.path} have no building_id of their own. Give each a number.")
    rejected, hidden = is_rejected(roofs.buildings), is_doubtful(roofs.buildings, min_confidence)
    return roofs.only(roofs.ids[~rejected & ~hidden]), {
        "Left out {} rejected.": int(rejected.sum()),
        f"Left out {{}} unreviewed below a confidence of {min_confidence:g}.": int(hidden.sum()),
    }
