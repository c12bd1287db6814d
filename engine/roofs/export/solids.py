"""Closes a roof's faces into a solid, with walls down to the ground and between faces at different heights.

Coordinates are whole millimetres, with y north and z above the ground, so that surfaces share their vertices exactly.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from ...arrays import Array
from ...frames import polygons_in, rings
from .corner_heights import GROUND, Corner, corner_heights, plane_residuals

Vertex = tuple[int, int, int]
PLANAR_MM = 4
"""A face whose corners are further from one plane is cut into triangles."""


class Surface(NamedTuple):
    kind: str
    """`roof`, `wall` or `ground`."""
    rings: list[list[Vertex]]
    """The outer ring, anticlockwise when seen from outside the solid, and the holes. None repeats its first vertex."""
    face: int | None = None
    """The face that a roof surface lies on, if any."""


def _corners(polygon: shapely.Polygon) -> list[list[Corner]]:
    return [[(x, y) for x, y in ring[:-1].astype(int).tolist()] for ring in rings(polygon)]


def _sides(ring: list[Vertex]) -> Iterator[tuple[Vertex, Vertex]]:
    return pairwise([*ring, ring[0]])


def _cells(outline: shapely.Polygon, faces: Array) -> tuple[Array, list[int | None]]:
    """The outline cut along the faces' sides, and each cell's face. Edited faces may overlap, or leave gaps."""
    lines = shapely.union_all(shapely.boundary([outline, *faces]), grid_size=1)
    cells = polygons_in(shapely.polygonize(shapely.get_parts(lines)))
    cells = cells[shapely.contains(outline, shapely.point_on_surface(cells))]
    covers = shapely.contains(faces, shapely.point_on_surface(cells)[:, None])
    return shapely.orient_polygons(cells), [int(row.argmax()) if row.any() else None for row in covers]


def _roof_surfaces(cell: shapely.Polygon, heights: dict[Corner, int], face: int | None) -> Iterator[Surface]:
    residuals = plane_residuals(np.array(list(heights))) @ list(heights.values())
    pieces = [cell] if abs(residuals).max() <= PLANAR_MM else polygons_in(shapely.constrained_delaunay_triangles(cell))
    for piece in shapely.orient_polygons(pieces):
        yield Surface("roof", [[(*corner, heights[corner]) for corner in ring] for ring in _corners(piece)], face)


def _by_corners(surfaces: list[Surface]) -> dict[tuple[Corner, Corner], tuple[Vertex, Vertex]]:
    """Each side of each ring, by its ends in plan. The surface across it has the side with the ends swapped."""
    return {(a[:2], b[:2]): (a, b) for surface in surfaces for ring in surface.rings for a, b in _sides(ring)}


def _split_where_heights_cross(surfaces: list[Surface]) -> None:
    """Where a face is above its neighbour at one end of a side and below it at the other, two walls meet in a point."""
    sides = _by_corners(surfaces)

    def crossing(start: Vertex, end: Vertex) -> list[Vertex]:
        (a, b), (far_b, far_a) = (sides[ends] for ends in sorted([(start[:2], end[:2]), (end[:2], start[:2])]))
        at_a, at_b = a[2] - far_a[2], b[2] - far_b[2]
        if at_a * at_b >= 0:
            return []
        x, y, z = (round(first + (last - first) * at_a / (at_a - at_b)) for first, last in zip(a, b, strict=True))
        return [] if (x, y) in (a[:2], b[:2]) else [(x, y, z)]

    for ring in (ring for surface in surfaces for ring in surface.rings):
        ring[:] = [vertex for a, b in _sides(ring) for vertex in (a, *crossing(a, b))]


def _walls(surfaces: list[Surface]) -> Iterator[Surface]:
    sides, levels = _by_corners(surfaces), defaultdict[Corner, set[int]](set)
    for vertex, _ in sides.values():
        levels[vertex[:2]].add(vertex[2])

    def column(start: Vertex, end: Vertex) -> list[Vertex]:
        """Stops at every height that a surface has at this corner, so that neighbouring walls share whole edges."""
        low, high = sorted([start[2], end[2]])
        return [(*start[:2], z) for z in sorted(levels[start[:2]], reverse=start > end) if low <= z <= high]

    for (first, second), (a, b) in sides.items():
        far_b, far_a = sides[second, first]
        if first < second and (a, b) != (far_a, far_b):
            yield Surface("wall", [column(far_b, b) + column(a, far_a)])


def closed_solid(
    outline: shapely.Polygon, faces: Array, planes: Array, creases: shapely.Geometry, eaves: float
) -> list[Surface]:
    """The surfaces of one building.

    Args:
        outline: valid, on the millimetre grid.
        faces: valid polygons. Only what is inside the outline counts.
        planes: (faces, 3) each face's height as `plane @ (x, y, 1)`. NaN if it is unknown.
        creases: the ridges, hips and valleys, along which faces meet without a step.
        eaves: the height of a flat top, which the solid gets if no plane is known.
    """
    cells, owners = _cells(outline, faces)
    floor = polygons_in(shapely.orient_polygons(shapely.union_all(cells), exterior_cw=True))
    cell_rings = dict(enumerate(map(_corners, cells))) | {GROUND: [ring for part in floor for ring in _corners(part)]}
    cell_planes = np.array([np.full(3, np.nan) if face is None else planes[face] for face in owners])
    if not np.isfinite(cell_planes).all(1).any():
        cell_planes[:] = 0, 0, eaves
    heights = corner_heights(cell_rings, cell_planes, creases)
    surfaces = [Surface("ground", [[(*corner, 0) for corner in ring] for ring in _corners(part)]) for part in floor]
    for cell in zip(cells, heights, owners, strict=True):
        surfaces += _roof_surfaces(*cell)
    _split_where_heights_cross(surfaces)
    return [*surfaces, *_walls(surfaces)]
