"""Hard negatives for the segmenter: fields and yards that are rectangles too. The sets show little farmland."""

import cv2
import numpy as np
from numpy.random import Generator

from ...engine.arrays import Array, Image
from ...engine.frames import as_complex

CROPS_AND_SOILS = np.array(
    [
        (70, 100, 55),
        (105, 130, 65),
        (50, 70, 50),
        (120, 100, 75),
        (70, 58, 56),
        (170, 150, 115),
        (205, 190, 170),
        (215, 195, 190),
    ]
)
SHEETS = np.array([(95, 120, 145), (70, 95, 110), (140, 150, 165), (45, 55, 75), (60, 100, 85)])


def _fields(side: int, rng: Generator) -> tuple[Array, Array]:
    """A patchwork at any angle: each pixel's field, from 0 to 63, and its place across the rows, in pixels."""
    y, x = np.indices((side, side))
    wobble = cv2.resize(rng.normal(0, rng.uniform(0, 2), (6, 6)), (side, side), interpolation=cv2.INTER_CUBIC)
    place = (x + 1j * y) * np.exp(1j * rng.uniform(0, np.pi)) + (2 * side + wobble) * (1 + 1j)
    size = rng.lognormal(3.8, 0.4) * rng.choice([1, 1, 4])
    row = np.searchsorted(np.cumsum(size * rng.uniform(0.4, 1.3, 200)), place.imag)
    column = (place.real + rng.uniform(0, 200, 201)[row]) // (size * rng.uniform(0.7, 2.5, 201)[row])
    return (row * 7 + column.astype(int)) % 64, place.imag


def _woods(side: int, rng: Generator) -> Array:
    """A mask with a ragged edge, within which the ground stays as it is."""
    blotches = [
        cv2.resize(rng.normal(0, weight, (n, n)), (side, side), interpolation=cv2.INTER_CUBIC)
        for n, weight in ((3, 1), (side // 10, 0.06))
    ]
    return cv2.blur((np.sum(blotches, 0) > 0).astype(np.float32), (3, 3))


def with_fields(image: Image, buildings: Array, rng: Generator) -> Image:
    """Divides the open ground into fields or yards, with furrows, and hedges or walls. Buildings are spared."""
    field, across = _fields(len(image), rng)
    mean = np.array(cv2.mean(image)[:3]) + 1
    palette = CROPS_AND_SOILS[rng.choice(len(CROPS_AND_SOILS), 3)] if rng.random() < 0.6 else mean[None]
    colours = rng.choice(palette, 64) * rng.lognormal(0, 0.15, (64, 1)) * rng.lognormal(0, 0.04, (64, 3))
    furrows = np.sin(across * rng.uniform(0.8, 2.5, 64)[field]) * rng.normal(0, 0.08, 64).clip(0)[field]
    grain = rng.normal(0, 1, field.shape) * rng.uniform(0, 0.2) * rng.random(64)[field]
    texture = (image / mean) ** rng.uniform(0.3, 1)
    ground = colours[field] * texture * (1 + furrows + grain)[..., None]
    if rng.random() < 0.7:
        hedges = cv2.morphologyEx(field.astype(np.uint8), cv2.MORPH_GRADIENT, np.ones((rng.integers(2, 4),) * 2)) > 0
        ground[hedges] = rng.choice(CROPS_AND_SOILS) * rng.lognormal(0, 0.2, (hedges.sum(), 1)) * texture[hedges]
    # Roofs keep their shadows and what stands next to them.
    kept = cv2.blur(cv2.dilate(buildings, np.ones((9, 9))), (5, 5))[..., None]
    if rng.random() < 0.45:
        woods = _woods(len(image), rng)
        shade = np.roll(woods, rng.integers(-12, 13, 2), (0, 1))
        ground *= 1 - rng.uniform(0.2, 0.75) * shade[..., None]
        kept = np.maximum(kept, woods[..., None])
    ground = cv2.GaussianBlur(ground.astype(np.float32), (0, 0), rng.uniform(0.3, 0.8))
    return (kept * image + (1 - kept) * ground).clip(0, 255).astype(np.uint8)


def with_beds(image: Image, buildings: Array, pixels_per_metre: float, rng: Generator) -> Image:
    """Lays beds of plastic sheets or of plants on the open ground. They have the stripes of a roof, but no shadow."""
    y, x = np.indices(image.shape[:2], np.float32)
    free, ground = 1 - cv2.dilate(buildings, np.ones((9, 9))), image.astype(np.float32)
    turn = np.exp(1j * rng.uniform(0, np.pi))
    for centre in as_complex(rng.uniform(0, len(image), (rng.integers(2, 7), 2))):
        place = (x + 1j * y - centre) * turn * rng.choice([1, 1j]) / pixels_per_metre
        inside = (np.minimum(rng.uniform(2, 8) - abs(place.real), rng.uniform(2.5, 9) - abs(place.imag)) * 3).clip(0, 1)
        rows = (rng.uniform(0.4, 0.9) + np.sin(place.real * 2 * np.pi / rng.uniform(0.8, 1.8))).clip(0, 1)
        sheet = rng.choice(SHEETS) * rng.lognormal(0, 0.2) * rng.normal(1, rng.uniform(0, 0.2), (*x.shape, 1))
        coat = rows[..., None] * sheet + (1 - rows[..., None]) * rng.choice(CROPS_AND_SOILS[:5]) * rng.uniform(0.5, 1)
        ground += (inside * free)[..., None] * (coat - ground)
    return ground.clip(0, 255).astype(np.uint8)
