"""Which stored features the features of a new run replace."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ..editing.consistency import owners_of
from ..editing.features import user_values
from ..editing.stored import PARTS
from ..matching import Inheritance, Pair, inheritance, matches
from ..measurement.columns import Layers


@dataclass(frozen=True)
class Lineage:
    """In one layer."""

    rows: Array
    """The stored features that go."""
    pairs: list[Pair]
    heirs: Inheritance
    blocked: Array
    """The rows of the stored buildings that would lose a user's value in this layer."""


def lineages(old: Layers, new: Layers, going: Array) -> dict[str, Lineage]:
    """Both are in metres. `going` says which stored buildings are to go. A part passes only to its building's heir."""
    old_owners, new_owners = owners_of(old), owners_of(new)

    def lineage(layer: str, related: set[Pair] | None) -> Lineage:
        of_old, of_new = old_owners[layer], new_owners[layer]
        rows = np.flatnonzero(np.append(going, False)[of_old])

        def may_match(before: int, after: int) -> bool:
            return related is None or (of_old[rows[before]], of_new[after]) in related

        pairs = [(int(rows[a]), b) for a, b in matches(old[layer].geometry[rows], new[layer].geometry, may_match)]
        heirs = inheritance(pairs, user_values(old[layer], layer, rows))
        return Lineage(rows, pairs, heirs, of_old[sorted(heirs.blocked)])

    buildings = lineage("buildings", None)
    return {"buildings": buildings} | {layer: lineage(layer, set(buildings.pairs)) for layer in PARTS}
