"""Corrections to the lines within one roof."""

import numpy as np
import shapely

from ...arrays import Array
from ...errors import InputError
from ...frames import as_complex, polygons_in
from ..graph import Graph
from .draft import Building, Draft
from .faces import SNAP_M, cells, outline_of, tiled, vertices, without_straight_corners
from .moves import STRAIGHT_DEGREES, WALL_M, move_corners, nearest_edge

JOG_M = 2.0
"""An outline's edge up to this long can be deleted: its ends become one corner."""


def add_line(draft: Draft, path: shapely.Geometry, building_id: int) -> None:
    building = draft.numbered(building_id)
    faces = cells(building.outline, [*shapely.boundary(building.faces), path])
    if len(faces) <= len(building.faces):
        raise InputError("That line parts no face. Draw it across one, from edge to edge.")
    building.correct(faces)


def _join(draft: Draft, building: Building, are_joined: Array) -> None:
    """Corners that are left in the middle of a straight edge go, unless a neighbour has them too."""
    one, other = building.faces[are_joined]
    if not (border := one.intersection(other)).length:
        raise InputError("Those two faces share no edge.")
    faces = np.array([*building.faces[~are_joined], one.union(other)], object)
    neighbours = [face for each in draft.near(border, WALL_M) if each is not building for face in each.faces]
    loose = np.setdiff1d(vertices(border), vertices(neighbours))
    building.correct(without_straight_corners(faces, loose, STRAIGHT_DEGREES))


def merge_faces(draft: Draft, points: shapely.Geometry) -> None:
    building, other = map(draft.at, points.geoms)
    if other is not building:
        raise InputError("Those faces are on two buildings. Merge the buildings first.")
    rows = {int(shapely.distance(building.faces, point).argmin()) for point in points.geoms}
    if len(rows) < 2:
        raise InputError("Click two different faces.")
    _join(draft, building, np.isin(np.arange(len(building.faces)), list(rows)))


def delete_edge(draft: Draft, point: shapely.Geometry, building_id: int) -> None:
    """An inner edge's faces merge. A short edge of the outline closes up, and a longer one takes a small face along."""
    building = draft.numbered(building_id)
    graph = Graph.of_polygons(building.faces)
    edge = nearest_edge(graph, point)
    line, targets = graph.lines()[edge], as_complex(graph.corners)
    is_beside = shapely.dwithin(building.faces, line.centroid, SNAP_M / 10)
    if is_beside.sum() == 2:
        _join(draft, building, is_beside)
    elif line.length <= min(JOG_M, building.outline.length / 12):
        targets[graph.edges[edge]] = targets[graph.edges[edge]].mean()
        move_corners(draft, building, graph, targets)
    else:
        area, rest = shapely.area(building.faces[is_beside]).sum(), building.faces[~is_beside]
        if area > building.outline.area / 5 or len(polygons_in(outline_of(rest))) != 1:
            raise InputError(
                f"Without that edge the roof would lose a face of {area:,.0f} m². "
                "To reshape the outline, drag its corners or walls. To remove a part, split it off and reject it."
            )
        building.correct(tiled(rest, outline_of(rest)))
        draft.remarks.append(f"That removed a face of {area:,.1f} m².")
