"""Takes the perspective out of a wall, from its windows alone.

Quads are (n, 4, 2), ordered top-left, bottom-left, bottom-right, top-right. `across` works along x; for the
vertical, pass it quads that `transposed` has turned.
"""

from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ...frames import projected

SWAP = np.eye(3)[[1, 0, 2]]
NEIGHBOUR_WIDTHS, NEIGHBOUR_HEIGHTS = 7, 0.9
"""How far along its row, and how far out of it, the next window may be."""
OWN_SLACK = 1.5
"""A model places a window better than it slants it, so the steps between windows count for more."""
LEAST_FOLLOWED = 0.3
FARTHEST = 0.97
"""How much of the way to its vanishing point a wall's windows may reach."""
PULL = np.array([1e-6, 0.03])
"""Towards no shear and no perspective. It settles what a few windows leave open."""


def transposed(quads: Array) -> Array:
    return quads[:, [0, 3, 2, 1], ::-1]


def sides(quads: Array) -> tuple[Array, Array]:
    """Each window's mean step from left to right, and from top to bottom."""
    return (quads[:, 2:] - quads[:, :2]).mean(1), (quads[:, 1:3] - quads[:, [0, 3]]).mean(1)


def neighbours(quads: Array) -> Array:
    """(m, 2) pairs of a window and the next one in its row, as the two windows' own sides point."""
    (across, down), centres = sides(quads), quads.mean(1)
    frames = np.linalg.inv(np.stack([across, down], -1) + 1e-9 * np.eye(2))
    right, below = (frames @ (centres.T - centres[..., None])).swapaxes(0, 1)
    heights = np.hypot(*down.T)
    in_row = (right > 0.7) & (right < NEIGHBOUR_WIDTHS) & (abs(below - below.T) < 2 * NEIGHBOUR_HEIGHTS)
    in_row &= (heights < 1.6 * heights[:, None]) & (heights[:, None] < 1.6 * heights)
    cost = np.where(in_row, right + 2 * abs(below), np.inf)
    first = np.flatnonzero(in_row.any(1))
    return np.stack([first, cost[first].argmin(1)], 1)


@dataclass(frozen=True)
class Lines:
    """Segments that are level on the wall: the windows' tops and bottoms, and the steps between neighbours'."""

    ends: Array
    """(m, 2, 2)."""
    windows: Array
    """(m, 2): the window at each end."""
    slack: Array
    """How far an end may stray, in proportion."""

    @classmethod
    def of(cls, quads: Array) -> "Lines":
        pairs = neighbours(quads)
        edges, own = quads[:, [[0, 3], [1, 2]]], np.arange(len(quads)).repeat(2).reshape(-1, 2)
        ends = np.concatenate([edges, edges.mean(2)[pairs].swapaxes(1, 2)]).reshape(-1, 2, 2)
        windows = np.concatenate([own, pairs]).repeat(2, 0)
        sizes = np.hypot(*(quads[:, 2] - quads[:, 0]).T)
        slack = np.sqrt(sizes[windows].mean(1) * np.median(sizes)) + 1e-9
        return cls(ends, windows, slack * np.where(windows[:, 0] == windows[:, 1], OWN_SLACK, 1))

    @property
    def is_own(self) -> Array:
        """Which lines are one window's own."""
        return np.asarray(self.windows[:, 0] == self.windows[:, 1])

    def levelled(self, chosen: Array) -> tuple[Array, Array]:
        """For each of (k, n) masks of windows, the homography that levels their lines and keeps verticals upright,
        and each line's misfit, which is NaN for the other lines.

        Around the lines' middle, those towards the vanishing point (1, a) / b have the slope (a - b y) / (1 - b x).
        """
        kept = np.asarray(chosen[:, self.windows].all(2))
        reach = np.ptp(self.ends, axis=(0, 1)).max() / 2 + 1e-9
        centres, (dx, dy) = self.ends.mean(1), (self.ends[:, 1] - self.ends[:, 0]).T / self.slack
        middles = kept @ centres / kept.sum(1, keepdims=True)
        x, y = (centres.T[:, None] - middles.T[..., None]) * kept / reach
        spread = abs(dx) * self.slack * kept / reach / 2
        limits = FARTHEST / np.minimum((x - spread).min(1), -1e-6), FARTHEST / np.maximum((x + spread).max(1), 1e-6)
        fit, weights = np.zeros((len(kept), 2)), kept.astype(float)
        for step in range(7):
            a, b = fit.T[..., None]
            slope = (a - b * y) / (1 - b * x)
            # A model tends to draw windows squarer than they are, so their own lines may follow the slope in part.
            rise = weights * self.is_own * dx * slope
            followed = ((rise @ dy + 1e-4) / ((rise * slope) @ dx + 1e-4)).clip(LEAST_FOLLOWED, 1)
            run = dx * np.where(self.is_own, followed[:, None], 1)
            misfit = dy - run * slope
            if step > 1:
                usual = (weights * abs(misfit)).sum(1, keepdims=True) / weights.sum(1, keepdims=True)
                weights = kept / (1 + (misfit / (3 * usual + 1e-4)) ** 2)
            change = np.stack([np.ones_like(x), slope * x - y], 1) * (run / (1 - b * x))[:, None]
            weighted = change * weights[:, None]
            normal = weighted @ change.swapaxes(1, 2) + np.diag(PULL)
            fit += np.linalg.solve(normal, weighted @ misfit[..., None] - (PULL * fit)[..., None])[..., 0]
            fit[:, 1] = fit[:, 1].clip(*limits)
        levelling, centring = np.tile(np.eye(3), (2, len(kept), 1, 1))
        levelling[:, 1:, 0], centring[:, :2, 2] = -fit / (1, reach), -middles
        return levelling @ centring, np.where(kept, misfit, np.nan)


def across(quads: Array) -> Array:
    return np.asarray(Lines.of(quads).levelled(np.ones((1, len(quads)), bool))[0][0])


def upright(quads: Array) -> Array:
    """The homography that makes the windows' sides vertical. Every wall of a photo shares it."""
    return SWAP @ across(transposed(quads)) @ SWAP


def _squared(quads: Array) -> Array:
    return np.stack([(quads + quads[:, [1, 0, 3, 2]])[..., 0], (quads + quads[:, ::-1])[..., 1]], -1) / 2


def frontal(quads: Array) -> Array:
    """The homography that makes one wall's windows upright rectangles, at any scale along x and along y."""
    homography = np.eye(3)
    for step in upright, across:
        homography = step(projected(homography, quads)) @ homography
    # From here on the windows' own slants only hold the fit where it is, and their places move it.
    for step in (upright, across) * 2:
        homography = step(_squared(projected(homography, quads))) @ homography
    return homography


def in_proportion(quads: Array, ray_from_view: Array) -> Array:
    """As `frontal`, with one scale along both axes. A step along each is as long as its vanishing point's ray."""
    homography = frontal(quads)
    return np.asarray(
        np.diag([*np.linalg.norm(ray_from_view @ np.linalg.inv(homography)[:, :2], axis=0), 1]) @ homography
    )
