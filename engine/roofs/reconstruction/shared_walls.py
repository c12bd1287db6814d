"""Makes attached roofs share their walls exactly: the same corners, in both."""

from collections.abc import Sequence

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ...arrays import Array
from ...frames import as_complex
from ..types import Roof
from .assembly import assemble

WELD_M = 0.008
"""Overlap resolution leaves a few millimetres between two roofs that touch."""


def _corners_joined(outlines: Array) -> tuple[Array, Array]:
    """The outlines' distinct corners in sorted order, and for each the one of its close neighbours that stands in."""
    corners = np.unique(shapely.get_coordinates(outlines), axis=0)
    pairs = KDTree(corners).query_pairs(WELD_M, output_type="ndarray")
    _, group = connected_components(coo_array((np.ones(len(pairs)), pairs.T), (len(corners),) * 2), directed=False)
    return as_complex(corners), corners[np.unique(group, return_index=True)[1][group]]


def with_shared_walls(roofs: Sequence[Roof]) -> list[Roof]:
    """A roof that this would spoil, or make overlap another, stays as it is."""
    outlines, welded = np.array([roof.outline for roof in roofs], object), list(roofs)
    mine, theirs = shapely.STRtree(outlines).query(outlines, "dwithin", WELD_M)
    if not len(attached := np.unique(mine[mine != theirs])):
        return welded
    known, stand_ins = _corners_joined(outlines[attached])

    def joined(points: Array) -> Array:
        row = np.searchsorted(known, as_complex(points)).clip(max=len(known) - 1)
        return np.where((known[row] == as_complex(points))[:, None], stand_ins[row], points)

    rims = outlines.copy()
    rims[attached] = shapely.transform(outlines[attached], joined)
    for index in attached.tolist():
        roof, corners = roofs[index], shapely.get_coordinates(rims[theirs[(mine == index) & (theirs != index)]])
        faces = shapely.snap(shapely.transform(roof.faces, joined), shapely.multipoints(corners), WELD_M)
        if shapely.is_valid(faces).all() and shapely.coverage_is_valid(faces):
            (welded[index], *others) = assemble(faces, roof.candidate(), 1, roof.footprint)
            welded[index] = roof if others else welded[index]
    while True:
        outlines = np.array([roof.outline for roof in welded], object)
        clash = mine[(mine != theirs) & shapely.relate_pattern(outlines[mine], outlines[theirs], "T********")]
        if not (undone := [index for index in clash.tolist() if welded[index] is not roofs[index]]):
            return welded
        for index in undone:
            welded[index] = roofs[index]
