"""Intersection over union (IoU) between two sets of shapes."""

import numpy as np
import shapely

from .arrays import Array


def pairwise_iou(first: Array, second: Array) -> tuple[Array, Array, Array]:
    """For each pair of shapes that intersect: its index in `first`, its index in `second`, and its IoU."""
    mine, theirs = shapely.STRtree(second).query(first, "intersects")
    shared = shapely.area(shapely.intersection(first[mine], second[theirs]))
    return mine, theirs, shared / (shapely.area(first[mine]) + shapely.area(second[theirs]) - shared).clip(1e-30)


def best_iou(shapes: Array, others: Array) -> Array:
    """Each shape's highest IoU with any of the others."""
    mine, _, iou = pairwise_iou(shapes, others)
    np.maximum.at(best := np.zeros(len(shapes)), mine, iou)
    return best


def covered_share(shapes: Array, others: Array) -> Array:
    """The share of each shape that lies on the others, which must not overlap one another."""
    mine, theirs = shapely.STRtree(others).query(shapes, "intersects")
    shared = np.bincount(mine, shapely.area(shapely.intersection(shapes[mine], others[theirs])), len(shapes))
    return np.asarray(shared / shapely.area(shapes).clip(1e-30))
