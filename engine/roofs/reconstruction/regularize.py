"""Snaps edges to a building's main directions. Corners move, never polygons, so faces keep sharing their edges."""

import numpy as np
import shapely
from affine import Affine
from shapely import Polygon

from ...arrays import Array
from ...frames import as_complex, as_points, move_shapes, polygons_in
from ..graph import Graph

VOTING_EDGES, VOTING_ANGLE = 500, np.radians(8)
SLOPE = np.tan(np.radians(6))
"""Every edge this close to a main direction is snapped to it."""
JOG = 0.9
"""An edge shorter than this share of its slack is a jog, and shrinks to a point."""


def main_direction(vectors: Array) -> float:
    """The direction, modulo a right angle and in radians, along which the most of some complex vectors run."""
    vectors = vectors[np.argsort(-abs(vectors), kind="stable")[:VOTING_EDGES]]
    length, angle = abs(vectors), np.angle(vectors)
    apart = (angle - angle[:, None] + np.pi / 4) % (np.pi / 2) - np.pi / 4
    support = (abs(apart) < VOTING_ANGLE) * length**2
    best = support.sum(1).argmax()
    return float(angle[best] + support[best] @ apart[best] / support[best].sum())


def _lined_up(places: list[float], edges: list[list[int]], weights: list[float], reaches: list[float]) -> list[float]:
    """Gives each edge's ends one coordinate, in the order given, unless a corner would move beyond the edge's reach."""
    lines, mass = [[corner] for corner in range(len(places))], [1e-9] * len(places)
    moved = list(places)
    for (a, b), weight, reach in zip(edges, weights, reaches, strict=True):
        if lines[a] is not lines[b]:
            line, total = lines[a] + lines[b], mass[a] + mass[b] + weight
            middle = (mass[a] * moved[a] + mass[b] * moved[b] + weight * (places[a] + places[b]) / 2) / total
            if max(abs(places[corner] - middle) for corner in line) <= reach:
                for corner in line:
                    lines[corner], mass[corner], moved[corner] = line, total, middle
    return moved


def square(graph: Graph, reach: float, slack: Array | float = 0.0) -> Graph:
    """Aligns the edges that run nearly along the main directions, where that moves no corner further than `reach`.

    An edge with `slack` is a doubtful one. It may move that much further, and turn by up to 45 degrees.
    """
    points = as_complex(graph.corners)
    if not (vectors := np.diff(points[graph.edges])[:, 0]).any():
        return graph
    turn = np.exp(1j * main_direction(vectors))
    corners, spans, slack = as_points(points / turn), abs(as_points(vectors / turn)), slack + np.zeros(len(vectors))
    for axis in (0, 1):
        off, run = spans[:, axis], spans[:, 1 - axis]
        # A short edge's direction is known less well than a long one's.
        aligned = (off < SLOPE * run) | ((off < reach) & (off < 0.4 * run)) | ((off < 2 * slack) & (off < run))
        order = np.flatnonzero(aligned | (abs(vectors) < JOG * slack))
        order = order[np.argsort((off / (run + reach))[order], kind="stable")]
        limits = reach + slack[order]
        corners[:, axis] = _lined_up(
            *(each.tolist() for each in (corners[:, axis], graph.edges[order], run[order], limits))
        )
    points, index = np.unique(as_complex(corners), return_inverse=True)
    edges = np.sort(index[graph.edges])
    edges = as_points(np.unique(as_complex(edges[edges[:, 0] != edges[:, 1]]))).astype(int)
    squared = Graph(as_points(points * turn), edges)
    if len(edges) > 3 and shapely.multilinestrings(Graph(as_points(points), edges).lines()).is_simple:
        return squared
    return square(graph, reach, slack / 2 * (slack > reach)) if slack.any() else graph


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
    squared = square(Graph.of_polygons(simple), tolerance / 3, tolerance).without_straight_corners()
    areas = polygons_in(shapely.build_area(shapely.multilinestrings(squared.lines())))
    return max(areas, key=lambda area: area.area, default=simple)
