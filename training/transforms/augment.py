"""Makes imagery look as if another sensor had taken it on another day."""

import cv2
import numpy as np
from affine import Affine
from numpy.random import Generator

from ...engine.arrays import Array, Image

LUMA = np.array([0.3, 0.59, 0.11])


def turn(scale: float, rng: Generator) -> Affine:
    """Scales, perhaps mirrors, and turns by any angle or by right angles."""
    angle = rng.uniform(0, 360) if rng.random() < 0.6 else 90 * int(rng.integers(4))
    return Affine.rotation(angle) @ Affine.scale(scale, scale * rng.choice([-1, 1]))


def recolour(image: Image, rng: Generator, strength: float = 1) -> Image:
    """Changes saturation, hue, white balance, contrast and gamma; now and then to one band, or with bands swapped."""
    saturation = 0 if rng.random() < 0.06 else rng.lognormal(0, 0.25 * strength)
    mix = saturation * np.eye(3) + (1 - saturation) * LUMA
    if saturation:
        cast = rng.normal(0, 0.08 * strength, (3, 3))
        mix = (mix + cast - cast.mean(1, keepdims=True)) * rng.lognormal(0, 0.04, (3, 1))
    if rng.random() < 0.04:
        mix = mix[::-1]
    levels = (np.arange(256) / 255) ** rng.lognormal(0, 0.2 * strength)
    levels = (levels - 0.45) * rng.lognormal(0, 0.2 * strength) + 0.45 + rng.normal(0, 0.05 * strength)
    return cv2.LUT(cv2.transform(image, np.ascontiguousarray(mix)), (levels.clip(0, 1) * 255).astype(np.uint8))


def compress(image: Image, rng: Generator) -> Image:
    _, packed = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 90))])
    return np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))


def sharpen(image: Image, rng: Generator) -> Image:
    """An unsharp mask, as many providers of imagery apply."""
    amount = rng.uniform(0.3, 1.5)
    return cv2.addWeighted(image, 1 + amount, cv2.GaussianBlur(image, (0, 0), rng.uniform(0.7, 2.5)), -amount, 0)


def half_plane(width: int, height: int, rng: Generator) -> Array:
    """Where there is imagery, if its border runs through a window."""
    y, x = np.ogrid[:height, :width]
    angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.5 else rng.integers(4) * np.pi / 2
    return np.asarray((x / width - 0.5) * np.cos(angle) + (y / height - 0.5) * np.sin(angle) < rng.uniform(0.1, 0.45))


def coarsen(image: Image, factor: float, rng: Generator) -> Image:
    """The image with pixels `factor` times as large, some noise and perhaps JPEG blocks, back at its own size."""
    height, width = image.shape[:2]
    size = max(round(width / factor), 4), max(round(height / factor), 4)
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    noise = rng.standard_normal((*small.shape[:2], 1), np.float32) * rng.uniform(0, 4)
    small = (small + noise).clip(0, 255).astype(np.uint8)
    if rng.random() < 0.3:
        small = compress(small, rng)
    return cv2.resize(small, (width, height), interpolation=cv2.INTER_LINEAR)


def shade(image: Image, rng: Generator) -> Image:
    """Casts the bluish shadow of a tree or of a taller building, whose edge is no ridge."""
    height, width = image.shape[:2]
    if rng.random() < 0.5:
        shadow = np.zeros((height, width), np.float32)
        corner = rng.uniform(-0.2, 1.2, 2) * (width, height)
        box = cv2.boxPoints((corner.tolist(), (rng.uniform(0.3, 1, 2) * width).tolist(), rng.uniform(0, 90)))
        cv2.fillConvexPoly(shadow, box.astype(np.int32), 1)
    else:
        noise = [cv2.resize(rng.standard_normal((n, n), np.float32), (width, height)) for n in (4, 20)]
        shadow = (noise[0] + 0.3 * noise[1] > 0.6).astype(np.float32)
    depth = (rng.uniform(0.25, 0.6) * np.array([1.05, 1, 0.88])).astype(np.float32)
    return (image * (1 - cv2.GaussianBlur(shadow, (0, 0), rng.uniform(0.5, 1.5))[..., None] * depth)).astype(np.uint8)
