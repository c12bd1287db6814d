"""Each face as a plane above the ground."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse
import scipy.sparse.linalg
from pyproj import CRS

from ...arrays import Array
from .columns import Layers, numbers, source_of, words
from .plan import Plan, dot, downhill_of

JOINED, AT_EAVE, ACROSS_STEP, MEASURED, ANY = 1.0, 1e-2, 1e-4, 1e6, 1e-8
"""The weights, for a metre of edge, of what ties a face's height down."""


@dataclass(frozen=True)
class Planes:
    centres: Array
    """(faces, 2) on the map."""
    gradients: Array
    """(faces, 2) the metres of rise for a unit of the map's x and y."""
    levels: Array
    """The heights at the centres."""

    @classmethod
    def of(cls, plan: Plan, falls: Array, levels: Array) -> "Planes":
        return cls(plan.centres, -dot(falls[:, None], plan.axes[plan.graph.roof_of_face]), levels)

    @property
    def known(self) -> Array:
        return np.asarray(np.isfinite(self.gradients).all(1) & np.isfinite(self.levels))

    def heights(self, faces: Array, points: Array) -> Array:
        """Metres above the ground at map points, each on the plane of one face. NaN where that is unknown."""
        return np.asarray(self.levels[faces] + ((points - self.centres[faces]) * self.gradients[faces]).sum(-1))

    def beside(self, plan: Plan) -> Array:
        """(edges, 2) the heights of the left and the right face at each edge's middle."""
        heights = np.full(plan.graph.sides.shape, np.nan)
        edge, side = np.nonzero(plan.graph.sides >= 0)
        heights[edge, side] = self.heights(plan.graph.sides[edge, side], plan.middles[edge])
        return heights


def stored_downhill(layers: Layers) -> Array:
    """Each face's unit vector downhill: 0 if it is flat, NaN if that is unknown."""
    aspect, source = numbers(layers["faces"], "aspect"), source_of(layers["faces"], "aspect")
    is_flat = np.isnan(aspect) & (source.astype(bool) | (numbers(layers["faces"], "pitch") == 0))
    return np.where(is_flat, 0, downhill_of(aspect))


def falls_of(downhill: Array, pitch: Array) -> Array:
    """The vectors downhill, as long as the drop in a metre."""
    return np.where(downhill == 0, 0, downhill * np.tan(np.radians(pitch)))


def tied(plan: Plan, planes: Planes, roles: Array, eaves: Array) -> Planes:
    """Gives heights to the faces that lack one, by least squares: faces meet along their edges, at the roof's eaves.

    `eaves` has each roof's eave height or NaN. Where no face of a roof has a height, that is its lowest eave's.
    """
    graph, count, is_measured = plan.graph, len(planes.levels), planes.known
    is_wanted = np.isfinite(planes.gradients).all(1) & np.isfinite(eaves[graph.roof_of_face]) & ~is_measured
    if not is_wanted.any():
        return planes
    rises = replace(planes, levels=np.where(is_wanted | is_measured, 0, np.nan)).beside(plan)
    lengths, is_eave = abs(plan.vectors), (roles == "eave")[:, None] & np.isfinite(rises)
    (joint,), (eave, side) = np.nonzero(np.isfinite(rises).all(1)), is_eave.nonzero()
    one, at_eave = scipy.sparse.identity(count, format="csr"), graph.sides[eave, side]
    equations = [
        (
            one[graph.sides[joint, 0]] - one[graph.sides[joint, 1]],
            rises[joint, 1] - rises[joint, 0],
            lengths[joint] * np.where(roles[joint] == "step", ACROSS_STEP, JOINED),
        ),
        (one[at_eave], eaves[graph.roof_of_edge[eave]] - rises[eave, side], lengths[eave] * AT_EAVE),
        (one, np.where(is_measured, planes.levels, eaves[graph.roof_of_face]), np.where(is_measured, MEASURED, ANY)),
    ]
    rows, targets, weights = zip(*equations, strict=True)
    matrix = scipy.sparse.vstack(rows)
    weighted = matrix.T @ scipy.sparse.diags(np.concatenate(weights))
    levels = scipy.sparse.linalg.spsolve((weighted @ matrix).tocsc(), weighted @ np.nan_to_num(np.concatenate(targets)))
    lowest = np.full(len(eaves), np.nan)
    np.fmin.at(lowest, graph.roof_of_edge[eave], levels[at_eave] + rises[eave, side])
    lift = np.nan_to_num(eaves - lowest) * (plan.face_totals(is_measured) == 0)
    return replace(planes, levels=np.where(is_wanted, levels + lift[graph.roof_of_face], planes.levels))


def of_roofs(plan: Plan, layers: Layers, name: str) -> Array:
    """A number of the `buildings` layer, for each of the plan's roofs."""
    values = np.full(len(plan.ids), np.nan)
    values[plan.roof_of_building] = numbers(layers["buildings"], name)
    return values


def stored_planes(plan: Plan, layers: Layers) -> Planes:
    faces = layers["faces"]
    return Planes.of(plan, falls_of(stored_downhill(layers), numbers(faces, "pitch")), numbers(faces, "height_m"))


def face_planes(layers: Layers, crs: CRS, eave_height: float | None = None) -> Planes:
    """The planes of measured layers. `eave_height` is for the buildings that have none."""
    plan = Plan(layers, crs)
    eaves = of_roofs(plan, layers, "eave_height_m")
    eaves[np.isnan(eaves)] = np.nan if eave_height is None else eave_height
    return tied(plan, stored_planes(plan, layers), words(layers["edges"], "role"), eaves)
