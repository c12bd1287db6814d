"""Compares roofs with reference footprints by the ground that they share, however either side divides it up."""

from dataclasses import dataclass

import numpy as np
import shapely
from affine import Affine

from ...arrays import Array
from ...frames import move_shapes, polygons_in

LEAST_COVER = 0.3
"""A roof or a footprint that the other side covers less than this has no counterpart."""
LEAST_SEEN = 0.8
"""A building can only be gone or new if this much of it is in the other side's coverage."""
TOLERANCE_M = 2.5
"""A narrower difference is put down to eaves, lean and the outlines' own error."""
CHANGE_M2, CHANGE_SHARE = 15.0, 0.25
"""A building has changed if it gained or lost both this area and this share of its footprint."""
JOIN_M = 0.5


@dataclass(frozen=True)
class Buildings:
    """Valid polygons."""

    outlines: Array
    coverage: shapely.Geometry | None
    """Where a building would have been seen, if not everywhere."""

    def moved(self, transform: Affine) -> "Buildings":
        return Buildings(move_shapes(transform, self.outlines), move_shapes(transform, self.coverage))

    def seen(self, shapes: Array) -> Array:
        """The parts of `shapes` that are in the coverage."""
        if self.coverage is None:
            return shapes
        shapely.prepare(self.coverage)
        cut, parts = ~shapely.covers(self.coverage, shapes), shapes.copy()
        parts[cut] = _under(shapes[cut], polygons_in(self.coverage)).parts
        return parts


@dataclass(frozen=True)
class Cover:
    parts: Array
    """Of each shape, the part that others cover."""
    main: Array
    """The other that covers most of it, or -1."""


def _under(shapes: Array, others: Array) -> Cover:
    mine, theirs = shapely.STRtree(others).query(shapes, "intersects")
    pieces = shapely.intersection(shapes[mine], others[theirs])
    order = np.lexsort([shapely.area(pieces), mine])
    main, parts = np.full(len(shapes), -1), np.full(len(shapes), shapely.GeometryCollection())
    main[mine[order]] = theirs[order]
    rows, starts = np.unique(mine[order], return_index=True)
    parts[rows] = [shapely.union_all(group) for group in np.split(pieces[order], starts)[1:]]
    return Cover(parts, main)


def _uncovered_m2(shapes: Array, covered: Array) -> Array:
    """The area of what is left, less its narrow parts."""
    rest = shapely.difference(shapely.buffer(shapes, 0), shapely.buffer(covered, 0))
    core = shapely.buffer(rest, -TOLERANCE_M / 2, join_style="mitre")
    return np.asarray(shapely.area(shapely.buffer(core, TOLERANCE_M / 2, join_style="mitre", mitre_limit=1.5)))


def _joined(outlines: Array) -> shapely.Geometry:
    grown = shapely.union_all(shapely.buffer(outlines, JOIN_M, join_style="mitre"))
    return max(polygons_in(grown.buffer(-JOIN_M, join_style="mitre")), key=shapely.area)


@dataclass(frozen=True)
class Changes:
    """A row for each footprint, and then one for each roof that has none."""

    kinds: Array
    shapes: Array
    roofs: Array
    footprints: Array
    """Rows of the inputs, or -1."""


def classify(roofs: Buildings, reference: Buildings) -> Changes:
    """Both are in metres.

    A changed building has the outline of its roofs; any other that the reference holds, that of its footprint.
    """
    outlines, footprints = roofs.outlines, reference.outlines
    on_reference, under_roofs = _under(outlines, footprints), _under(footprints, outlines)
    roofs_seen, footprints_seen = reference.seen(outlines), roofs.seen(footprints)
    sizes = shapely.area(footprints)

    is_known = shapely.area(on_reference.parts) >= LEAST_COVER * shapely.area(outlines)
    owners = np.where(is_known, on_reference.main, -1)
    stands = (shapely.area(under_roofs.parts) >= LEAST_COVER * sizes) | np.isin(np.arange(len(sizes)), owners)
    gained = np.bincount(owners[is_known], _uncovered_m2(roofs_seen, on_reference.parts)[is_known], len(sizes))
    lost = np.zeros(len(sizes))
    lost[stands] = _uncovered_m2(footprints_seen[stands], under_roofs.parts[stands])
    has_changed = stands & (gained + lost >= np.maximum(CHANGE_M2, CHANGE_SHARE * sizes))
    is_seen = shapely.area(footprints_seen) >= LEAST_SEEN * sizes
    kinds = np.select([has_changed, stands, is_seen], ["changed", "same", "gone"], "unseen")

    shapes = footprints.copy()
    for row in np.intersect1d(np.flatnonzero(has_changed), owners):
        shapes[row] = _joined(outlines[owners == row])
    new = np.flatnonzero(~is_known)
    was_seen = shapely.area(roofs_seen[new]) >= LEAST_SEEN * shapely.area(outlines[new])
    return Changes(
        np.append(kinds, np.where(was_seen, "new", "unseen")).astype(object),
        np.append(shapes, outlines[new]),
        np.append(np.where(stands, under_roofs.main, -1), new),
        np.append(np.arange(len(sizes)), np.full(len(new), -1)),
    )
