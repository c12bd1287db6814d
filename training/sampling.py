"""Picks a few of many."""

import numpy as np

from ..engine.arrays import Array


def spread(count: int, wanted: int) -> Array:
    """At most `wanted` indices below `count`, evenly apart."""
    wanted = min(wanted, count)
    return np.asarray((np.arange(wanted) + 0.5) * count / max(wanted, 1), int)
