"""Squares near-right angles. Corners move, never polygons, so faces that share an edge keep sharing it."""

import numpy as np
import shapely
from affine import Affine
from scipy.cluster.hierarchy import DisjointSet
from shapely import Polygon

from ...arrays import Array
from ...frames import as_complex, move_points, move_shapes, polygons_in
from ..graph import Graph

VOTING_EDGES = 500


def _main_direction(vectors: Array, tolerance: float) -> float:
    """The direction, modulo a right angle and in radians, along which the most edge length runs."""
    vectors = vectors[np.argsort(-abs(vectors), kind="stable")[:VOTING_EDGES]]
    length, angle = abs(vectors), np.angle(vectors)
    apart = (angle - angle[:, None] + np.pi / 4) % (np.pi / 2) - np.pi / 4
    support = (abs(apart) < tolerance) * length**2
    best = support.sum(1).argmax()
    return float(angle[best] + support[best] @ apart[best] / support[best].sum())


def square(graph: Graph, reach: float, degrees: float = 6) -> Graph:
    """Aligns the edges that run within `degrees` of the main axes, where that moves no corner further than `reach`."""
    vectors = np.diff(graph.corners[graph.edges], axis=1)[:, 0]
    if not vectors.any():
        return graph
    turn = Affine.rotation(-np.degrees(_main_direction(as_complex(vectors), np.radians(degrees))))
    corners, spans = move_points(turn, graph.corners), abs(move_points(turn, vectors))
    for axis in (0, 1):
        off, run = spans[:, axis], spans[:, 1 - axis]
        # A short edge's direction is known less well than a long one's.
        aligned = (off < np.tan(np.radians(degrees)) * run) | ((off < 0.7 * reach) & (off < 0.4 * run))
        lines = DisjointSet(graph.edges[aligned].ravel().tolist())
        for a, b in graph.edges[aligned][np.argsort(off[aligned])].tolist():
            places = corners[list(lines.subset(a) | lines.subset(b)), axis]
            if abs(places - places.mean()).max() <= reach / 2**0.5:
                lines.merge(a, b)
        for line in map(list, lines.subsets()):
            corners[line, axis] = corners[line, axis].mean()
    squared = Graph(move_points(~turn, corners), graph.edges)
    return squared if shapely.multilinestrings(squared.lines()).is_simple else graph


def regular_outline(blob: Polygon, tolerance: float) -> Polygon:
    """A traced mask as a polygon with few corners and square walls; a rectangle if it nearly is one."""
    box = blob.minimum_rotated_rectangle
    if blob.area > 0.8 * box.area and not blob.interiors:
        centre = box.centroid
        shrink = Affine.scale((blob.area / box.area) ** 0.5)
        return move_shapes(
            Affine.translation(centre.x, centre.y) @ shrink @ Affine.translation(-centre.x, -centre.y), box
        )
    simple = blob.simplify(tolerance)
    squared = square(Graph.of_polygons(simple), tolerance, degrees=15).without_straight_corners()
    areas = polygons_in(shapely.build_area(shapely.multilinestrings(squared.lines())))
    return max(areas, key=lambda area: area.area, default=simple)
