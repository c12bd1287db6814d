"""Heights correct a roof's faces: one that holds two planes is split, and neighbours on one plane merge."""

from dataclasses import replace

import numpy as np
import shapely
from scipy.sparse.csgraph import connected_components

from ...arrays import Array
from ...frames import as_complex, as_points, polygons_in
from .fitting import FEWEST_POINTS, TOLERANCE_M, distances, fit_planes
from .sampling import SampledRoof, face_of

ROUNDS = 4
SMALLEST_M2, LEAST_SHARE, NARROWEST_M = 4.0, 0.08, 1.0
"""What the second plane of a face must have, and each piece of it."""
PARTED, PURE, COPLANAR = 0.85, 0.75, 0.8
"""Shares of points: of each plane on its side of a cut, of a piece on its plane, of a face on its neighbour's."""
OVERHANG = 0.25
"""A level that goes on outside the roof, with this share of its points, is a tree or a neighbour."""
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


def _cuts(roof: SampledRoof, number: int, second_plane: Array) -> list[shapely.Geometry]:
    """What parts a face between two planes. Nothing, if the second is a dormer, a chimney or a tree."""
    face, planes, own = roof.faces[number], np.array([roof.fits.planes[number], second_plane]), roof.labels == number
    lie, places = distances(planes[:, None], roof.points) < TOLERANCE_M, as_complex(roof.points[:, :2])
    first, second = places[own & lie[0] & ~lie[1]], places[own & lie[1] & ~lie[0]]
    if min(len(first), len(second)) < FEWEST_POINTS:
        return []
    if not (line := _fold(planes, first, second)):
        if not (line := _step(face, first, second)):
            return []
        beyond = own & (_along(places, line[0]) > line[1])
        overhangs = (lie[1] & (roof.labels < 0)).sum() > OVERHANG * len(second)
        if overhangs or min(lie[1][beyond].mean(), lie[0][own & ~beyond].mean()) < PURE:
            return []
    pieces = _pieces(np.array([face]), cuts := _cut(face, line))
    is_broad = (shapely.area(pieces) > SMALLEST_M2 / 2) & ~shapely.is_empty(shapely.buffer(pieces, -NARROWEST_M / 2))
    return list(cuts) if len(pieces) > 1 and is_broad.all() else []


def _split(roof: SampledRoof) -> Array:
    faces, labels, fits = roof.faces, roof.labels, roof.fits
    is_off = (labels >= 0) & (distances(fits.planes[labels], roof.points) > 2 * TOLERANCE_M)
    least = np.maximum(LEAST_SHARE, SMALLEST_M2 / shapely.area(faces)) * fits.sizes
    may_split = fits.is_sound & (np.bincount(labels[is_off], minlength=len(faces)) >= least)
    seconds = fit_planes(roof.points, np.where(is_off & may_split[labels], labels, -1), len(faces))
    numbers = np.flatnonzero(seconds.is_sound & (seconds.support >= least)).tolist()
    cuts = [cut for number in numbers for cut in _cuts(roof, number, seconds.planes[number])]
    return _pieces(faces, np.array(cuts)) if cuts else faces


def _merged(roof: SampledRoof) -> Array:
    """Each face joins the better supported neighbour on whose plane its points lie, if there is one."""
    faces, fits, ranks = roof.faces, roof.fits, roof.fits.support.argsort().argsort()
    plane, point = np.nonzero((distances(fits.planes[:, None], roof.points) < TOLERANCE_M) & (roof.labels >= 0))
    lying = np.bincount(roof.labels[point] * len(faces) + plane, minlength=len(faces) ** 2).reshape(len(faces), -1)
    needed = COPLANAR * np.maximum(np.where(fits.is_sound, fits.support, fits.sizes), FEWEST_POINTS / 2)
    scores = lying / needed[:, None] * (fits.is_sound & (ranks > ranks[:, None]))
    mine, theirs = np.nonzero(scores > 1)
    scores[mine, theirs] *= shapely.relate_pattern(faces[mine], faces[theirs], "****1****")
    if not (scores > 1).any():
        return faces
    alone = np.eye(len(faces))
    wholes, whole = connected_components(alone[(scores + alone).argmax(1)], directed=False)
    return polygons_in([shapely.union_all(faces[whole == each]) for each in range(wholes)])


def corrected(roof: SampledRoof) -> SampledRoof:
    """The roof itself if the heights agree with its faces, or else one whose faces tile the same outline."""
    given = roof
    for change in _split, _merged:
        for _ in range(ROUNDS):
            if len(faces := change(roof)) == len(roof.faces):
                break
            roof = replace(roof, faces=faces)
    # Merging leaves corners in the middle of straight edges.
    return roof if roof is given else replace(roof, faces=shapely.coverage_simplify(roof.faces, 0.01))
