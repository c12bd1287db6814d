"""Robust planes through groups of points, all groups at once: RANSAC, then reweighted least squares.

A plane is (a, b, c) in z = a x + b y + c. Coordinates are metres from a place near the points.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Array

TRIALS, SCORED, ROUNDS = 96, 128, 4
TOLERANCE_M, LOOSEST_M = 0.15, 0.6
"""A point this near to a plane lies on it. The tolerance grows with the noise, up to the second."""
STEEPEST = np.tan(np.radians(75))
FEWEST_POINTS, LEAST_SHARE, LARGEST_ERROR = 8, 0.3, np.radians(5)


class Fits(NamedTuple):
    planes: Array
    """(groups, 3) the best plane of each, however poor."""
    support: Array
    """How many points lie on it."""
    is_sound: Array
    """Whether those are enough, and spread widely enough, to fix its slope."""


def heights_on(planes: Array, points: Array) -> Array:
    """Both broadcast."""
    return np.asarray(planes[..., 0] * points[..., 0] + planes[..., 1] * points[..., 1] + planes[..., 2])


def residuals(planes: Array, points: Array) -> Array:
    """How far points are above planes, at right angles to them."""
    return np.asarray((points[..., 2] - heights_on(planes, points)) / np.sqrt(1 + (planes[..., :2] ** 2).sum(-1)))


def _consensus(points: Array, groups: Array, count: int, steepest: float, below: float) -> Array:
    sizes, rng = np.bincount(groups, minlength=count), np.random.default_rng(0)
    picks = (sizes.cumsum() - sizes)[:, None] + (np.arange(SCORED) + 0.5) / SCORED * sizes[:, None]
    some = points[groups.argsort(kind="stable")[picks.astype(int).clip(max=len(points) - 1)]]
    first, second, third = np.moveaxis(some[:, rng.integers(SCORED, size=(3, TRIALS))], 1, 0)
    normals = np.cross(second - first, third - first)
    is_fit = np.hypot(normals[..., 0], normals[..., 1]) < steepest * abs(normals[..., 2])
    # Three points that make no plane, or too steep a one, stand for a level plane through the first.
    normals[~is_fit] = 0, 0, 1
    normals *= (np.sign(normals[..., 2]) / np.linalg.norm(normals, axis=-1))[..., None]
    offsets = (normals * first).sum(-1, keepdims=True)
    away = (normals @ some.transpose(0, 2, 1) - offsets).astype(np.float32) / np.float32(TOLERANCE_M)
    costs = np.minimum(away * away, 1).sum(-1) + below * (away < -3).sum(-1)
    best = np.concatenate([-normals[..., :2], offsets], -1) / normals[..., 2:]
    return np.asarray(best[np.arange(count), costs.argmin(1)])


def fit_planes(
    points: Array, groups: Array, count: int, tolerance: float, steepest: float = STEEPEST, below: float = 0.3
) -> Fits:
    """`groups` numbers each point's group, or is -1.

    Chimneys and trees explain points above a plane, and nothing those under it: each costs `below` more.
    """
    points, groups = points[groups >= 0], groups[groups >= 0]
    if not len(points):
        return Fits(np.zeros((count, 3)), np.zeros(count), np.zeros(count, bool))

    def totals(values: Array) -> Array:
        return np.bincount(groups, values, count)

    planes, (x, y, z) = _consensus(points, groups, count, steepest, below), points.T
    for _ in range(ROUNDS):
        weights = np.maximum(1 - (residuals(planes[groups], points) / (1.5 * tolerance)) ** 2, 0) ** 2
        mass = totals(weights) + 1e-12
        means = [totals(weights * each) / mass for each in (x, y, z)]
        u, v, w = (each - mean[groups] for each, mean in zip((x, y, z), means, strict=True))
        uu, uv, vv, uw, vw = (totals(weights * each) for each in (u * u, u * v, v * v, u * w, v * w))
        determinant = uu * vv - uv * uv + 1e-9
        a, b = (vv * uw - uv * vw) / determinant, (uu * vw - uv * uw) / determinant
        planes = np.column_stack([a, b, means[2] - a * means[0] - b * means[1]])
    away = residuals(planes[groups], points)
    support = totals(abs(away) < tolerance)
    noise = np.sqrt(totals(weights * away**2) / np.maximum(mass - 3, 1)).clip(0.02)
    narrowest = np.sqrt(np.maximum((uu + vv) / 2 - np.hypot((uu - vv) / 2, uv), 0))
    is_sound = (support >= FEWEST_POINTS) & (noise < LARGEST_ERROR * narrowest) & (np.hypot(a, b) < steepest)
    return Fits(planes, support, is_sound)


def noise_tolerance(points: Array, groups: Array, fits: Fits) -> float:
    """The tolerance for a roof: wider if even the points near its planes scatter, as in a surface from stereo."""
    away = abs(residuals(fits.planes[groups], points))[groups >= 0]
    # The lower quartile of the distances is 0.32 standard deviations, and does not mind half of them being outliers.
    return float(np.clip(np.quantile(away, 0.25) / 0.32 * 1.5, TOLERANCE_M, LOOSEST_M)) if len(away) else TOLERANCE_M
