"""Heights correct a roof's faces: one that holds two planes is split, and neighbours on one plane merge."""

from dataclasses import replace

import numpy as np
import shapely
from scipy.sparse.csgraph import connected_components

from ...arrays import Array
from ...frames import polygons_in
from .fitting import FEWEST_POINTS, TOLERANCE_M, distances
from .sampling import SampledRoof
from .splitting import split
from .tidying import tidied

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


def corrected(roof: SampledRoof) -> SampledRoof:
    """The roof itself if the heights agree with its faces, or else one whose faces tile the same outline."""
    given = roof
    for _ in range(ROUNDS):
        if len(faces := split(roof, again=roof is not given)) == len(roof.faces):
            break
        roof = replace(roof, faces=faces)
    while len(faces := _merged(roof)) < len(roof.faces):
        roof = replace(roof, faces=faces)
    return roof if roof is given else replace(roof, faces=tidied(roof.faces, given.faces))
