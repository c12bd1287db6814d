"""A finished roof: faces that tile one polygon exactly, and the edges and corners that they share."""

from typing import NamedTuple

import numpy as np
import shapely

from ...arrays import Array
from ...frames import polygons_in
from ..graph import Graph
from ..types import Roof, RoofCandidate
from .setback import stepped_back, without_spikes

GRID_M = 0.001
"""Corners are rounded to this, so that no face is too thin to stay valid in the map's coordinates."""
SLIVER_M = 0.3


class Room(NamedTuple):
    """The ground round a roof."""

    imagery: shapely.Geometry
    taken: shapely.Geometry
    """By other roofs."""
    free: shapely.Geometry


def _tiles(faces: Array, room: Room) -> Array:
    """The faces cut to the room that they have, without slivers, and meeting corner to corner."""
    faces = stepped_back(faces, room.taken)
    pieces = list(faces[whole := shapely.covers(room.free, faces)])
    if not whole.all():
        cut = polygons_in(shapely.intersection(faces[~whole], room.free))
        inner = shapely.union_all(shapely.boundary(faces)).difference(shapely.union_all(faces).boundary)
        fixed = shapely.GeometryCollection([inner, room.imagery.boundary])
        pieces += [without_spikes(each, fixed) for each in cut[~shapely.is_empty(shapely.buffer(cut, -SLIVER_M / 2))]]
    cells = polygons_in(shapely.polygonize([shapely.union_all(shapely.boundary(pieces), grid_size=GRID_M)]))
    inside = shapely.STRtree(pieces).query(shapely.point_on_surface(cells), "within")[0]
    return np.asarray(cells[np.unique(inside)])


def finish(candidate: RoofCandidate, room: Room, sureness: float, footprint: int | None) -> list[Roof]:
    """The connected roofs that are left of a sketch within `room`, largest first.

    `sureness` is the confidence that the building exists at all.
    """
    tiles = _tiles(candidate.faces, room)
    roofs = []
    for outline in sorted(polygons_in(shapely.union_all(tiles)), key=shapely.area, reverse=True):
        faces = tiles[shapely.contains(outline, shapely.point_on_surface(tiles))]
        graph = Graph.of_polygons(faces)
        middles = shapely.points(graph.corners[graph.edges].mean(1))
        confidence, read = candidate.confidence * sureness, len(candidate.lines) > 0
        scores = (
            candidate.line_scores[shapely.STRtree(candidate.lines).nearest(middles)]
            if read
            else np.full(len(middles), confidence)
        )
        on_outline = shapely.dwithin(outline.boundary, middles, GRID_M / 1000)
        roofs.append(
            Roof(
                outline,
                faces,
                graph,
                on_outline,
                scores,
                confidence,
                "graph" if read else "fallback",
                footprint,
                np.full((len(faces), 3), np.nan),
            )
        )
    return roofs
