"""The elevation's points on one roof, moved to where the imagery shows it, and the ground round it."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
import shapely
from affine import Affine

from ...arrays import Array
from ...frames import fixed_point, rings
from ...io.elevation.source import Elevation
from .fitting import FEWEST_POINTS, LOOSE_M, TOLERANCE_M, Fits, distances, fit_planes, heights_on

FINEST_M, MOST_POINTS = 0.3, 20_000
AROUND_M, GROUND_SPACING_M, GROUND_CELL_M, GROUND_SLOPE = 15, 1.5, 4, np.tan(np.radians(30))
LOWEST_ROOF_M, AT_GROUND = 1.0, 0.75
"""A roof is at ground level if this share of its points are lower than that."""
CRISP_M = 0.06
SHIFT_STEP_M, SHIFT_REACH, SHIFT_POINTS, SHIFT_COST = 0.2, 6, 400, 0.002
SHIFT_M = SHIFT_STEP_M * SHIFT_REACH
SHIFTS = np.mgrid[-SHIFT_REACH : SHIFT_REACH + 1, -SHIFT_REACH : SHIFT_REACH + 1].reshape(2, -1).T


def face_of(faces: Array, points: Array) -> Array:
    """The face that each point is in, or -1."""
    shapely.prepare(faces)
    (x, y), (west, south, east, north) = points.T[:2], shapely.bounds(faces).T[..., None]
    face, near = np.nonzero((x >= west) & (x <= east) & (y >= south) & (y <= north))
    labels, inside = np.full(len(points), -1), shapely.intersects_xy(faces[face], x[near], y[near])
    labels[near[inside]] = face[inside]
    return labels


@dataclass(frozen=True)
class SampledRoof:
    """In metres, with the roof's middle at the origin."""

    faces: Array
    points: Array
    """(n, 3) those near the roof that are well above the ground, with their elevations."""
    low: Array
    """The others."""
    ground: float
    """Its elevation at the origin, or NaN."""

    @cached_property
    def labels(self) -> Array:
        return face_of(self.faces, self.points)

    @cached_property
    def fits(self) -> Fits:
        return fit_planes(self.points, self.labels, len(self.faces))

    @cached_property
    def low_counts(self) -> Array:
        """How many points at ground level each face has."""
        return np.bincount(face_of(self.faces, self.low) + 1, minlength=len(self.faces) + 1)[1:]

    def tally(self, lie: Array) -> Array:
        """(faces, planes) how many points of each face lie on each plane, from that (planes, points) mask."""
        plane, point = np.nonzero(lie & (self.labels >= 0))
        return np.bincount(self.labels[point] * len(lie) + plane, minlength=len(self.faces) * len(lie)).reshape(
            -1, len(lie)
        )

    @property
    def is_soft(self) -> bool:
        """Whether the surface rounds off faces and walls, as one from stereo imagery does."""
        return bool(self.fits.scatter @ self.fits.support > CRISP_M * self.fits.support.sum())

    @property
    def is_at_ground(self) -> bool:
        low = self.low_counts.sum()
        return bool(low >= FEWEST_POINTS and low > AT_GROUND * (low + self.fits.sizes.sum()))


def _ground(points: Array, is_ground: Array, faces: Array) -> Array:
    """The plane through the points classified as ground, or else the lowest broad one round the faces, or NaN."""
    around = points[is_ground if is_ground.sum() >= FEWEST_POINTS else face_of(faces, points) < 0]
    cells = around[:, :2] // GROUND_CELL_M @ (1, 1e4)
    order = np.lexsort([around[:, 2], cells])
    lows = around[order[np.diff(cells[order], prepend=np.nan) != 0]]
    fits = fit_planes(lows, np.zeros(len(lows), int), 1, LOOSE_M, GROUND_SLOPE, below=4)
    away = around[:, 2] - heights_on(fits.planes, around)
    near = away[abs(away) < LOOSE_M]
    return np.asarray(fits.planes[0] + [0, 0, np.median(near) if fits.support[0] >= 3 and len(near) else np.nan])


def _shift(roof: SampledRoof) -> Array:
    """The step that puts most points in the faces on whose planes they lie."""
    points = roof.points[np.random.default_rng(0).permutation(len(roof.points))[:SHIFT_POINTS]]
    lie = (distances(roof.fits.planes[:, None], points) < TOLERANCE_M) & roof.fits.is_sound[:, None]
    cells = (points[:, :2] // SHIFT_STEP_M).astype(int)
    low = cells.min(0) - SHIFT_REACH
    width, height = cells.max(0) + SHIFT_REACH + 1 - low
    labels = np.full((height, width), len(lie), np.int32)
    for number, face in enumerate(roof.faces):
        cv2.fillPoly(labels, [fixed_point(ring / SHIFT_STEP_M - low) for ring in rings(face)], number, shift=4)
    visited = labels.take(((cells - low) @ (1, width))[None] + (SHIFTS @ (1, width))[:, None])
    scores = np.append(lie, np.zeros(len(points), bool)).take(visited * len(points) + np.arange(len(points))).sum(1)
    return np.asarray(SHIFTS[np.argmax((scores + 1) * (1 - SHIFT_COST * np.hypot(*SHIFTS.T)))] * SHIFT_STEP_M)


def sample_roof(faces: Array, elevation: Elevation, map_from_frame: Affine) -> SampledRoof:
    """The faces are in metres, with the roof's middle at the origin."""
    low, high = np.reshape(shapely.total_bounds(faces), (2, 2))
    spacing = max(FINEST_M, np.sqrt((high - low).prod() / MOST_POINTS))
    around = elevation.read(map_from_frame, low - AROUND_M, high + AROUND_M, max(GROUND_SPACING_M, spacing))
    ground = _ground(*around, faces)
    points, is_ground = elevation.read(map_from_frame, low - SHIFT_M, high + SHIFT_M, spacing)
    is_low = is_ground | (points[:, 2] - heights_on(ground, points) < LOWEST_ROOF_M)
    roof = SampledRoof(faces, points[~is_low], points[is_low], float(ground[2]))
    if roof.fits.is_sound.any() and (shift := np.append(_shift(roof), 0)).any():
        return SampledRoof(faces, roof.points + shift, roof.low + shift, roof.ground)
    return roof
