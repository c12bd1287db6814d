"""Heights correct a roof's faces: one that holds two planes is split, and neighbours on one plane merge."""

from dataclasses import replace

import numpy as np
import shapely
from scipy.sparse.csgraph import connected_components

from ...arrays import Array
from ...frames import as_complex, as_points, polygons_in
from .fitting import FEWEST_POINTS, TOLERANCE_M, distances
from .sampling import SampledRoof
from .splitting import HAIR_M, SNAP_M, split

ROUNDS = 4
COPLANAR = 0.8
"""The share of a face's points that must lie on its neighbour's plane."""


def _merged(roof: SampledRoof) -> Array:
    """Each face joins the better supported neighbour on whose plane its points lie, if there is one."""
    faces, fits, ranks = roof.faces, roof.fits, roof.fits.support.argsort().argsort()
    lying = roof.tally(distances(fits.planes[:, None], roof.points) < TOLERANCE_M)
    needed = COPLANAR * np.maximum(np.where(fits.is_sound, fits.support, fits.sizes), FEWEST_POINTS / 2)
    scores = lying / needed[:, None] * (fits.is_sound & (ranks > ranks[:, None]))
    mine, theirs = np.nonzero(scores > 1)
    scores[mine, theirs] *= shapely.relate_pattern(faces[mine], faces[theirs], "****1****")
    if not (scores > 1).any():
        return faces
    alone = np.eye(len(faces))
    wholes, whole = connected_components(alone[(scores + alone).argmax(1)], directed=False)
    return polygons_in([shapely.union_all(faces[whole == each]) for each in range(wholes)])


def _tidied(faces: Array, given: Array) -> Array:
    """Without the corners that cuts and merges leave in the middle of edges, or right beside other corners."""
    corners = np.unique(as_complex(shapely.get_coordinates(faces)))
    is_fixed = np.isin(corners, as_complex(shapely.get_coordinates(given)))
    is_fixed |= shapely.dwithin(shapely.union_all(given).boundary, shapely.points(as_points(corners)), HAIR_M)
    ranks, rows = np.arange(len(corners)) + is_fixed * len(corners), np.arange(len(corners))
    targets = corners[np.where(is_fixed, rows, ((abs(corners[:, None] - corners) < SNAP_M) * (ranks + 1)).argmax(1))]
    welded = shapely.transform(faces, lambda points: as_points(targets[np.searchsorted(corners, as_complex(points))]))
    if shapely.is_valid(welded).all() and shapely.coverage_is_valid(welded := shapely.remove_repeated_points(welded)):
        straightened = shapely.coverage_simplify(welded, SNAP_M, simplify_boundary=False)
        faces = straightened if (shapely.area(straightened) > shapely.area(faces) / 2).all() else faces
    return np.asarray(shapely.coverage_simplify(faces, 0.01))


def corrected(roof: SampledRoof) -> SampledRoof:
    """The roof itself if the heights agree with its faces, or else one whose faces tile the same outline."""
    given = roof
    for _ in range(ROUNDS):
        if len(faces := split(roof, again=roof is not given)) == len(roof.faces):
            break
        roof = replace(roof, faces=faces)
    while len(faces := _merged(roof)) < len(roof.faces):
        roof = replace(roof, faces=faces)
    return roof if roof is given else replace(roof, faces=_tidied(roof.faces, given.faces))
