"""Numbers the walls, storeys and columns of a photo's windows."""

import math
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from ...arrays import Array, Size
from ...frames import projected
from ...io.photos.camera import Camera
from .vanishing import Lines, frontal, upright

MOST_CUTS, LEAST_GAIN, LEAST_CORNER_DEGREES = 24, 14, 30
MOST_SKIPPED = 2
LEAST_STEPS = 4
"""A second wall needs two pairs of neighbours, each with a line along the top and one along the bottom."""


class Numbers(NamedTuple):
    """For each window, counted from 1: walls and columns from the left, storeys from the lowest that shows."""

    wall: Array
    storey: Array
    column: Array


def _ranks(spans: Array) -> Array:
    """Numbers the rows that (n, 2) intervals form. An evenly spaced series skips a number where a row is absent."""
    centres, sizes = spans.mean(1), abs(spans[:, 1] - spans[:, 0]) + 1e-9
    if len(spans) == 1:
        return np.ones(1, int)
    apart = 2 * abs(centres - centres[:, None]) / (sizes + sizes[:, None])
    groups = fcluster(linkage(squareform(apart, checks=False), "average"), 0.5, "distance")
    rows: list[tuple[float, float]] = []
    # A small group that overlaps a larger one, as a stairwell's windows do, is no row of its own.
    # A lone window may be a scrap of one, so it is taken to be of the usual size at least.
    for group in np.argsort(-np.bincount(groups), kind="stable")[: groups.max()]:
        centre, size = np.median(centres[groups == group]), np.median(sizes[groups == group])
        if (groups == group).sum() == 1:
            size = max(size, np.median(sizes))
        if all(abs(centre - other) > 0.45 * (size + other_size) for other, other_size in rows):
            rows.append((centre, size))
    places = np.sort([centre for centre, _ in rows])
    steps = np.ones(len(gaps := np.diff(places)))
    if len(gaps) > 1:
        pitches = gaps / np.median(gaps[gaps < 1.3 * gaps.min()])
        is_even = (abs(pitches - pitches.round()) < 0.2).all() and 2 * (pitches < 1.5).sum() >= len(gaps)
        if is_even and pitches.max() < min(len(gaps), MOST_SKIPPED + 1) + 0.5:
            steps = pitches.round()
    return np.concatenate([[1], 1 + steps.cumsum()]).astype(int)[abs(centres[:, None] - places).argmin(1)]


def _turn(levellings: Array, rays: Array) -> float:
    """The degrees between two walls, each followed from left to right: 180 for the two sides of a street."""
    one, other = np.linalg.inv(levellings)[..., 0] @ rays.T
    return math.degrees(math.atan2(np.linalg.norm(np.cross(one, other)), one @ other))


def _corner(standing: Array, rays: Array) -> Array | None:
    """The windows left of a corner: a place where the two sides' lines lead to two vanishing points."""
    x = standing[..., 0].mean(1)
    places = np.sort(x)
    left = x <= places[1 + np.argsort(-np.diff(places)[1:-1])[:MOST_CUTS], None]
    lines = Lines.of(standing)
    steps = left[:, lines.windows[~lines.is_own]]
    if not len(left := left[np.minimum(steps.all(2).sum(1), (~steps).all(2).sum(1)) >= LEAST_STEPS]):
        return None
    levellings, misfits = lines.levelled(np.concatenate([left, ~left, np.ones((1, len(x)), bool)]))
    misfits = np.concatenate([np.fmax(misfits[: len(left)], misfits[len(left) : -1]), misfits[-1:]])
    noise = max(1.5 * np.nanmedian(abs(misfits), axis=1).min(), 0.004)
    # A line that a cut crosses costs as much as a rather poor one.
    costs = np.nan_to_num(3 * np.log1p((misfits / noise) ** 2 / 5), nan=1).sum(1)
    best = costs[:-1].argmin()
    is_corner = _turn(levellings[[best, len(left) + best]], rays) > LEAST_CORNER_DEGREES
    return left[best] if is_corner and costs[-1] - costs[best] > LEAST_GAIN else None


def _walls(quads: Array, rays: Array) -> list[Array]:
    """The indexes of each wall's windows, from left to right."""
    standing = projected(uprighting := upright(quads), quads)

    def split(some: Array) -> list[Array]:
        left = _corner(standing[some], rays @ np.linalg.inv(uprighting))
        return [some] if left is None else split(some[left]) + split(some[~left])

    return split(np.arange(len(quads)))


def number_windows(quads: Array, size: Size, field_of_view: float | None = None) -> Numbers:
    """`quads` are ordered, in the pixels of a photo of this size."""
    numbers, camera = Numbers(*np.zeros((3, len(quads)), int)), Camera(size, field_of_view)
    sectors = (quads[..., 0].mean(1) * 4 // size[0]) * camera.is_panorama
    for sector in np.unique(sectors):
        view = camera.facing(quads[own := np.flatnonzero(sectors == sector)])
        seen = camera.to_view(view, quads[own])
        for chosen in _walls(seen, view.ray_from_view):
            flat = projected(frontal(seen[chosen]), seen[chosen])
            numbers.wall[own[chosen]] = numbers.wall.max() + 1
            numbers.storey[own[chosen]] = _ranks(-flat[:, [[0, 3], [1, 2]], 1].mean(2))
            numbers.column[own[chosen]] = _ranks(flat[:, [[0, 1], [2, 3]], 0].mean(2))
    return numbers
