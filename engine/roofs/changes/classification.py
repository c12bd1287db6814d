"""Compares roofs with reference footprints by the ground that they share, however either side divides it up."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import shapely
from affine import Affine

from ...arrays import Array
from ...frames import move_shapes, polygons_in
from ...overlap import covered_share

LEAST_COVER = 0.3
"""A roof or a footprint that the other side covers less than this has no counterpart."""
LEAST_SEEN = 0.8
"""A building can only be gone or new if this much of it is in the other side's coverage."""
TOLERANCE_M = 2.5
"""A narrower difference is put down to eaves, lean and the outlines' own error."""
CHANGE_M2, CHANGE_SHARE = 15.0, 0.25
"""A building has changed if it gained or lost both this area and this share of its footprint."""
ATTACHED_M2, ATTACHED_WIDTH_M, ATTACHED_COVER = 50.0, 4.0, 0.1
"""A part of a roof this large and wide, beside a footprint under this share of it, is a building and no extension."""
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


def _grouped(shapes: Array, keys: Array) -> Iterator[tuple[int, Array]]:
    order = keys.argsort(kind="stable")
    values, starts = np.unique(keys[order], return_index=True)
    return zip(values.tolist(), np.split(shapes[order], starts)[1:], strict=True)


def _under(shapes: Array, others: Array) -> Cover:
    mine, theirs = shapely.STRtree(others).query(shapes, "intersects")
    pieces = shapely.intersection(shapes[mine], others[theirs])
    order = np.lexsort([shapely.area(pieces), mine])
    main, parts = np.full(len(shapes), -1), np.full(len(shapes), shapely.GeometryCollection())
    main[mine[order]] = theirs[order]
    for row, group in _grouped(pieces, mine):
        parts[row] = shapely.union_all(group)
    return Cover(parts, main)


def _uncovered(shapes: Array, covered: Array, width: float) -> Array:
    """What is left of shapes, less its parts that are narrower than `width`."""
    # A buffer of 0 drops the lines that an overlay leaves where two shapes touch.
    rest = shapely.buffer(shapely.difference(shapely.buffer(shapes, 0), shapely.buffer(covered, 0)), 0)
    core = shapely.buffer(rest, -width / 2, join_style="mitre")
    return np.asarray(shapely.intersection(rest, shapely.buffer(core, width / 2, join_style="mitre", mitre_limit=1.5)))


def _divided(outlines: Array, may_divide: Array, footprints: Array) -> tuple[Array, Array]:
    """The outlines, with the buildings that they join to a known one cut off; and the row that each came from."""
    covered, pieces = _under(outlines, footprints).parts, [[outline] for outline in outlines]
    rows = np.flatnonzero(may_divide & (shapely.area(covered) > ATTACHED_COVER * shapely.area(outlines)))
    for row, rest in zip(rows, _uncovered(outlines[rows], covered[rows], ATTACHED_WIDTH_M), strict=True):
        if attached := [part for part in polygons_in(rest) if part.area >= ATTACHED_M2]:
            known = polygons_in(outlines[row].difference(shapely.union_all(attached)))
            pieces[row] = [*attached, *known[covered_share(known, polygons_in(covered[row])) >= LEAST_COVER]]
    return np.array(list(chain(*pieces)), object), np.repeat(np.arange(len(pieces)), [len(each) for each in pieces])


def _joined(outlines: Array) -> shapely.Geometry:
    grown = shapely.union_all(shapely.buffer(outlines, JOIN_M, join_style="mitre"))
    # GEOS can lose a whole shape in shrinking it, so the outlines themselves count too.
    return max([*polygons_in(grown.buffer(-JOIN_M, join_style="mitre")), *outlines], key=shapely.area)


@dataclass(frozen=True)
class Changes:
    """A row for each footprint, and then one for each roof that has none."""

    kinds: Array
    shapes: Array
    roofs: Array
    footprints: Array
    """Rows of the inputs, or -1."""


def classify(roofs: Buildings, reference: Buildings, may_divide: Array, may_be_new: Array) -> Changes:
    """Both are in metres. The masks say which roofs could be several attached buildings, and which are listed if new.

    A changed building has the outline of its roofs; any other that the reference holds, that of its footprint.
    """
    footprints = reference.outlines
    outlines, rows = _divided(roofs.outlines, may_divide, footprints)
    on_reference, under_roofs = _under(outlines, footprints), _under(footprints, outlines)
    roofs_seen, footprints_seen = reference.seen(outlines), roofs.seen(footprints)
    sizes = shapely.area(footprints)

    is_known = shapely.area(on_reference.parts) >= LEAST_COVER * shapely.area(outlines)
    owners = np.where(is_known, on_reference.main, -1)
    stands = (shapely.area(under_roofs.parts) >= LEAST_COVER * sizes) | np.isin(np.arange(len(sizes)), owners)
    added = _uncovered(roofs_seen[is_known], on_reference.parts[is_known], TOLERANCE_M)
    gained = np.bincount(owners[is_known], shapely.area(added), len(sizes))
    lost = np.zeros(len(sizes))
    lost[stands] = shapely.area(_uncovered(footprints_seen[stands], under_roofs.parts[stands], TOLERANCE_M))
    has_changed = stands & (gained + lost >= np.maximum(CHANGE_M2, CHANGE_SHARE * sizes))
    is_seen = shapely.area(footprints_seen) >= LEAST_SEEN * sizes
    kinds = np.select([has_changed, stands, is_seen], ["changed", "same", "gone"], "unseen")

    shapes = footprints.copy()
    own = np.flatnonzero(np.append(has_changed, False)[owners])
    for row, parts in _grouped(outlines[own], owners[own]):
        shapes[row] = _joined(parts)
    new = np.flatnonzero(~is_known & may_be_new[rows])
    was_seen = shapely.area(roofs_seen[new]) >= LEAST_SEEN * shapely.area(outlines[new])
    return Changes(
        np.append(kinds, np.where(was_seen, "new", "unseen")).astype(object),
        np.append(shapes, outlines[new]),
        np.append(rows, -1)[np.append(np.where(stands, under_roofs.main, -1), new)],
        np.append(np.arange(len(sizes)), np.full(len(new), -1)),
    )
