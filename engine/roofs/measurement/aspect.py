"""Which way each face falls, from the roof's plan and from what the network saw.

A face falls at right angles to its eave, away from its inner edges, and as the mirror image of the face across a
ridge, hip or valley. Each of these facts, and the network, votes for directions. The winner is snapped to the eave.
"""

import numpy as np

from ...arrays import Array
from .plan import Plan, dot

BINS = 72
DIRECTIONS = np.exp(2j * np.pi * np.arange(BINS) / BINS)
_TURN = np.angle(DIRECTIONS[None] / DIRECTIONS[:, None], deg=True)


def _peak(degrees: float, width: float = 12) -> Array:
    return np.asarray(np.exp(-0.5 * ((abs(_TURN) - degrees) / width) ** 2))


OUTLINE_VOTES = _peak(0) + 0.3 * _peak(90) + 0.7 * np.cos(np.radians(_TURN))
INNER_VOTES = 0.6 * _peak(180) - 0.7 * np.cos(np.radians(_TURN))
MIRROR_VOTES = 0.6 * _peak(0, 20)
"""From a side's outward normal, or a neighbour's mirrored direction, to the score of each direction."""
ROUNDS, NETWORK_WEIGHT = 2, 1.5
SNAP = np.cos(np.radians(20))
LEAST_CERTAINTY = 0.3
"""Below this, the network alone does not give a face an aspect."""


def _snapped(downhill: Array, face: Array, normals: Array, weights: Array) -> Array:
    """Turns each direction to the mean of the nearby normals, in which long sides count far more."""
    total = downhill * 1e-9
    np.add.at(total, face, normals * weights * (dot(normals, downhill[face]) > SNAP))
    return np.asarray(np.exp(1j * np.angle(total)))


def infer_downhill(plan: Plan, given: Array, slopes: Array) -> Array:
    """Each face's unit vector downhill: 0 if it is flat, NaN if that is unknown.

    Args:
        given: the same, for the faces that are settled already.
        slopes: (faces, 3) evidence as in `Roof.slopes`, but east and north. NaN where there is none.
    """
    count, sides = len(given), plan.graph.sides
    edge, side = np.nonzero((sides >= 0) & (abs(plan.vectors) > 0)[:, None])
    face, other, normals = sides[edge, side], sides[edge, 1 - side], plan.outward[edge, side]
    lengths, inner = abs(plan.vectors[edge]), other >= 0
    shares = lengths / np.bincount(face, lengths, count)[face]

    def votes(directions: Array, weights: Array, table: Array) -> Array:
        bins = np.round(np.angle(directions) / (2 * np.pi) * BINS).astype(int) % BINS
        return np.asarray(np.bincount(face * BINS + bins, weights, count * BINS).reshape(count, BINS) @ table)

    seen, flatness = np.nan_to_num(slopes[:, 0] + 1j * slopes[:, 1]), np.nan_to_num(slopes[:, 2])
    is_free = np.isnan(given)
    is_flat = np.where(is_free, flatness > 0.5, given == 0)
    joins = inner & ~is_flat[other]
    own = votes(normals, shares * ~joins, OUTLINE_VOTES) + votes(normals, shares * joins, INNER_VOTES)
    own += NETWORK_WEIGHT * dot(seen[:, None], DIRECTIONS)
    scores = own
    for _ in range(ROUNDS):
        downhill = np.where(is_free, DIRECTIONS[scores.argmax(1)], given)
        scores = own + votes(-downhill[other].conj() * normals**2, shares * joins, MIRROR_VOTES)
    downhill = DIRECTIONS[scores.argmax(1)]
    # Ridges are at right angles to the fall and rakes along it, so those serve a face that has no eave.
    quarters = np.round(np.angle(downhill[face] / normals) / (np.pi / 2))
    weights = lengths**2 * np.where(joins, 0.01 * (quarters % 2 == 0), np.where(quarters == 0, 1, 0.01))
    downhill = _snapped(downhill, face, normals * 1j**quarters, weights)
    is_known = (np.bincount(face, joins, count) > 0) | (abs(seen) >= LEAST_CERTAINTY)
    return np.where(is_free, np.where(is_flat, 0, np.where(is_known, downhill, np.nan)), given)
