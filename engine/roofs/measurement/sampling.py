"""The elevation's points on one roof, moved to where the imagery shows it, and the ground round it."""

from dataclasses import dataclass

import numpy as np
import shapely
from affine import Affine

from ...arrays import Array
from ...io.elevation.source import Elevation
from .fitting import FEWEST_POINTS, LOOSEST_M, TOLERANCE_M, Fits, fit_planes, heights_on, noise_tolerance, residuals

AROUND_M, SHIFT_M = 15, 1.2
"""How far from a roof the ground is looked for, and the roof itself."""
FINEST_M, MOST_POINTS = 0.2, 40_000
GROUND_POINTS, GROUND_SLOPE, GROUND_CELL_M = 1000, np.tan(np.radians(30)), 3
LOWEST_ROOF_M, AT_GROUND = 1.0, 0.75
"""A roof is at ground level if this share of its points are lower than that."""
SHIFT_POINTS, SHIFT_STEP_M, SHIFT_COST = 1000, 0.2, 0.01


def face_of(faces: Array, points: Array) -> Array:
    """The face that each point is in, or -1."""
    shapely.prepare(faces)
    labels, (x, y) = np.full(len(points), -1), points.T[:2]
    for number, (west, south, east, north) in enumerate(shapely.bounds(faces).tolist()):
        (near,) = np.nonzero((x >= west) & (x <= east) & (y >= south) & (y <= north))
        labels[near[shapely.intersects_xy(faces[number], x[near], y[near])]] = number
    return labels


def _thinned(points: Array, most: int) -> Array:
    return points if len(points) <= most else points[np.random.default_rng(0).choice(len(points), most, replace=False)]


def _ground(points: Array, is_ground: Array, outline: shapely.Geometry) -> Array | None:
    """The plane through the points classified as ground, or else the lowest broad one round the outline."""
    if is_ground.sum() >= FEWEST_POINTS:
        around = _thinned(points[is_ground], GROUND_POINTS)
    else:
        around = _thinned(points, 4 * GROUND_POINTS)
        around = around[~shapely.intersects_xy(outline.buffer(SHIFT_M, quad_segs=1), *around.T[:2])]
    # The second lowest point of each cell stands for it, since the lowest may be noise.
    cells = around[:, :2] // GROUND_CELL_M @ (1, 1e4)
    order = np.lexsort([around[:, 2], cells])
    _, first, sizes = np.unique(cells[order], return_index=True, return_counts=True)
    if len(lows := around[order[first + (sizes > 2)]]) < 3:
        return None
    plane = fit_planes(lows, np.zeros(len(lows), int), 1, LOOSEST_M, GROUND_SLOPE, below=6).planes[0]
    away = around[:, 2] - heights_on(plane, around)
    near = away[abs(away) < LOOSEST_M]
    return np.asarray(plane + [0, 0, np.median(near)]) if len(near) else None


def _shift(faces: Array, points: Array, fits: Fits, tolerance: float) -> Array:
    """The step that puts most points in the faces on whose planes they lie."""
    points, reach = _thinned(points, SHIFT_POINTS), round(SHIFT_M / SHIFT_STEP_M)
    worth = (abs(residuals(fits.planes[:, None], points)) < tolerance) & fits.is_sound[:, None]
    cells = np.round(points[:, :2] / SHIFT_STEP_M).astype(int)
    low, high = cells.min(0) - reach, cells.max(0) + reach + 1
    steps = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T
    strides = high[1] - low[1], 1
    visited = ((cells - low) @ strides)[None] + (steps @ strides)[:, None]
    labels = np.zeros((high - low).prod(), int)
    labels[visited] = 1
    (wanted,) = labels.nonzero()
    labels[wanted] = face_of(faces, (np.column_stack(np.divmod(wanted, strides[0])) + low) * SHIFT_STEP_M)
    scores = np.vstack([worth, np.zeros(len(points), bool)])[labels[visited], np.arange(len(points))].sum(1)
    return np.asarray(steps[np.argmax(scores * (1 - SHIFT_COST * SHIFT_STEP_M * np.hypot(*steps.T)))] * SHIFT_STEP_M)


@dataclass(frozen=True)
class RoofPoints:
    points: Array
    """(n, 3) those near the roof that are well above the ground, with their elevations."""
    low: Array
    """The others."""
    ground: float
    """Its elevation under the roof's middle, or NaN."""
    tolerance: float

    def is_at_ground(self, faces: Array) -> bool:
        low, high = ((face_of(faces, each) >= 0).sum() for each in (self.low, self.points))
        return bool(low >= FEWEST_POINTS and low > AT_GROUND * (low + high))


def sample_roof(faces: Array, elevation: Elevation, map_from_frame: Affine) -> RoofPoints:
    """The faces are in metres, with the roof's middle at the origin."""
    low, high = np.reshape(shapely.total_bounds(faces), (2, 2))
    spacing = max(FINEST_M, np.sqrt((high - low + 2 * AROUND_M).prod() / MOST_POINTS))
    points, is_ground = elevation.read(map_from_frame, low - AROUND_M, high + AROUND_M, spacing)
    ground = _ground(points, is_ground, shapely.union_all(faces))
    near = ((points[:, :2] > low - SHIFT_M) & (points[:, :2] < high + SHIFT_M)).all(1)
    points, is_low = points[near], is_ground[near]
    if ground is not None:
        is_low |= points[:, 2] - heights_on(ground, points) < LOWEST_ROOF_M
    labels = face_of(faces, points[~is_low])
    fits = fit_planes(points[~is_low], labels, len(faces), TOLERANCE_M)
    tolerance = noise_tolerance(points[~is_low], labels, fits)
    if fits.is_sound.any():
        points[:, :2] += _shift(faces, points[~is_low], fits, tolerance)
    return RoofPoints(points[~is_low], points[is_low], np.nan if ground is None else float(ground[2]), tolerance)
