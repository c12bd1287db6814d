"""Turns edge scores into a planar graph with no crossings and no loose ends.

A threshold would leave gaps wherever one edge of a face is faint. So every edge that fits is taken, strongest
first, which cuts the roof into too many cells. Then neighbouring cells are merged, weakest border first: a
faint edge survives if the rest of its border is strong, or if the roof mask needs it as outline.
"""

import cv2
import numpy as np
import shapely

from ...arrays import Array
from ...frames import as_complex, fixed_point, rings
from ..graph import Graph

KEEP = 0.3
OUTLINE_BONUS, THICK_PX = 0.6, 6.0
"""An outer border gains the whole bonus if the roof behind it is at least this thick."""
TOUCH_PX, SLIVER_COSINE = 1.0, np.cos(np.radians(9))
OUTSIDE = -1


def _clashes(graph: Graph) -> Array:
    """(m, m): which edges cannot both stand, since they cross, touch, or leave a corner almost the same way."""
    points = as_complex(graph.corners)
    first, last = graph.edges.T
    vector = points[last] - points[first]
    length = np.maximum(abs(vector), 1e-9)
    local = (points - points[first, None]) * (vector.conjugate() / length)[:, None]
    straddles = local.imag[:, first] * local.imag[:, last] < 0
    on_edge = (abs(local.imag) < TOUCH_PX) & (local.real > 0) & (local.real < length[:, None])
    on_edge[np.arange(len(first))[:, None], graph.edges] = False
    same = (first[:, None] == first) | (last[:, None] == last)
    opposed = (first[:, None] == last) | (last[:, None] == first)
    cosine = (vector[:, None] * vector.conjugate()).real / length[:, None] / length
    clash = on_edge[:, first] | on_edge[:, last] | (straddles & straddles.T & ~same & ~opposed)
    clash |= (same & (cosine > SLIVER_COSINE)) | (opposed & (cosine < -SLIVER_COSINE))
    return np.asarray(clash | clash.T)


def _fitting(candidates: Graph, scores: Array) -> Array:
    order = np.argsort(-scores, kind="stable")
    clashes = _clashes(Graph(candidates.corners, candidates.edges[order]))
    barred, chosen = np.zeros(len(order), bool), []
    for rank, edge in enumerate(order.tolist()):
        if not barred[rank]:
            chosen.append(edge)
            barred |= clashes[rank]
    return np.array(chosen, int)


def _cells(graph: Graph, mask: Array, stride: int) -> tuple[Array, Array]:
    """The (m, 2) cells on each edge's sides, and each cell's area of roof less its area of ground, in pixels."""
    cells = shapely.get_parts(shapely.polygonize(graph.lines()))
    start, end = as_complex(graph.corners)[graph.edges.T]
    beside = ((start + end)[:, None] / 2 + (end - start)[:, None] * [1e-5j, -1e-5j]).ravel()
    sides = np.full(len(beside), OUTSIDE)
    point, cell = shapely.STRtree(cells).query(shapely.points(beside.real, beside.imag), "within")
    sides[point] = cell
    labels = np.zeros(mask.shape, np.int32)
    for number in np.argsort(-shapely.area(cells)).tolist():
        cv2.fillPoly(labels, [fixed_point(ring / stride) for ring in rings(cells[number])], number + 1, shift=4)
    sums, counts = (np.bincount(labels.ravel(), w, len(cells) + 1)[1:] for w in (2 * mask.ravel() - 1, None))
    return sides.reshape(-1, 2), sums / counts.clip(1) * shapely.area(cells)


def choose_edges(candidates: Graph, scores: Array, mask: Array, stride: int) -> Array:
    """The indices of the candidate edges that make up the roof.

    Args:
        candidates: in crop pixels.
        scores: each edge's probability.
        mask: the probability of roof, on a grid of `stride` pixels.
    """
    chosen = _fitting(candidates, scores)
    graph = Graph(candidates.corners, candidates.edges[chosen])
    sides, roof = _cells(graph, mask, stride)
    length, span = shapely.length(graph.lines()), len(roof) + 1
    weight = length**0.5
    while len(live := np.flatnonzero(sides[:, 0] != sides[:, 1])):
        keys, border = np.unique((np.sort(sides[live]) + 1) @ (span, 1), return_inverse=True)
        low, high = keys // span - 1, keys % span - 1
        total, mass, extent = (np.bincount(border, w[live]) for w in (scores[chosen] * weight, weight, length))
        worth = total / mass + (low == OUTSIDE) * OUTLINE_BONUS * (roof[high] / extent / THICK_PX).clip(-0.3, 1)
        if worth[weakest := worth.argmin()] >= KEEP:
            break
        sides[sides == high[weakest]] = low[weakest]
        if low[weakest] != OUTSIDE:
            roof[low[weakest]] += roof[high[weakest]]
    return np.asarray(chosen[live])
