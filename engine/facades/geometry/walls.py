"""Sorts a photo's windows into walls.

The photo is cut into flat pieces wherever the windows' lines change direction or their rows break off. Neighbouring
pieces are joined again where the rows go on round a slight bend, as on a curved front.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Array
from ...frames import projected
from ...io.photos.camera import Camera, arc_of, bearings_of, homogeneous
from .rows import Rows, boxes_of, find_rows, stacked
from .vanishing import Lines, in_proportion, upright

MOST_CUTS, LEAST_GAIN, LEAST_CORNER_DEGREES = 24, 14, 30
LEAST_STEPS = 4
"""The least sign of a wall: two pairs of neighbours, each with a line along the top and one along the bottom."""
WALL_COST, GAP_COST = 0.3, 0.15
"""In windows that fit no row: of one more wall, and of each window's width by which a gap exceeds `WIDEST_BAY`."""
WIDEST_BAY = 6
SECTOR_DEGREES, WIDEST_DEGREES = 110, 170
"""The most of a panorama that is fitted at once, and that one wall may span."""


@dataclass(frozen=True)
class Wall:
    windows: Array
    """Their indexes in the photo."""
    boxes: Array
    """(n, 4): their left, top, right and bottom as seen from straight ahead."""
    left_end: Array
    right_end: Array
    """The homographies that take rays to that frame at either end."""

    @cached_property
    def rows(self) -> Rows:
        return find_rows(self.boxes[None], np.ones((1, len(self.boxes)), bool), stacked(self.boxes))


def _turn(one: Array, other: Array) -> float:
    """The degrees between two walls, each followed from left to right: 180 for the two sides of a street."""
    one, other = np.linalg.inv([one, other])[..., 0]
    return math.degrees(math.atan2(np.linalg.norm(np.cross(one, other)), one @ other))


def _cuts(standing: Array) -> tuple[Array, Array]:
    """The windows left of each of the widest gaps, (k, n), and those gaps in windows' widths."""
    order = np.argsort(x := standing[..., 0].mean(1))
    widths = np.ptp(standing[order, :, 0], axis=1) + 1e-9
    gaps = 2 * np.diff(x[order]) / (widths[1:] + widths[:-1])
    widest = np.argsort(-gaps)[: min(MOST_CUTS, (gaps > 0.3).sum())]
    return x <= x[order[widest], None], gaps[widest]


def _line_gains(misfits: Array) -> Array:
    """How much better lines fit two vanishing points than one. `misfits` are of the left sides, the right, and all."""
    misfits = np.concatenate([np.fmax(*np.split(misfits[:-1], 2)), misfits[-1:]])
    noise = max(1.5 * np.nanmedian(abs(misfits), axis=1).min(), 0.004)
    # A line that a cut crosses costs as much as a rather poor one.
    costs = np.nan_to_num(3 * np.log1p((misfits / noise) ** 2 / 5), nan=1).sum(1)
    return np.asarray(costs[-1] - costs[:-1])


def _best_cut(standing: Array, standing_from_ray: Array) -> Array | None:
    """The windows left of the place where a wall most clearly ends. Their sides are vertical."""
    left, gaps = _cuts(standing)
    if not (count := len(left)):
        return None
    chosen, lines = np.concatenate([left, ~left, np.ones((1, len(standing)), bool)]), Lines.of(standing)
    levellings, misfits = lines.levelled(chosen)
    line_gains = _line_gains(misfits)
    steps = chosen[:-1, lines.windows[~lines.is_own]].all(2).sum(1).reshape(2, -1).min(0)
    best = (gains := line_gains * (steps >= LEAST_STEPS)).argmax()
    if gains[best] > LEAST_GAIN and _turn(*levellings[[best, count + best]] @ standing_from_ray) > LEAST_CORNER_DEGREES:
        return np.asarray(left[best])
    flat = homogeneous(standing) @ levellings.swapaxes(1, 2)[:, None]
    _, fits, costs = find_rows(boxes_of(flat[..., :2] / flat[..., 2:]), chosen, stacked(boxes_of(standing)))
    gains = costs[-1] - costs[:count] - costs[count:-1] - WALL_COST + GAP_COST * (gaps - WIDEST_BAY).clip(0, 10)
    best = (gains + line_gains / 50).argmax()
    if gains[best] > 0:
        return np.asarray(left[best])
    # No single cut gains where a house stands between two that are in line. Its windows form rows that do not fit.
    if (~fits[-1, lines.windows[~lines.is_own]]).all(1).sum() >= LEAST_STEPS:
        return np.asarray(left[abs(left @ (fits[-1] - fits[-1].mean())).argmax()])
    return None


def _pieces(quads: Array, windows: Array, camera: Camera) -> Iterator[Wall]:
    """The flat pieces among some windows, from left to right."""
    view = camera.facing(quads[windows])
    seen = camera.to_view(view, quads[windows])
    standing, view_from_ray = projected(uprighting := upright(seen), seen), np.linalg.inv(view.ray_from_view)
    pending = [np.arange(len(windows))]
    while pending:
        some = pending.pop()
        if (left := _best_cut(standing[some], uprighting @ view_from_ray)) is not None:
            pending += [some[~left], some[left]]
        else:
            homography = in_proportion(seen[some], view.ray_from_view)
            yield Wall(windows[some], boxes_of(projected(homography, seen[some])), *[homography @ view_from_ray] * 2)


def _joined(left: Wall, right: Wall, rays: Array) -> Wall | None:
    """The two as one wall, if its rows go on across the place where they meet."""
    windows = np.r_[left.windows, right.windows]
    if _turn(left.right_end, right.left_end) > LEAST_CORNER_DEGREES or arc_of(rays[windows])[1] > WIDEST_DEGREES:
        return None
    # The top and bottom of an upright line between the two nearest windows, which both frames must agree on.
    seam = rays[right.windows[right.boxes[:, 0].argmin()], :2] + rays[left.windows[left.boxes[:, 2].argmax()], 3:1:-1]
    here, there = (seam @ end.T for end in (left.right_end, right.left_end))
    if min(*here[:, 2], *there[:, 2]) <= 0:
        return None
    here, there = here[:, :2] / here[:, 2:], there[:, :2] / there[:, 2:]
    scale = np.ptp(here[:, 1]) / np.ptp(there[:, 1])
    shift = here.mean(0) - scale * there.mean(0)
    left_from_right = np.array([[scale, 0, shift[0]], [0, scale, shift[1]], [0, 0, 1]])
    boxes = np.r_[left.boxes, scale * right.boxes + np.tile(shift, 2)]
    whole = Wall(windows, boxes, left.left_end, left_from_right @ right.right_end)
    return whole if whole.rows.cost < left.rows.cost + right.rows.cost else None


def _sectors(bearings: Array, windows: Array) -> list[Array]:
    """Parts windows that are in the order of their bearings at the widest gaps, until each part fits in a view."""
    if np.ptp(bearings[windows]) <= SECTOR_DEGREES:
        return [windows]
    parts = np.split(windows, [np.diff(bearings[windows]).argmax() + 1])
    return [sector for part in parts for sector in _sectors(bearings, part)]


def find_walls(quads: Array, camera: Camera) -> list[Wall]:
    """From left to right. `quads` are ordered, in the photo's pixels."""
    rays, sectors = camera.rays(quads), [np.arange(len(quads))]
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    if camera.is_panorama:
        bearings = bearings_of(rays.sum(1))
        sectors = _sectors(bearings, np.argsort(bearings))
    walls: list[Wall] = []
    for piece in (piece for sector in sectors for piece in _pieces(quads, sector, camera)):
        if walls and (whole := _joined(walls[-1], piece, rays)):
            walls[-1] = whole
        else:
            walls.append(piece)
    if camera.is_panorama and len(walls) > 1 and (whole := _joined(walls[-1], walls[0], rays)):
        return [*walls[1:-1], whole]
    return walls
