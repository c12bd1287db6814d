"""Splits the faces that hold more than one plane, each along the straight line that best parts their points."""

from itertools import combinations

import numpy as np
import shapely

from ...arrays import Array
from ...frames import as_complex, as_points, polygons_in
from .fitting import FEWEST_POINTS, TOLERANCE_M, distances, fit_planes, heights_on
from .plan import dot
from .sampling import SampledRoof, face_of

MOST_PLANES = 4
SMALLEST_M2, LEAST_SHARE, NARROWEST_M = 4.0, 0.08, 1.0
"""What a further plane must have of a face, and how narrow a piece may be."""
SOFT_SHARE = 0.3
"""The share that it must have on a soft surface, unless the face has no good plane yet."""
OVERHANG, MAJOR = 0.25, 0.35
"""A higher plane with this share of its points outside the roof is a tree, unless it has that much of the face."""
LEAST_FOLD, FOLD_BONUS = np.tan(np.radians(10)), 1.15
SNAP_M, HAIR_M = 0.5, 1e-6


def _planes(roof: SampledRoof, least: Array) -> list[list[Array]]:
    """Each face's planes, found one after the other among the points that are left."""
    count, fits, left = len(roof.faces), roof.fits, roof.labels
    found: list[list[Array]] = [[] for _ in roof.faces]
    while (is_found := fits.is_sound & (fits.support >= least)).any():
        for face in np.flatnonzero(is_found):
            found[face].append(fits.planes[face])
        if max(map(len, found)) == MOST_PLANES:
            break
        left = np.where(is_found[left] & (distances(fits.planes[left], roof.points) > 2 * TOLERANCE_M), left, -1)
        has_more = np.bincount(left + 1, minlength=count + 1)[1:] >= least
        fits = fit_planes(roof.points, np.where(has_more[left], left, -1), count)
    return found


def _borrowed(roof: SampledRoof, least: Array) -> Array:
    """(faces, faces) whether enough of a face's other points lie on the plane of another face."""
    away = distances(roof.fits.planes[:, None], roof.points)
    is_off = away[roof.labels, np.arange(len(roof.points))] > 2 * TOLERANCE_M
    return np.asarray((roof.tally((away < TOLERANCE_M) & is_off) >= least[:, None]) & roof.fits.is_sound)


def _distinct(planes: Array, points: Array) -> Array:
    """Without those whose points an earlier one has."""
    lie = (distances(planes[:, None], points) < TOLERANCE_M).astype(int)
    return np.asarray(planes[~np.tril(lie @ lie.T > lie.sum(1, keepdims=True) / 2, -1).any(1)])


def _best_line(face: shapely.Polygon, planes: Array, places: Array, owners: Array) -> tuple[complex, float, float]:
    """The normal and offset of a line, and how many more points a plane on each side has than one for the whole.

    The candidates are the lines in which the planes meet, and steps along or across the face's sides and the slope.
    """
    sides = np.diff(as_complex(shapely.get_coordinates(face.exterior)))
    ways = np.append(sides[np.argsort(-abs(sides))[:3]], complex(*planes[0, :2]))
    folds = np.array([a - b for a, b in combinations(planes, 2) if np.hypot(*(a - b)[:2]) > LEAST_FOLD]).reshape(-1, 3)
    normals = np.exp(1j * np.angle(np.concatenate([as_complex(folds[:, :2]), ways, 1j * ways])))
    along = dot(places, normals[:, None])
    before = np.eye(len(planes), dtype=int)[owners[along.argsort(1)]].cumsum(1)
    gains = (before.max(2) + (before[:, -1:] - before).max(2) - before[0, -1].max())[:, :-1].astype(float)
    along.sort(1)
    offsets = (along[:, 1:] + along[:, :-1]) / 2
    offsets[: len(folds)] = (-folds[:, 2] / np.hypot(*folds.T[:2]))[:, None]
    gains[: len(folds)] *= FOLD_BONUS * ((along[:, :-1] <= offsets) & (offsets < along[:, 1:]))[: len(folds)]
    best = np.unravel_index(gains.argmax(), gains.shape)
    return complex(normals[best[0]]), offsets[best], gains[best]


def _across(face: shapely.Polygon, normal: complex, offset: float) -> Array:
    """The cuts along a line through a face. Each ends at a corner if one is near, or else a hair beyond the face."""
    line = shapely.LineString(as_points(normal * (offset + np.array([-1e4j, 1e4j]))))
    parts = shapely.get_parts(face.intersection(line))
    ends = np.array([as_complex(shapely.get_coordinates(part)[[0, -1]]) for part in parts if part.length > 2 * SNAP_M])
    corners, ends = as_complex(shapely.get_coordinates(face)), ends.reshape(-1, 2)
    nearest = corners[abs(ends[..., None] - corners).argmin(-1)]
    beyond = ends + HAIR_M * np.exp(1j * np.angle(ends - ends[:, ::-1]))
    return np.asarray(shapely.linestrings(as_points(np.where(abs(nearest - ends) < SNAP_M, nearest, beyond))))


def _pieces(faces: Array, cuts: list[shapely.Geometry]) -> Array:
    cells = polygons_in(shapely.polygonize([shapely.union_all([*shapely.boundary(faces), *cuts])]))
    return np.asarray(cells[face_of(faces, shapely.get_coordinates(shapely.point_on_surface(cells))) >= 0])


def _cuts(roof: SampledRoof, number: int, planes: Array, least: float) -> list[shapely.Geometry]:
    """Nothing, if no straight line parts the planes, as none does a dormer from the face round it."""
    away, own = distances(planes[:, None], roof.points), roof.labels == number
    lie = away < TOLERANCE_M
    inside, outside = (lie & own).sum(1), (lie & (roof.labels < 0)).sum(1)
    is_higher = (lie & own) @ (roof.points[:, 2] - heights_on(planes[0], roof.points)) > inside * TOLERANCE_M
    is_roof = ~is_higher | (outside < OVERHANG * inside) | (inside > MAJOR * own.sum())
    own &= lie[is_roof].any(0)
    places, owners = as_complex(roof.points[own, :2]), away[is_roof][:, own].argmin(0)
    normal, offset, gain = _best_line(roof.faces[number], planes[is_roof], places, owners)
    if gain < least:
        return []
    cuts = _across(roof.faces[number], normal, offset)
    return [cut for cut in cuts if all(shapely.buffer(_pieces(roof.faces[[number]], [cut]), -NARROWEST_M / 2))]


def split(roof: SampledRoof, again: bool) -> Array:
    """The faces, each cut once at most.

    A cut runs right across a face, and so may halve a small plane. When splitting `again`, half is therefore enough
    of a plane that another face has.
    """
    fits = roof.fits
    share = np.where(fits.support < MAJOR * fits.sizes, LEAST_SHARE, SOFT_SHARE) if roof.is_soft else LEAST_SHARE
    least = np.maximum(np.maximum(share, SMALLEST_M2 / shapely.area(roof.faces)) * fits.sizes, FEWEST_POINTS)
    borrowed, cuts = _borrowed(roof, least / 2) if again else np.zeros((len(least),) * 2, bool), []
    for face, own in enumerate(_planes(roof, least)):
        if own and len(planes := np.array([*own, *fits.planes[borrowed[face]]])) > 1:
            planes = _distinct(planes, roof.points[roof.labels == face])
            cuts += _cuts(roof, face, planes, least[face] / (1 + borrowed[face].any()))
    return _pieces(roof.faces, cuts) if cuts else roof.faces
