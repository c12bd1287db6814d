"""Repaints labelled roofs with what users' roofs have and the labelled ones mostly lack. Each paints in place."""

import cv2
import numpy as np
import shapely
from affine import Affine
from numpy.random import Generator
from shapely import Polygon

from ...engine.arrays import Array, Image
from ...engine.frames import as_complex, move_shapes, paint

PANEL_M = np.array([1.0, 1.7])
PANEL_COLOURS = np.array([(28, 32, 48), (45, 55, 85), (75, 85, 115), (120, 130, 155), (25, 25, 28)])

COAT_COLOURS = np.array(
    [(38, 38, 52), (45, 48, 50), (55, 62, 85), (85, 45, 52), (120, 50, 50), (60, 110, 180), (60, 105, 90), (75, 55, 50)]
)


def coverage(image: Image, shape: shapely.Geometry, room: int = 1) -> tuple[Image, Array, Array]:
    """The part of an image round a shape, the (h, w, 1) share of each pixel that it covers, and the part's corner."""
    low, high = (np.reshape(shape.bounds, (2, 2)) + [[-room], [room + 1]]).clip(0, image.shape[1::-1]).astype(int)
    part = image[low[1] : high[1], low[0] : high[0]]
    if not part.size:
        return part, np.zeros((*part.shape[:2], 1), np.float32), low
    return part, paint(move_shapes(Affine.translation(*-low), shape), (part.shape[1], part.shape[0]))[..., None], low


def blend(part: Image, coat: Array, share: Array) -> None:
    part[:] = (part + share * (coat - part.astype(np.float32))).clip(0, 255)


def add_solar_panels(image: Image, face: Polygon, pixels_per_metre: float, rng: Generator) -> None:
    """A block of panels along the face's sides. Its border is no edge of the roof."""
    inner = face.buffer(-rng.uniform(0.1, 0.7) * pixels_per_metre, quad_segs=1)
    if inner.area < 8 * pixels_per_metre**2:
        return
    origin, *corners = as_complex(shapely.get_coordinates(shapely.oriented_envelope(inner)))
    across, along = corners[0] - origin, corners[2] - origin
    part, share, (left, top) = coverage(image, inner)
    y, x = np.indices(part.shape[:2], np.float32) + 0.5
    pitch, offsets = rng.permutation(PANEL_M) * pixels_per_metre, x + left + 1j * (y + top) - origin
    frames, frame_px = np.zeros(part.shape[:2]), rng.uniform(0.05, 0.16) * pixels_per_metre
    for side, step in zip((across, along), pitch, strict=True):
        place = (offsets * side.conjugate()).real / abs(side)
        length = abs(side) * min(rng.uniform(0.35, 1.5), 1)
        place -= (abs(side) - length) * rng.choice([0, 1, rng.random()])
        length = max(length // step, 1) * step
        share *= (np.minimum(place, length - place) + 0.5).clip(0, 1)[..., None]
        frames = np.maximum(frames, (1 - abs((place + step / 2) % step - step / 2)).clip(0) * min(frame_px, 1))
    colour = rng.choice(PANEL_COLOURS) * rng.lognormal(0, 0.15)
    coat = colour + frames[..., None] * rng.uniform(0, 190) + rng.normal(0, 2.5, (*frames.shape, 1))
    blend(part, coat, share)


def relight(image: Image, faces: Array, downhill: Array, rng: Generator) -> None:
    """Lights the faces by another sun, or evens their colours out, as an overcast sky does.

    `downhill` is each face's direction as a complex number, and NaN or 0 where it is unknown or flat.
    """
    parts = [coverage(image, face) for face in faces]
    means = np.array([((part * share).sum((0, 1)) + 1) / (share.sum() + 0.01) for part, share, _ in parts])
    if rng.random() < 0.35:
        gains = (np.average(means, 0, shapely.area(faces) + 1e-6) / means).clip(0.5, 2) ** rng.uniform(0.4, 0.9)
    else:
        sun = rng.uniform(0.1, 0.55) * np.exp(2j * np.pi * rng.random())
        gains = np.exp((np.nan_to_num(downhill) * sun).real[:, None] * [1.08, 1, 0.9] - 0.3 * abs(sun))
    for (part, share, _), gain in zip(parts, gains.astype(np.float32), strict=True):
        blend(part, part * gain, share)


def recoat(image: Image, outline: shapely.Geometry, rng: Generator) -> None:
    """Gives a roof the colour of painted sheets, glazed tiles or slate, under which its faces show only faintly."""
    part, share, _ = coverage(image, outline)
    grey = part.mean(2, keepdims=True) + 1
    shading = (grey * (share.sum() + 0.01) / ((grey * share).sum() + 0.01)) ** rng.uniform(0.35, 1)
    blend(part, shading * rng.choice(COAT_COLOURS) * rng.lognormal(0, 0.2) * rng.lognormal(0, 0.05, 3), share)


def cast_shadow(image: Image, outline: shapely.Geometry, sun: Array, rng: Generator) -> None:
    """Darkens the ground beside a building, as far as the vector `sun` in pixels."""
    part, share, _ = coverage(image, outline, int(abs(sun).max()) + 2)
    if part.size:
        shadow, size = share[..., 0], (part.shape[1], part.shape[0])
        for step in 0.25, 0.25, 0.5:
            shift = np.array([[1, 0, step * sun[0]], [0, 1, step * sun[1]]])
            shadow = np.maximum(shadow, cv2.warpAffine(shadow, shift, size))
        darkness = (rng.uniform(0.2, 0.55) * np.array([0.92, 1, 1.15])).astype(np.float32)
        blend(part, part * darkness, shadow[..., None] * (1 - share))


def add_chimneys(image: Image, outline: shapely.Geometry, pixels_per_metre: float, rng: Generator) -> None:
    """Chimneys, skylights and tanks, upright in the image, with their shadows. None of them is a face."""
    spots = rng.uniform(outline.bounds[:2], outline.bounds[2:], (rng.integers(2, 9), 2))
    sun = rng.normal(0, 0.6, 2) * pixels_per_metre
    for spot in spots[shapely.contains_xy(outline.buffer(-0.9 * pixels_per_metre, 1), spots)]:
        half = rng.uniform(0.25, 0.7, 2) * pixels_per_metre
        box = shapely.box(*spot - half, *spot + half)
        if rng.random() < 0.5:
            cast_shadow(image, box, sun, rng)
        part, share, _ = coverage(image, box)
        blend(part, rng.uniform(40, 250) + rng.normal(0, 6, 3), share)
