"""What each edge is to the roof, and what shape the roof has, from the ways in which its faces fall."""

import numpy as np

from ...arrays import Array
from .plan import Plan, dot

ROLES = "eave", "rake", "ridge", "hip", "valley", "step", "other"
LEVEL_EAVE, LEVEL_RIDGE = np.sin(np.radians([35, 17]))
"""An edge is level if it is within this angle of its faces' contour lines."""
SAME_WAY = np.cos(np.radians(20))
STEP_M, MISPLACED_M = 0.4, 0.7
"""Faces that differ more in height make a step, unless they would meet this near to where their edge is drawn."""
MOST, NOTABLE = 0.8, 0.3
"""Most of a roof's area; and a notable length of edges, as a share of the square root of that area."""


def infer_roles(plan: Plan, downhill: Array, tangents: Array, gaps: Array) -> Array:
    """Each edge's role, or None where the aspect of one of its faces is unknown.

    Args:
        downhill: the faces' unit vectors, 0 if flat and NaN if unknown.
        tangents: of the faces' pitches, NaN if unknown.
        gaps: the difference in height between the two faces of each edge, NaN if unknown.
    """
    graph = plan.graph
    falls, is_outer = graph.beside(downhill, 0), ~graph.is_inner
    across, along = dot(falls, plan.outward), dot(falls, 1j * plan.outward[:, :1])
    steepness = graph.beside(tangents)
    steepness[np.isnan(steepness).any(1)] = 1
    is_convex = (across * steepness).sum(1) < 0
    is_level = abs(along).mean(1) < LEVEL_RIDGE
    # Two planes meet in a sloping line only if both fall the same way along it.
    can_meet = (along.prod(1) > 0) & (abs(along).min(1) > 0.25 * abs(along).max(1))
    cases = [
        (np.isnan(falls).any(1) | (graph.sides < 0).all(1), None),
        (is_outer & (abs(along).sum(1) > LEVEL_EAVE), "rake"),
        (is_outer & (across.sum(1) >= 0), "eave"),
        (is_outer, "other"),
        (gaps > STEP_M + MISPLACED_M * abs(np.subtract(*(falls * steepness).T)), "step"),
        ((falls == 0).any(1), np.where(np.isnan(gaps), "step", "other")),
        (is_level & (across < 0).all(1), "ridge"),
        (is_level & (across > 0).all(1), "valley"),
        (is_level, "other"),
        (~can_meet | (dot(*falls.T) > SAME_WAY), np.where(np.isnan(gaps), "step", "other")),
        (is_convex, "hip"),
    ]
    return np.select([case for case, _ in cases], [np.array(role, object) for _, role in cases], "valley")


def infer_shapes(plan: Plan, downhill: Array, roles: Array) -> Array:
    """Each roof's shape, or None where too much of it is unknown. Dormers and porches do not count."""
    areas, falls = np.nan_to_num(plan.areas), np.nan_to_num(downhill)
    whole, known, flat, pitched = (
        plan.face_totals(areas * share) for share in (1, ~np.isnan(downhill), downhill == 0, abs(falls))
    )
    one_way, one_axis = (abs(plan.face_totals(areas * falls**power)) > MOST * pitched for power in (1, 2))
    has_hips, has_valleys = (
        plan.edge_totals(np.nan_to_num(abs(plan.vectors)) * (roles == role)) > NOTABLE * np.sqrt(whole)
        for role in ("hip", "valley")
    )
    cases = [
        (known <= MOST * whole, None),
        (flat > MOST * known, "flat"),
        (has_valleys | (flat > 0.5 * pitched), "complex"),
        (has_hips, "hipped"),
        (one_way, "shed"),
        (one_axis, "gabled"),
    ]
    return np.select([case for case, _ in cases], [np.array(shape, object) for _, shape in cases], "complex")
