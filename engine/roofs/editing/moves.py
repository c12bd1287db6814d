"""Corrections that move corners. A wall that two buildings share moves for both."""

from collections.abc import Callable

import numpy as np
import shapely
from scipy.cluster.hierarchy import DisjointSet

from ...arrays import Array
from ...errors import InputError
from ...frames import as_complex, as_points
from ..graph import Graph
from .draft import Building, Draft
from .faces import outline_of, tiled, valid, without_spikes
from .neighbours import SMALLEST_M2, keep_clear, resolve_overlaps

WALL_M = 0.05
"""Walls this close are one wall."""
STRAIGHT_DEGREES, SQUARE_DEGREES, SQUARE_INNER_DEGREES = 8, 20, 8


def displacement(ends: Array, targets: Array) -> Callable[[Array], Array]:
    """Moves the points on (n, 2) complex edges along with them, as their ends go to `targets`."""

    def move(points: Array) -> Array:
        at, spans = as_complex(points)[:, None], ends[:, 1] - ends[:, 0]
        to_end, shares = abs(at - ends.ravel()), ((at - ends[:, 0]) / spans).real.clip(0, 1)
        to_edge = abs(ends[:, 0] + shares * spans - at)
        edge, steps = to_edge.argmin(1), targets - ends
        share = shares[np.arange(len(at)), edge]
        along = at[:, 0] + (steps[edge, 0] * (1 - share) + steps[edge, 1] * share) * (to_edge.min(1) < WALL_M)
        is_end = (to_end.min(1) < WALL_M) & (steps.ravel()[to_end.argmin(1)] != 0)
        return as_points(np.where(is_end, targets.ravel()[to_end.argmin(1)], along))

    return move


def _moved(faces: Array, move: Callable[[Array], Array]) -> Array | None:
    """None if their outline would cross itself."""
    outlines = valid([without_spikes(each) for each in valid(shapely.transform(outline_of(faces), move))])
    is_whole = len(outlines) == 1 and outlines[0].area >= SMALLEST_M2
    return tiled(valid(shapely.transform(faces, move)), outlines[0]) if is_whole else None


def move_corners(draft: Draft, building: Building, graph: Graph, targets: Array, alone: bool = False) -> None:
    """Takes the corners of a building's graph to complex `targets`."""
    corners = as_complex(graph.corners)
    if not (is_moved := targets != corners).any():
        return
    move = displacement(corners[graph.edges], targets[graph.edges])
    lines = shapely.multilinestrings(graph.lines()[is_moved[graph.edges].any(1)])
    if (faces := _moved(building.faces, move)) is None:
        raise InputError("That would make the roof cross itself, or leave nothing of it.")
    moved = [building]
    for other in [] if alone else draft.near(lines, WALL_M):
        # Its wall may run past a corner, and needs one of its own there.
        own = valid(shapely.snap(other.faces, shapely.multipoints(graph.corners[is_moved]), WALL_M))
        points = shapely.get_coordinates(own)
        if other is not building and (move(points) != points).any() and (new := _moved(own, move)) is not None:
            other.reshape(new)
            moved.append(other)
    building.correct(faces)
    draft.move_parts(("edges", "corners"), [row for each in moved for row in each.parents], move)
    for other in moved[1:]:
        keep_clear(draft, other, but=building)
    resolve_overlaps(draft, building)


def nearest_edge(graph: Graph, point: shapely.Geometry) -> int:
    distances = shapely.distance(graph.lines(), point)
    if distances.min() > WALL_M:
        raise InputError("That roof has changed meanwhile. Try again.")
    return int(distances.argmin())


def _straight_run(graph: Graph, edge: int) -> list[int]:
    """The corners of an edge, and of those that continue it in a straight line."""
    corners, neighbours, run = as_complex(graph.corners), graph.neighbours(), graph.edges[edge].tolist()
    direction = corners[run[1]] - corners[run[0]]
    for corner in run:
        for other in neighbours[corner] - set(run):
            turn = np.angle(((corners[other] - corners[corner]) / direction) ** 2, deg=True) / 2
            run += [other] * bool(abs(turn) < STRAIGHT_DEGREES)
    return list(run)


def drag(draft: Draft, line: shapely.Geometry, building_id: int, is_corner: bool, alone: bool = False) -> None:
    """Moves the corner at a line's start to its end, or else the wall there, at right angles to itself."""
    building, (start, end) = draft.numbered(building_id), as_complex(shapely.get_coordinates(line))
    graph = Graph.of_polygons(building.faces)
    edge, targets = nearest_edge(graph, shapely.get_point(line, 0)), as_complex(graph.corners)
    if is_corner:
        onto = targets[abs(targets - end).argmin()]
        targets[abs(targets - start).argmin()] = onto if abs(onto - end) < WALL_M / 10 else end
    else:
        (span,) = np.diff(targets[graph.edges[edge]])
        targets[_straight_run(graph, edge)] += 1j * span * ((end - start) / span).imag
    move_corners(draft, building, graph, targets, alone)


def square(draft: Draft, point: shapely.Geometry) -> None:
    """Turns the edges that run roughly along the roof's two main axes exactly onto them."""
    building = draft.at(point)
    graph = Graph.of_polygons(building.faces)
    corners = as_complex(graph.corners)
    spans = np.diff(corners[graph.edges])[:, 0]
    is_outer = shapely.dwithin(building.outline.boundary, shapely.centroid(graph.lines()), WALL_M)
    turn = np.exp(1j * np.angle((spans**4 / abs(spans) ** 2)[is_outer].sum()) / 4)
    points, limits = as_points(corners / turn), np.where(is_outer, SQUARE_DEGREES, SQUARE_INNER_DEGREES)
    for axis in 0, 1:
        is_aligned = abs(as_points(spans / turn)[:, axis]) < abs(spans) * np.sin(np.radians(limits))
        lines = DisjointSet(range(len(corners)))
        for ends in graph.edges[is_aligned].tolist():
            lines.merge(*ends)
        for line in map(list, lines.subsets()):
            points[line, axis] = points[line, axis].mean()
    if abs(as_complex(points) * turn - corners).max() < WALL_M / 10:
        raise InputError("That roof is as square as it gets.")
    move_corners(draft, building, graph, as_complex(points) * turn)
