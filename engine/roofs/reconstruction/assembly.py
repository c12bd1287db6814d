"""A finished roof: faces that tile one polygon exactly, and the edges and corners that they share."""

from typing import NamedTuple

import numpy as np
import shapely

from ...arrays import Array
from ...frames import polygons_in
from ..graph import Graph
from ..types import Roof, RoofCandidate
from .faces import merge_small
from .setback import without_spikes

GRID_M = 0.001
"""Corners are rounded to this, so that no face is too thin to stay valid in the map's coordinates."""
SLIVER_M, SLIVER_M2 = 0.3, 2.0


class Room(NamedTuple):
    """The ground round a roof."""

    imagery: shapely.Geometry
    free: shapely.Geometry
    """The part of the imagery that other roofs leave."""


def tiled(faces: Array, room: Room | None) -> Array:
    """The faces cut to the room that they have, if that is limited: without slivers, and meeting corner to corner."""
    whole = shapely.covers(room.free, faces) if room else np.ones(len(faces), bool)
    if whole.all():
        rounded = shapely.transform(faces, lambda points: np.round(points / GRID_M) * GRID_M)
        if shapely.is_valid(rounded).all() and shapely.coverage_is_valid(rounded):
            return np.asarray(rounded)
    pieces = list(faces[whole])
    if room and not whole.all():
        cut = polygons_in(shapely.intersection(faces[~whole], room.free))
        inner = shapely.union_all(shapely.boundary(faces)).difference(shapely.union_all(faces).boundary)
        fixed = shapely.GeometryCollection([inner, room.imagery.boundary])
        pieces += [without_spikes(each, fixed) for each in cut[~shapely.is_empty(shapely.buffer(cut, -SLIVER_M / 2))]]
    cells = polygons_in(shapely.polygonize([shapely.union_all(shapely.boundary(pieces), grid_size=GRID_M)]))
    inside = shapely.STRtree(pieces).query(shapely.point_on_surface(cells), "within")[0]
    tiles, larger = cells[np.unique(inside)], faces[shapely.area(faces) >= SLIVER_M2]
    was_larger = shapely.contains(larger[:, None], shapely.point_on_surface(tiles)).any(0)
    return merge_small(tiles, was_larger & (shapely.area(tiles) < SLIVER_M2))


def assemble(tiles: Array, candidate: RoofCandidate, presence: float, footprint: int | None) -> list[Roof]:
    """The connected roofs that some tiles of a candidate make, largest first.

    `presence` is the confidence that the building exists at all.
    """
    outlines, inside = polygons_in(shapely.union_all(tiles)), shapely.point_on_surface(tiles)
    confidence, source = candidate.confidence * presence, "graph" if len(candidate.lines) else "fallback"
    slopes = np.full((len(tiles), 3), np.nan)
    if candidate.slopes is not None and len(tiles):
        slopes = candidate.slopes[shapely.distance(inside[:, None], candidate.faces).argmin(1)]
    roofs = []
    for outline in outlines[np.argsort(-shapely.area(outlines), kind="stable")]:
        own = shapely.contains(outline, inside) if len(outlines) > 1 else slice(None)
        graph = Graph.of_polygons(tiles[own])
        middles = shapely.points(graph.corners[graph.edges].mean(1))
        scores = np.full(len(middles), confidence)
        if source == "graph":
            scores = candidate.line_scores[shapely.STRtree(candidate.lines).nearest(middles)]
        on_outline = shapely.dwithin(outline.boundary, middles, GRID_M / 1000)
        roofs.append(Roof(outline, tiles[own], graph, on_outline, scores, confidence, source, footprint, slopes[own]))
    return roofs
