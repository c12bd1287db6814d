"""Cuts training crops the way prediction will: from a rough prompt, with the errors that prompts have."""

from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from affine import Affine
from numpy.random import Generator
from shapely import Polygon

from ...engine.arrays import Array, Image, Size
from ...engine.frames import move_shapes, paint, warp
from ...engine.modeling.cornerformer.network import PROMPT_STRIDE
from ...engine.roofs.detail import Detail
from ...engine.roofs.graph import Graph
from ...engine.roofs.reconstruction.crops import BOX_PROMPT, LOCATING_SIZE, fit, locating_frame, turned_box
from ..datasets.roofs import Example
from .augment import coarsen, recolour, shade


@dataclass(frozen=True)
class Crop:
    """A network's input and its labels, in crop pixels."""

    image: Image
    prompt: Array
    detail: Detail
    graph: Graph
    outline: Polygon
    inside_known: bool


def _flip(size: Size, rng: Generator) -> Affine:
    centre = np.divide(size, 2)
    return Affine.translation(*centre) @ Affine.scale(*rng.choice([-1, 1], 2)) @ Affine.translation(*-centre)


def _rough(outline: Polygon, size: Size, error_px: float, rng: Generator) -> Array:
    """A mask of the outline that is shifted, bent, rounded, and here and there too fat or too thin."""
    mask = paint(outline.convex_hull if rng.random() < 0.05 else outline, size, PROMPT_STRIDE)
    if rng.random() < 0.15:
        # An annex that the segmenter missed, or a terrace that it took for one.
        at = outline.boundary.interpolate(rng.random(), normalized=True)
        patch = paint(at.buffer(outline.area**0.5 * rng.uniform(0.1, 0.3), 2), size, PROMPT_STRIDE)
        mask = np.maximum(mask, patch) if rng.random() < 0.4 else mask * (1 - patch)
    error = float(error_px) / PROMPT_STRIDE
    noise = rng.standard_normal((4, 5, 3), np.float32) + 0.6 * rng.standard_normal(3, np.float32)
    noise = cv2.resize(noise, mask.shape[::-1], interpolation=cv2.INTER_CUBIC)
    grid = np.indices(mask.shape, np.float32)[::-1].transpose(1, 2, 0).copy()
    x, y = (grid + 0.6 * error * noise[..., :2]).transpose(2, 0, 1).copy()
    bent = cv2.remap(mask, x, y, cv2.INTER_LINEAR)
    blur = 0.5 + error
    level = np.clip(0.5 + 0.15 * noise[..., 2], 0.15, 0.85)
    return np.clip((cv2.GaussianBlur(bent, (0, 0), blur) - level) * 2.5 * blur + 0.5, 0, 1).astype(np.float32)


def reading_crop(example: Example, size: Size, coarse: bool, rng: Generator) -> Crop:
    """A crop turned to the building's walls. `coarse` makes it look like satellite imagery."""
    metres = example.metres_per_pixel
    angle = example.angle + rng.normal(0, 12 if rng.random() < 0.08 else 1.5)
    box_from_image, sides = turned_box(example.outline, angle, metres)
    error = (0.25 / metres + 0.008 * sides[0]) * rng.lognormal(0, 0.45)
    low, high = np.clip(rng.normal(0, error, (2, 2)), -0.07 * sides, 0.07 * sides)
    box_from_image, sides = Affine.translation(*low) @ box_from_image, sides + low + high
    if sides[0] < 1.15 * sides[1] and rng.random() < 0.5:
        box_from_image, sides = Affine.permutation() @ box_from_image, sides[::-1]
    crop_from_image = _flip(size, rng) @ fit(sides, size) @ box_from_image
    scale = abs(crop_from_image.determinant) ** 0.5

    # A mirror image beyond the picture's border stands in for an attached neighbour.
    image = warp(
        example.image, crop_from_image, size, cv2.BORDER_REFLECT if rng.random() < 0.5 else cv2.BORDER_CONSTANT
    )
    if rng.random() < 0.12:
        image = shade(image, rng)
    if scale < 1.4 and (coarse or rng.random() < 0.1):
        image = coarsen(image, rng.uniform(1.4, 2.6) if coarse else rng.uniform(1, 1.6), rng)
    outline = move_shapes(crop_from_image, example.outline)
    prompt = _rough(outline, size, error * scale, rng) * (rng.random() > 0.3)

    detail, graph = example.detail, example.graph
    if detail is Detail.OUTLINE:
        detail = list(Detail)[rng.choice(3, p=[0.4, 0.4, 0.2])]
    elif rng.random() < 0.06:
        detail, graph = Detail.OUTLINE, example.outline_graph
    inside_known = example.detail is not Detail.OUTLINE or detail is Detail.OUTLINE
    return Crop(recolour(image, rng), prompt, detail, graph.moved(crop_from_image), outline, inside_known)


def locating_crop(example: Example, rng: Generator) -> Crop:
    """An upright box round the building, as a user drags one, with nothing beyond it."""
    bounds, picture = np.reshape(example.outline.bounds, (2, 2)), example.image.shape[1::-1]
    room = (
        rng.uniform(0.02, 0.3) * rng.lognormal(0, 0.3, (2, 2))
        if example.detail is Detail.OUTLINE or rng.random() < 0.2
        else 9
    )
    (left, top), (right, bottom) = (
        (bounds + np.ptp(bounds, axis=0) * room * [[-1], [1]]).clip(0, picture).round().astype(int)
    )
    box = shapely.box(left, top, right, bottom)
    angle = example.angle + 90 * rng.integers(4) + rng.normal(0, 25 if rng.random() < 0.1 else 2)
    crop_from_image = _flip(LOCATING_SIZE, rng) @ locating_frame(box, angle)
    image = recolour(example.image[top:bottom, left:right], rng)
    image = warp(image, crop_from_image @ Affine.translation(left, top), LOCATING_SIZE)
    if rng.random() < 0.15:
        image = coarsen(image, rng.uniform(1, 2.5), rng)
    prompt = paint(move_shapes(crop_from_image, box), LOCATING_SIZE, PROMPT_STRIDE) * BOX_PROMPT
    inside_known = example.detail is not Detail.OUTLINE
    detail = example.detail if inside_known else list(Detail)[rng.integers(3)]
    graph, outline = example.graph.moved(crop_from_image), move_shapes(crop_from_image, example.outline)
    return Crop(image, prompt, Detail.OUTLINE if rng.random() < 0.05 else detail, graph, outline, inside_known)
