"""Numbers the walls, storeys and columns of a photo's windows."""

from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from ...arrays import Array, Size
from ...io.photos.camera import Camera
from .walls import Wall, find_walls

MOST_SKIPPED = 2
MOST_MISFITS, LEAST_FILL = 0.35, 0.15
"""No storey of a wall is trusted if more of its windows lie between its rows, or if they fill less of its grid."""


class Numbers(NamedTuple):
    """For each window, counted from 1: walls and columns from the left, storeys from the lowest that shows.

    A storey is 0 where it is unsure.
    """

    wall: Array
    storey: Array
    column: Array


def _counted(levels: Array) -> Array:
    """Numbers the distinct values from 1. An evenly spaced series skips a number where one is absent."""
    places, index = np.unique(levels, return_inverse=True)
    steps = np.ones(len(gaps := np.diff(places)))
    if len(gaps) > 1:
        pitches = gaps / np.median(gaps[gaps < 1.3 * gaps.min()])
        is_even = (abs(pitches - pitches.round()) < 0.2).all() and 2 * (pitches < 1.5).sum() >= len(gaps)
        if is_even and pitches.max() < min(len(gaps), MOST_SKIPPED + 1) + 0.5:
            steps = pitches.round()
    return np.asarray(np.r_[1, 1 + steps.cumsum()].astype(int)[index])


def _columns(spans: Array) -> Array:
    """Numbers the columns that (n, 2) intervals form."""
    centres, sizes = spans.mean(1), abs(spans[:, 1] - spans[:, 0]) + 1e-9
    if len(spans) == 1:
        return np.ones(1, int)
    apart = 2 * abs(centres - centres[:, None]) / (sizes + sizes[:, None])
    groups = fcluster(linkage(squareform(apart, checks=False), "average"), 0.5, "distance")
    columns: list[tuple[float, float]] = []
    # A small group that overlaps a larger one is no column of its own.
    # A lone window may be a scrap of one, so it is taken to be of the usual size at least.
    for group in np.argsort(-np.bincount(groups), kind="stable")[: groups.max()]:
        centre, size = np.median(centres[groups == group]), np.median(sizes[groups == group])
        if (groups == group).sum() == 1:
            size = max(size, np.median(sizes))
        if all(abs(centre - other) > 0.45 * (size + other_size) for other, other_size in columns):
            columns.append((centre, size))
    places = np.array(columns)[:, 0]
    return _counted(places[abs(centres[:, None] - places).argmin(1)])


def _storeys(wall: Wall, columns: int) -> Array:
    (level,), (fits,), _ = wall.rows
    storeys = np.zeros(len(fits), int)
    if fits.mean() >= 1 - MOST_MISFITS and len(fits) >= LEAST_FILL * columns * len(set(level)):
        storeys[fits] = _counted(-level[fits])
    return storeys


def number_windows(quads: Array, size: Size, field_of_view: float | None = None) -> Numbers:
    """`quads` are ordered, in the pixels of a photo of this size."""
    numbers = Numbers(*np.zeros((3, len(quads)), int))
    for number, wall in enumerate(find_walls(quads, Camera(size, field_of_view)) if len(quads) else [], 1):
        numbers.wall[wall.windows] = number
        numbers.column[wall.windows] = columns = _columns(wall.boxes[:, ::2])
        numbers.storey[wall.windows] = _storeys(wall, columns.max())
    return numbers
