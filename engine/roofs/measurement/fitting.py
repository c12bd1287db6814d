"""Robust planes through groups of points, all groups at once: RANSAC, then reweighted least squares.

A plane is (a, b, c) in z = a x + b y + c. Coordinates are metres from a place near the points.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Array

TRIALS, SCORED, ROUNDS = 96, 96, 3
TRIPLES = (
    np.arange(TRIALS) + np.random.default_rng(0).integers(np.resize([8, 16, SCORED], TRIALS), size=(3, TRIALS))
) % SCORED
"""Most are of points near each other along a path through the group, so that a small plane among others is found."""
PATH_M = 3
TOLERANCE_M, LOOSE_M = 0.15, 0.5
"""A point this near to a plane lies on it. The second is for the ground, and for noisy surfaces."""
STEEPEST = np.tan(np.radians(75))
FEWEST_POINTS, LARGEST_ERROR = 8, np.radians(5)


class Fits(NamedTuple):
    planes: Array
    """(groups, 3) the best plane of each, however poor."""
    sizes: Array
    support: Array
    """How many points each group has, and how many of them lie on its plane."""
    is_sound: Array
    """Whether those are enough, and spread widely enough, to fix its slope."""
    scatter: Array
    """Their root mean square distance from it."""


def heights_on(planes: Array, points: Array) -> Array:
    """Both broadcast."""
    return np.asarray(planes[..., 0] * points[..., 0] + planes[..., 1] * points[..., 1] + planes[..., 2])


def distances(planes: Array, points: Array) -> Array:
    """From points to planes, at right angles to them. Both broadcast."""
    slant = np.sqrt(1 + planes[..., 0] ** 2 + planes[..., 1] ** 2)
    return np.asarray(abs(points[..., 2] - heights_on(planes, points)) / slant)


def _consensus(some: Array, tolerance: float, steepest: float, below: float) -> Array:
    """For each group of (groups, SCORED, 3) points, the best of the planes through three of them."""
    first, second, third = some[:, TRIPLES].swapaxes(0, 1)
    normals = np.cross(second - first, third - first)
    is_unfit = np.hypot(normals[..., 0], normals[..., 1]) >= steepest * abs(normals[..., 2])
    normals[is_unfit] = 0, 0, 1
    normals *= (np.sign(normals[..., 2]) / np.linalg.norm(normals, axis=-1))[..., None]
    offsets = (normals * first).sum(-1, keepdims=True)
    away = (normals / tolerance).astype("f4") @ some.swapaxes(1, 2).astype("f4") - (offsets / tolerance).astype("f4")
    costs = np.minimum(away * away, 1).sum(-1) + is_unfit * SCORED + (below and below * (away < -2).sum(-1))
    best = np.arange(len(some)), costs.argmin(1)
    return np.asarray(np.column_stack([-normals[best][:, :2], offsets[best]]) / normals[best][:, 2:])


def fit_planes(
    points: Array,
    groups: Array,
    count: int,
    tolerance: float = TOLERANCE_M,
    steepest: float = STEEPEST,
    below: float = 0,
) -> Fits:
    """`groups` numbers each point's group, or is -1. A point well under a plane costs `below` more than one above."""
    sizes = np.bincount(groups + 1, minlength=count + 1)[1:]
    fits, filled = Fits(np.zeros((count, 3)), sizes, np.zeros(count), np.zeros(count, bool), np.zeros(count)), sizes > 0
    if not filled.any():
        return fits
    points, sizes = points[groups >= 0], sizes[filled]
    lanes = points[:, 1] // PATH_M
    path = groups[groups >= 0] * 1e8 + lanes * 1e4 + points[:, 0] * (1 - lanes % 2 * 2)
    points, starts = points[path.argsort()], sizes.cumsum() - sizes
    picks = starts[:, None] + np.arange(SCORED) * sizes[:, None] // SCORED
    planes, (x, y, z) = _consensus(points[picks], tolerance, steepest, below), points.T
    products = np.array([np.ones(len(x)), x, y, z, x * x, x * y, y * y, x * z, y * z])
    for _ in range(ROUNDS):
        away = distances(planes.repeat(sizes, 0), points)
        weights = np.maximum(1 - (away / (1.5 * tolerance)) ** 2, 0) ** 2
        sums = np.add.reduceat(products * weights, starts, 1)
        mass = sums[0] + 1e-12
        means = sums[1:4] / mass
        xx, xy, yy, xz, yz = sums[4:] - means[[0, 0, 1, 0, 1]] * sums[[1, 2, 2, 3, 3]]
        a, b = np.array([yy * xz - xy * yz, xx * yz - xy * xz]) / np.maximum(xx * yy - xy * xy, 1e-6)
        planes = np.array([a, b, means[2] - a * means[0] - b * means[1]]).T
    support, squares = np.add.reduceat([away < tolerance, weights * away**2], starts, 1)
    noise = np.sqrt(squares / np.maximum(mass - 3, 1)).clip(0.02)
    narrowest = np.sqrt(np.maximum((xx + yy) / 2 - np.hypot((xx - yy) / 2, xy), 0))
    fits.planes[filled], fits.support[filled], fits.scatter[filled] = planes, support, noise
    fits.is_sound[filled] = (
        (support >= FEWEST_POINTS) & (noise < LARGEST_ERROR * narrowest) & (np.hypot(a, b) < steepest)
    )
    return fits
