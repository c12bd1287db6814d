"""Which stored features the features of a new run replace."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ..editing.features import user_values
from ..editing.stored import LAYERS
from ..matching import Inheritance, Pair, inheritance, matches
from ..measurement.columns import Layers, numbers


def owners(layers: Layers, layer: str) -> Array:
    """For each feature, the row of its building, or -1."""
    rows = {number: row for row, number in enumerate(numbers(layers["buildings"], "building_id").tolist())}
    return np.array([rows.get(number, -1) for number in numbers(layers[layer], "building_id").tolist()], int)


@dataclass(frozen=True)
class Succession:
    """In one layer."""

    rows: Array
    """The stored features that go."""
    pairs: list[Pair]
    heirs: Inheritance
    blocked: Array
    """The rows of the stored buildings that would lose a user's value in this layer."""


def _succession(old: Layers, new: Layers, layer: str, going: Array, related: set[Pair] | None) -> Succession:
    of_old, of_new = owners(old, layer), owners(new, layer)
    rows = np.flatnonzero(np.append(going, False)[of_old])

    def may_match(before: int, after: int) -> bool:
        return related is None or (of_old[rows[before]], of_new[after]) in related

    pairs = [(int(rows[a]), b) for a, b in matches(old[layer].geometry[rows], new[layer].geometry, may_match)]
    heirs = inheritance(pairs, user_values(old[layer], layer, rows))
    return Succession(rows, pairs, heirs, of_old[sorted(heirs.blocked)])


def successions(old: Layers, new: Layers, going: Array) -> dict[str, Succession]:
    """Both are in metres. `going` says which stored buildings are to go. A part passes only to its building's heir."""
    buildings = _succession(old, new, "buildings", going, None)
    related = set(buildings.pairs)
    return {"buildings": buildings} | {layer: _succession(old, new, layer, going, related) for layer in LAYERS[1:]}
