"""Turns edge scores into a planar graph with no crossings and no loose ends.

A threshold would leave gaps wherever one edge of a face is faint. So every edge that fits is taken, strongest
first, and then whole chains between junctions are removed, weakest first: a faint edge survives if it
closes a strong chain.
"""

import heapq

import numpy as np

from ..arrays import Array
from .graph import Graph

FAINTEST, KEEP = 0.02, 0.45
TOUCH_PX, SLIVER_COSINE = 1.0, np.cos(np.radians(9))


def _clashes(graph: Graph) -> Array:
    """(m, m): which edges cannot both stand, since they cross, touch, or leave a corner almost the same way."""
    points = graph.corners @ (1, 1j)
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


def _without_weak_chains(edges: list[list[int]], chosen: list[int], worth: list[float]) -> list[int]:
    at: dict[int, set[int]] = {}
    for edge in chosen:
        for corner in edges[edge]:
            at.setdefault(corner, set()).add(edge)

    def chain(seed: int) -> tuple[float, list[int]]:
        """The edges that run on from one through corners of two edges, and their mean worth: -1 if an end is loose."""
        members, loose = [seed], False
        for corner in edges[seed]:
            edge = seed
            while len(at[corner]) == 2:
                (edge,) = at[corner] - {edge}
                if edge in members:
                    break
                members.append(edge)
                corner = sum(edges[edge]) - corner
            loose |= len(at[corner]) == 1
        return -1 if loose else sum(worth[edge] for edge in members) / len(members), members

    standing = set(chosen)
    queue = sorted((chain(edge)[0], edge) for edge in chosen)
    while queue and queue[0][0] < KEEP:
        queued, seed = heapq.heappop(queue)
        if seed not in standing:
            continue
        mean, members = chain(seed)
        if mean > queued + 1e-9:
            heapq.heappush(queue, (mean, seed))
            continue
        standing -= set(members)
        corners = {corner for edge in members for corner in edges[edge]}
        for corner in corners:
            at[corner] -= set(members)
        for edge in {edge for corner in corners if len(at[corner]) <= 2 for edge in at[corner]}:
            heapq.heappush(queue, (chain(edge)[0], edge))
    return sorted(standing)


def choose_edges(candidates: Graph, scores: Array, worth: Array) -> Array:
    """The indices of the candidate edges that make up the roof.

    Args:
        candidates: in crop pixels.
        scores: each edge's probability, which settles clashes.
        worth: the same with any bonus, which settles whether a chain stays.
    """
    order = np.argsort(-scores, kind="stable")
    order = order[worth[order] > FAINTEST]
    clashes = _clashes(Graph(candidates.corners, candidates.edges[order]))
    barred, chosen = np.zeros(len(order), bool), []
    for rank, edge in enumerate(order.tolist()):
        if not barred[rank]:
            chosen.append(edge)
            barred |= clashes[rank]
    return np.array(_without_weak_chains(candidates.edges.tolist(), chosen, worth.tolist()), int)
