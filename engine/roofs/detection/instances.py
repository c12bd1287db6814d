"""Tells attached buildings apart, in the segmenter's maps of building and border.

A watershed cuts the buildings into too many parts. Those that only a faint border divides are then joined again.
"""

from typing import Any

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ...arrays import Array

BUILDING, SURE, BORDER, SEED_PX = 0.55, 0.6, 0.25, 3
"""A part spreads from a seed, where the network is sure and sees no border, over all that may be building."""
FLOOD = np.repeat([0.45, 0.55, 0.65, 0.75, 0.85, 0.93, 1.1], 2)
"""The border's probability up to which each step of one pixel spreads."""
APART = 0.55
"""Two parts stay apart if the border between them is this likely on average, plus the four terms below."""
ANNEX, ANNEX_PX = 0.42, 160
"""The most that a small part adds, and the area at which it adds half of that."""
ENCLOSED = 0.1
"""For a border as long as the smaller part is wide."""
BOXIER = 1.0
"""Times the gain in boxiness, which is negative where two boxes would make an L."""
OPEN, SURROUNDINGS_PX = 0.7, 81
"""Times the open share of the surroundings, less a half. In a village, parts that touch are mostly one house."""
ROUNDS = 5
PAIRS: tuple[tuple[Any, Any], ...] = (np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])
"""Each pixel and the one above it; each and the one to its left."""


def _flooded(building: Array, border: Array) -> Array:
    """Each pixel's part, counted from 1. OpenCV's own watershed follows an image's gradient, not its height."""
    sure = ((building > SURE) & (border < BORDER)).astype(np.uint8)
    seeds = cv2.morphologyEx(sure, cv2.MORPH_OPEN, np.ones((SEED_PX, SEED_PX)))
    part = cv2.connectedComponents(seeds, connectivity=4, ltype=cv2.CV_16U)[1]
    height, cross = np.where(building > BUILDING, border, np.inf), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    for level in FLOOD.tolist():
        np.copyto(part, cv2.dilate(part, cross), where=(height < level) & (part == 0))
    return part.astype(int)


def _boxiness(moments: Array) -> Array:
    """1 for a rectangle, and less for a shape with recesses, from the sums of 1, x, y, xx, xy and yy over it."""
    _, x, y, xx, xy, yy = moments / moments[0]
    return np.asarray(moments[0] / (12 * np.sqrt((xx - x * x + 1 / 12) * (yy - y * y + 1 / 12) - (xy - x * y) ** 2)))


def _needed(moments: Array, lengths: Array) -> Array:
    """How likely each border must be to stand, from the (6, 2, borders) moments of the parts on its sides."""
    smaller = moments[0].min(0)
    gain = _boxiness(moments.sum(1)) - np.average(_boxiness(moments), 0, moments[0])
    enclosed = np.minimum(lengths / smaller**0.5, 2.75)
    return np.asarray(APART + ANNEX / (1 + (smaller / ANNEX_PX) ** 2) + ENCLOSED * enclosed + BOXIER * gain)


def _joined(part: Array, building: Array, border: Array) -> Array:
    """Each part's building. In a round a part joins only one larger one, or a shed would bridge two houses."""
    open_share = 1 - cv2.blur(building, (SURROUNDINGS_PX, SURROUNDINGS_PX))
    crest, count = cv2.dilate(border, np.ones((3, 3))) - OPEN * (open_share - 0.5), int(part.max()) + 1
    meet = [(part[a] != part[b]) & (part[a] > 0) & (part[b] > 0) for a, b in PAIRS]
    sides = np.hstack([[part[a][at], part[b][at]] for (a, b), at in zip(PAIRS, meet, strict=True)])
    strength = np.hstack([crest[a][at] for (a, _), at in zip(PAIRS, meet, strict=True)])
    y, x = np.nonzero(part)
    sums = [np.bincount(part[y, x], weights, count) for weights in (None, x, y, x * x, x * y, y * y)]
    whole = np.arange(count)
    for _ in range(ROUNDS):
        live = whole[sides[0]] != whole[sides[1]]
        keys, which, lengths = np.unique(
            (count, 1) @ np.sort(whole[sides[:, live]], 0), return_inverse=True, return_counts=True
        )
        pairs = np.array(divmod(keys, count))
        moments = np.array([np.bincount(whole, each, count) for each in sums])[:, pairs]
        lack = _needed(moments, lengths) - np.bincount(which, strength[live]) / lengths
        smaller, most = np.choose(moments[0].argmin(0), pairs), np.zeros(count)
        np.maximum.at(most, smaller, lack)
        if not (falls := lack == most[smaller]).any():
            break
        links = coo_array((np.ones(falls.sum()), pairs[:, falls]), (count, count))
        whole = connected_components(links, directed=False)[1][whole]
    return whole


def separate_instances(building: Array, border: Array) -> Array:
    """The mask of buildings, with a gap of one pixel between attached ones."""
    part = _flooded(building, border)
    owner, mask = _joined(part, building, border)[part], part > 0
    for here, before in PAIRS:
        mask[here] &= (owner[here] == owner[before]) | (part[before] == 0)
    return np.asarray(mask)
