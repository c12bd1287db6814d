"""What a photo taken after a disaster has and the labelled ones lack: damaged windows, things in the way, bad light."""

import cv2
import numpy as np
import shapely
from numpy.random import Generator

from ...engine.arrays import Array, Image
from ...engine.frames import fixed_point, rings
from .augment import coarsen, recolour

DAMAGED_SHARE, OCCLUDED_SHARE, BLURRED_SHARE, DARK_SHARE = 0.15, 0.25, 0.25, 0.1
STAINED_SHARE = 0.15
"""Soot on a bare wall is no window."""
TIMBER = np.array([(196, 160, 110), (150, 110, 70), (215, 195, 160), (120, 115, 105), (60, 100, 170)])
"""Boards, new and old, and tarpaulin."""


def _blotches(shape: tuple[int, ...], cells: tuple[int, int], rng: Generator) -> Array:
    return cv2.resize(rng.standard_normal(cells, np.float32), (shape[1], shape[0]))


def _blown_out(patch: Array, rng: Generator) -> Array:
    """A dark room, behind what is left of the glass and the frame."""
    room = rng.uniform(5, 45) * (1 + 0.3 * _blotches(patch.shape, (4, 4), rng))[..., None]
    return np.where(_blotches(patch.shape, (6, 6), rng)[..., None] > rng.uniform(0.7, 2.5), patch, room)


def _boarded_up(patch: Array, rng: Generator) -> Array:
    planks = int(rng.integers(1, 8))
    shades = cv2.resize(rng.normal(1, 0.1, (planks, 1)), patch.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    grain = 1 + 0.05 * _blotches(patch.shape, (24, 4), rng)
    return np.asarray(rng.choice(TIMBER) * rng.uniform(0.6, 1.1) * (shades * grain)[..., None])


def _soot(image: Image, bounds: Array, rng: Generator) -> None:
    """Blackens a window, and the wall above it."""
    size = bounds[2:] - bounds[:2]
    (left, top), (right, bottom) = np.maximum(
        [bounds[:2] - size * [0.5, 1.3], bounds[2:] + size * [0.5, 0.2]], 0
    ).astype(int)
    patch = image[top : bottom + 1, left : right + 1]
    plume = np.outer(np.hanning(patch.shape[0]), np.hanning(patch.shape[1])) ** 0.7
    patch[:] = patch * (1 - (plume * (0.8 + 0.15 * _blotches(patch.shape, (7, 5), rng))).clip(0, 0.92))[..., None]


def damage(image: Image, windows: Array, rng: Generator) -> None:
    """Paints windows as blown out, boarded up or sooted."""
    for window, kind in zip(windows, rng.choice(3, len(windows), p=rng.dirichlet([0.7] * 3)), strict=True):
        if kind == 2:
            _soot(image, shapely.bounds(window), rng)
            if rng.random() < 0.5:
                continue
        left, top, right, bottom = shapely.bounds(window).astype(int)
        patch = image[top : bottom + 1, left : right + 1]
        mask = np.zeros(patch.shape[:2], np.uint8)
        cv2.fillPoly(mask, [fixed_point(ring - (left, top)) for ring in rings(window)], 255, shift=4)
        cover = cv2.GaussianBlur(mask, (3, 3), 0.6)[..., None] / 255
        patch[:] = (cover * (_boarded_up if kind == 1 else _blown_out)(patch, rng) + (1 - cover) * patch).clip(0, 255)


def _occlude(image: Image, rng: Generator) -> None:
    """Draws poles, wires, and clumps of leaves or rubble."""
    side = len(image)
    for _ in range(rng.integers(4)):
        start = rng.uniform(0, side, 2)
        way = rng.normal([0, 1], 0.05) if (pole := rng.random() < 0.5) else rng.normal([1, 0], 0.4)
        first, last = (start + np.outer([-side, side], way)).astype(int).tolist()
        cv2.line(image, first, last, (rng.uniform(10, 150),) * 3, int(rng.integers(1, 10 if pole else 3)), cv2.LINE_AA)
    for _ in range(rng.integers(3)):
        colour = rng.uniform(30, 150) * (np.array([0.7, 1, 0.45]) if rng.random() < 0.7 else np.ones(3))
        leaves = rng.normal(rng.uniform(0, side, 2), rng.uniform(8, 45, 2), (int(rng.integers(40, 260)), 2))
        for centre, shade in zip(leaves.astype(int).tolist(), rng.uniform(0.4, 1.5, len(leaves)), strict=True):
            cv2.circle(image, centre, 1 + centre[0] % 4, (colour * shade).tolist(), -1)


def _blur(image: Image, rng: Generator) -> Image:
    if rng.random() < 0.6:
        return coarsen(image, rng.uniform(1, 2.6), rng)
    streak = np.zeros((7, 7), np.float32)
    reach = rng.integers(-3, 4, 2)
    cv2.line(streak, (3 - reach).tolist(), (3 + reach).tolist(), 1)
    return cv2.filter2D(image, -1, streak / streak.sum())


def _darken(image: Image, rng: Generator) -> Image:
    light = rng.uniform(0.2, 0.55) * np.exp(0.35 * _blotches(image.shape, (3, 3), rng))
    noise = rng.standard_normal(image.shape[:2], np.float32) * rng.uniform(1, 6)
    return np.asarray((image * light[..., None] + noise[..., None]).clip(0, 255).astype(np.uint8))


def corrupt(image: Image, windows: Array, rng: Generator) -> Image:
    """May paint on `image` itself."""
    if rng.random() < DAMAGED_SHARE:
        damage(image, windows[rng.random(len(windows)) < rng.uniform(0.1, 0.8)][:20], rng)
    if rng.random() < STAINED_SHARE:
        for corner in rng.uniform(0, len(image), (3, 2)):
            _soot(image, np.append(corner, corner + rng.uniform(15, 70, 2)), rng)
    if rng.random() < OCCLUDED_SHARE:
        _occlude(image, rng)
    if rng.random() < BLURRED_SHARE:
        image = _blur(image, rng)
    image = recolour(image, rng)
    return _darken(image, rng) if rng.random() < DARK_SHARE else image
