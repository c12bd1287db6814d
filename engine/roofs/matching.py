"""Which new features replace which stored ones, and so where the values in a user's columns go."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from ..arrays import Array
from ..overlap import pairwise_iou

LEAST_OVERLAP = 0.4
"""Of the smaller of two features, if one is to replace the other."""
REACH_M = 0.75
"""An edge or a corner is matched as the area within this distance of it."""

Pair = tuple[int, int]
"""The row of a stored feature, and that of a new one."""


def _as_areas(shapes: Array) -> Array:
    shapes = shapes.copy()
    for dimensions, cap in (0, "round"), (1, "flat"):
        thin = shapely.get_dimensions(shapes) == dimensions
        shapes[thin] = shapely.buffer(shapes[thin], REACH_M, quad_segs=2, cap_style=cap)
    return shapes


def matches(old: Array, new: Array, may_match: Callable[[int, int], bool] = lambda old, new: True) -> list[Pair]:
    """Pairs each feature, in metres, with the one of the other run that it resembles most. The closest come first."""
    old, new = _as_areas(old), _as_areas(new)
    olds, news, iou = pairwise_iou(old, new)
    areas = shapely.area(old)[olds], shapely.area(new)[news]
    is_close = iou / (1 + iou) * np.add(*areas) >= LEAST_OVERLAP * np.minimum(*areas)
    order = np.flatnonzero(is_close)[np.argsort(-iou[is_close], kind="stable")]
    pairs, seen_old, seen_new = [], set(), set()
    for before, after in zip(olds[order].tolist(), news[order].tolist(), strict=True):
        if not (before in seen_old and after in seen_new) and may_match(before, after):
            pairs.append((before, after))
            seen_old.add(before)
            seen_new.add(after)
    return pairs


@dataclass(frozen=True)
class Inheritance:
    predecessors: dict[int, int]
    """For a new feature, the stored one whose ids it takes. No two take the same."""
    sources: dict[int, dict[str, int]]
    """For a new feature, the stored one that each of the user's fields is filled from."""
    blocked: set[int]
    """Stored features that cannot be replaced without losing a value: nothing takes it, or another value competes."""


def inheritance(pairs: list[Pair], values: dict[int, dict[str, Any]]) -> Inheritance:
    """`values` has the user's values that are not NULL, of each stored feature that is to go."""
    predecessors: dict[int, int] = {}
    sources = defaultdict[int, dict[str, int]](dict)
    taken, blocked = set(), {row for row, own in values.items() if own} - {old for old, _ in pairs}
    for old, new in pairs:
        if old not in taken and new not in predecessors:
            predecessors[new] = old
            taken.add(old)
        for name, value in values[old].items():
            if values[first := sources[new].setdefault(name, old)][name] != value:
                blocked |= {old, first}
    return Inheritance(predecessors, dict(sources), blocked)
