"""Aspect labels for roof graphs that have none, kept only where the graph leaves little doubt."""

import numpy as np
import shapely

from ...engine.arrays import Array
from ...engine.frames import as_complex, as_points

FLAT, UNKNOWN = 0j, complex(np.nan, np.nan)
ALIGNED = np.sin(np.radians(12))
SQUARE = 0.9
DEPTH_RATIO = 1.5
"""Two faces of one pitch are as far from their eaves where they meet. This much more is allowed for perspective."""


def _sides(faces: Array) -> tuple[Array, Array, Array, Array]:
    """Each side's start, its vector, its face, and the face beyond it or -1. A side has its face on the left."""
    rings, owner = shapely.get_rings(shapely.orient_polygons(faces), return_index=True)
    points, ring = shapely.get_coordinates(rings, return_index=True)
    joined, points = ring[:-1] == ring[1:], as_complex(points)
    start, vector, face = points[:-1][joined], np.diff(points)[joined], owner[ring[:-1][joined]]
    outside = shapely.points(as_points(start + vector / 2 - 0.01j * vector / abs(vector).clip(1e-9)))
    side, other = shapely.STRtree(faces).query(outside, "within")
    beyond = np.full(len(face), -1)
    beyond[side] = other
    return start, vector, face, beyond


def _gable_halves(areas: Array, start: Array, vector: Array, face: Array, beyond: Array) -> Array:
    """The directions of those faces that mirror one another across a long straight edge, whatever hides their eaves."""
    downhill = np.full(len(areas), UNKNOWN)
    for one, other in np.unique(np.column_stack([face, beyond])[face < beyond], axis=0).tolist():
        shared = (face == one) & (beyond == other)
        if abs(ridge := vector[shared].sum()) <= max(0.9 * abs(vector[shared]).sum(), 0.6 * areas.sum() ** 0.5):
            continue
        depths = np.array([np.ptp((start[face == each] / ridge).imag) * abs(ridge) for each in (one, other)])
        fills = abs(np.log(areas[[one, other]] / (depths * abs(ridge)))) < 0.4
        if fills.all() and depths.max() < min(1.2 * DEPTH_RATIO * depths.min(), 1.1 * abs(ridge)):
            downhill[[one, other]] = np.array([1j, -1j]) * ridge / abs(ridge)
    return downhill


def downhill_labels(faces: Array, all_pitched: bool) -> Array:
    """Each face's downhill direction as a complex number of length 1, or `FLAT`, or `UNKNOWN`.

    A face falls towards the eave that lies opposite its inner edges. Unless the roof is known to be `all_pitched`,
    that holds only for faces that meet as planes of one pitch do. Where all edges are square, the others are flat.
    """
    if len(faces) == 1:
        return np.array([FLAT])
    start, vector, face, beyond = _sides(faces)
    length = abs(vector).clip(1e-9)
    normal, downhill, eave = -1j * vector / length, np.full(len(faces), UNKNOWN), np.zeros(len(faces))
    for index in np.unique(face[beyond < 0]).tolist():
        outer = (face == index) & (beyond < 0)
        opposite = (normal[outer] * length[outer]).sum()
        if abs(opposite) > 0.1 * length[outer].sum():
            fit = (normal[outer] * opposite.conjugate()).real * length[outer] ** 0.25
            downhill[index] = normal[outer][fit.argmax()]
            eave[index] = (start[face == index] * downhill[index].conjugate()).real.max()
    if all_pitched:
        return downhill
    change = downhill[face] - downhill[beyond]
    near, far = (eave[each] - ((start + vector / 2) * downhill[each].conjugate()).real for each in (face, beyond))
    meets = (
        (beyond >= 0) & (abs(change) > 0.7) & (abs((change * vector.conjugate()).real) < ALIGNED * length * abs(change))
    )
    meets &= (near < DEPTH_RATIO * far) & (far < DEPTH_RATIO * near)
    met, inner, whole = (np.bincount(face, length * each, len(faces)) for each in (meets, beyond >= 0, 1))
    squareness = abs(np.array([((length * normal**4)[face == index]).sum() for index in range(len(faces))])) / whole
    all_square = abs((length * normal**4).sum()) > SQUARE * length.sum()
    gabled = _gable_halves(shapely.area(faces), start, vector, face, beyond)
    sure, flat = (met > 0.5 * inner) | (met > 0.27 * whole), (met == 0) & (squareness > SQUARE) & all_square
    return np.select([np.isfinite(gabled), sure, flat], [gabled, downhill, FLAT], UNKNOWN)
