"""Heights correct a roof's faces: one that holds two planes is split, and neighbours on one plane merge."""

import numpy as np
import shapely
from scipy.sparse.csgraph import connected_components

from ...arrays import Array
from ...frames import as_complex, as_points, polygons_in
from .fitting import FEWEST_POINTS, Fits, fit_planes, residuals
from .sampling import RoofPoints, face_of

SPLIT_ROUNDS = 4
SMALLEST_M2, LEAST_SHARE, NARROWEST_M = 4.0, 0.08, 1.0
"""What the second plane of a face must have, and each piece of it."""
PARTED, PURE, COPLANAR = 0.85, 0.75, 0.8
"""Shares of points: of each plane on its side of a cut, of a piece on its plane, of a face on its neighbour's."""
LEAST_FOLD = np.tan(np.radians(8))
SNAP_M, HAIR_M = 0.5, 1e-6

Line = tuple[complex, float]
"""The points p where dot(p, normal) is the offset. The normal points to the second plane's side."""


def _along(places: Array, normal: complex | Array) -> Array:
    return np.asarray((places * np.conj(normal)).real)


def _fold(planes: Array, first: Array, second: Array) -> Line | None:
    """The line in which two planes meet, if it parts their points."""
    a, b, c = planes[1] - planes[0]
    if (size := np.hypot(a, b)) > LEAST_FOLD:
        for sign in 1, -1:
            normal, offset = sign * complex(a, b) / size, -sign * c / size
            if min((_along(first, normal) < offset).mean(), (_along(second, normal) > offset).mean()) > PARTED:
                return normal, offset
    return None


def _step(face: shapely.Polygon, first: Array, second: Array) -> Line | None:
    """The line along or across the face's sides that best parts two sets of points, if any does."""
    sides = np.diff(as_complex(shapely.get_coordinates(face.exterior)))
    normals = np.outer(np.exp(1j * np.angle(sides[np.argsort(-abs(sides))[:3]])), 1j ** np.arange(4)).ravel()
    along = _along(np.concatenate([first, second]), normals[:, None])
    order = along.argsort(1)
    is_second = order >= len(first)
    parted = np.minimum((~is_second).cumsum(1) / len(first), 1 - is_second.cumsum(1) / len(second))[:, :-1]
    way, at = np.unravel_index(parted.argmax(), parted.shape)
    return (complex(normals[way]), along[way, order[way, at : at + 2]].mean()) if parted[way, at] > PARTED else None


def _cut(face: shapely.Polygon, line: Line) -> Array:
    """The cuts along a line through a face. Each ends at a corner if one is near, and a hair beyond the face."""
    normal, offset = line
    whole = shapely.LineString(as_points(normal * (offset + np.array([-1e4j, 1e4j]))))
    parts = shapely.get_parts(face.intersection(whole))
    ends = np.array([as_complex(shapely.get_coordinates(part)[[0, -1]]) for part in parts if part.length > 2 * SNAP_M])
    corners, ends = as_complex(shapely.get_coordinates(face)), ends.reshape(-1, 2)
    nearest = corners[abs(ends[..., None] - corners).argmin(-1)]
    beyond = ends + HAIR_M * np.exp(1j * np.angle(ends - ends[:, ::-1]))
    return np.asarray(shapely.linestrings(as_points(np.where(abs(nearest - ends) < SNAP_M, nearest, beyond))))


def _pieces(faces: Array, cuts: Array) -> Array:
    cells = polygons_in(shapely.polygonize([shapely.union_all([*shapely.boundary(faces), *cuts])]))
    return np.asarray(cells[face_of(faces, shapely.get_coordinates(shapely.point_on_surface(cells))) >= 0])


def _cuts(face: shapely.Polygon, planes: Array, roof: RoofPoints, labels: Array, number: int) -> list[shapely.Geometry]:
    """What parts a face between two planes. Nothing, if the second is a dormer, a chimney or a tree."""
    on_planes, places = abs(residuals(planes[:, None], roof.points)) < roof.tolerance, as_complex(roof.points[:, :2])
    own = labels == number
    first, second = places[own & on_planes[0] & ~on_planes[1]], places[own & on_planes[1] & ~on_planes[0]]
    if min(len(first), len(second)) < FEWEST_POINTS:
        return []
    if not (line := _fold(planes, first, second)):
        if not (line := _step(face, first, second)):
            return []
        beyond = own & (_along(places, line[0]) > line[1])
        overhangs = (on_planes[1] & (labels < 0)).sum() > 0.25 * len(second)
        if overhangs or min(on_planes[1][beyond].mean(), on_planes[0][own & ~beyond].mean()) < PURE:
            return []
    pieces = _pieces(np.array([face]), cuts := _cut(face, line))
    is_broad = (shapely.area(pieces) > SMALLEST_M2 / 2) & ~shapely.is_empty(shapely.buffer(pieces, -NARROWEST_M / 2))
    return list(cuts) if len(pieces) > 1 and is_broad.all() else []


def _split(faces: Array, roof: RoofPoints, labels: Array, fits: Fits) -> Array:
    is_off = abs(residuals(fits.planes[labels], roof.points)) > 2 * roof.tolerance
    sizes = np.bincount(labels + 1, minlength=len(faces) + 1)[1:]
    least = np.maximum(LEAST_SHARE, SMALLEST_M2 / shapely.area(faces)) * sizes
    rest = np.where(is_off & (sizes - fits.support >= least)[labels], labels, -1)
    seconds = fit_planes(roof.points, rest, len(faces), roof.tolerance)
    cuts = [
        cut
        for face in np.flatnonzero(fits.is_sound & seconds.is_sound & (seconds.support >= least)).tolist()
        for cut in _cuts(faces[face], np.array([fits.planes[face], seconds.planes[face]]), roof, labels, face)
    ]
    return _pieces(faces, np.array(cuts)) if cuts else faces


def _merged(faces: Array, roof: RoofPoints, labels: Array, fits: Fits) -> Array:
    """Each face joins the better supported neighbour on whose plane its points lie, if there is one."""
    count, ranks = len(faces), fits.support.argsort().argsort()
    mine, theirs = shapely.STRtree(faces).query(faces, "intersects")
    kept = fits.is_sound[theirs] & (ranks[theirs] > ranks[mine])
    mine, theirs = mine[kept], theirs[kept]
    pair, point = np.nonzero(mine[:, None] == labels)
    lie = abs(residuals(fits.planes[theirs[pair]], roof.points[point])) < roof.tolerance
    sizes = np.bincount(labels + 1, minlength=count + 1)[1:]
    needed = COPLANAR * np.maximum(np.where(fits.is_sound, fits.support, sizes), FEWEST_POINTS / 2)
    scores = np.eye(count)
    scores[mine, theirs] = np.bincount(pair, lie, len(mine)) / needed[mine]
    scores[mine, theirs] *= shapely.relate_pattern(faces[mine], faces[theirs], "****1****")
    wholes, whole = connected_components(np.eye(count)[scores.argmax(1)], directed=False)
    if wholes == count:
        return faces
    return polygons_in([shapely.union_all(faces[whole == each]) for each in range(wholes)])


def fitted(faces: Array, roof: RoofPoints) -> tuple[Array, Fits]:
    """Each point's face, and the faces' planes."""
    labels = face_of(faces, roof.points)
    return labels, fit_planes(roof.points, labels, len(faces), roof.tolerance)


def corrected(faces: Array, roof: RoofPoints) -> Array:
    """The faces themselves if the heights agree with them, or else others that tile the same outline."""
    given, state = faces, fitted(faces, roof)
    for change in _split, _merged:
        for _ in range(SPLIT_ROUNDS):
            if len(new := change(faces, roof, *state)) == len(faces):
                break
            faces, state = new, fitted(new, roof)
    # Merging leaves corners in the middle of straight edges.
    return faces if faces is given else np.asarray(shapely.coverage_simplify(faces, 0.01))
