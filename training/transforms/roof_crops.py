"""Cuts training crops the way prediction will: from a rough prompt, with the errors that prompts have."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
import shapely
from affine import Affine
from numpy.random import Generator
from shapely import Polygon

from ...engine.arrays import BLANK, Array, Image, Size
from ...engine.frames import as_complex, as_points, move_points, move_shapes, paint, polygons_in, warp
from ...engine.modeling.cornerformer.network import PROMPT_STRIDE
from ...engine.roofs.detail import Detail
from ...engine.roofs.graph import Graph
from ...engine.roofs.reconstruction.crops import BOX_PROMPT, LOCATING_SIZE, fit, locating_frame, turned_box
from ..datasets.roofs import Example
from .augment import coarsen, recolour, shade, sharpen
from .roof_surfaces import add_chimneys, add_solar_panels, blend, coverage, relight
from .surroundings import backdrop, overhang, transplant

UNPROMPTED_SHARE, OVERGROWN_SHARE, CUT_OFF_SHARE, AS_MAIN_SHARE = 0.3, 0.45, 0.08, 0.2
TRANSPLANTED_SHARE = {Detail.MAIN: 0.6, Detail.FINE: 0.15}


@dataclass(frozen=True)
class Crop:
    """A network's input and its labels, in crop pixels."""

    image: Image
    prompt: Array
    detail: Detail
    graph: Graph
    outline: Polygon
    inside_known: bool
    faces: Array = field(default_factory=lambda: np.empty(0, object))
    downhill: Array = field(default_factory=lambda: np.empty(0, complex))
    """For each face, as `downhill_labels` gives it."""


def _flip(size: Size, rng: Generator) -> Affine:
    centre = np.divide(size, 2)
    return Affine.translation(*centre) @ Affine.scale(*rng.choice([-1, 1], 2)) @ Affine.translation(*-centre)


def _turned(directions: Array, transform: Affine) -> Array:
    moved = as_complex(move_points(transform, as_points(directions)) - (transform.c, transform.f))
    return np.asarray(moved * (1 / abs(moved).clip(1e-6)))


def _overgrown(outline: Polygon, metres_per_pixel: float, rng: Generator) -> Polygon:
    """The outline with strips of what lies beside it, as the segmenter takes in a terrace, a wall or a shadow."""
    corners = as_complex(shapely.get_coordinates(shapely.oriented_envelope(outline)))
    strips = []
    for side in rng.integers(4, size=rng.integers(1, 3)).tolist():
        start, along = corners[side], corners[side + 1] - corners[side]
        inward = (corners[(side + 2) % 4] - corners[side + 1]) / 3
        depth = min(rng.uniform(0.5, 3.5) / metres_per_pixel / abs(inward), 1)
        first, last = start + along * (rng.uniform(-0.6, 0.3) + np.array([0, rng.uniform(0.7, 1.8)])).clip(0, 1)
        ends = np.array([first + inward, first - depth * inward, last - depth * inward, last + inward])
        strips.append(Polygon(as_points(ends)))
    return max(polygons_in(shapely.union_all([outline, *strips])), key=shapely.area)


def _rough(outline: Polygon, size: Size, error_px: float, rng: Generator) -> Array:
    """A mask of the outline that is shifted, bent, rounded, and here and there too fat or too thin."""
    mask = paint(outline.convex_hull if rng.random() < 0.05 else outline, size, PROMPT_STRIDE)
    if rng.random() < 0.25:
        # An annex that the segmenter missed, or a terrace that it took for one.
        at = outline.boundary.interpolate(rng.random(), normalized=True)
        patch = paint(at.buffer(outline.area**0.5 * rng.uniform(0.1, 0.3), 2), size, PROMPT_STRIDE)
        mask = np.maximum(mask, patch) if rng.random() < 0.55 else mask * (1 - patch)
    error = float(error_px) / PROMPT_STRIDE
    noise = rng.standard_normal((4, 5, 3), np.float32) + 0.6 * rng.standard_normal(3, np.float32)
    noise = cv2.resize(noise, mask.shape[::-1], interpolation=cv2.INTER_CUBIC)
    grid = np.indices(mask.shape, np.float32)[::-1].transpose(1, 2, 0).copy()
    x, y = (grid + 0.6 * error * noise[..., :2]).transpose(2, 0, 1).copy()
    bent = cv2.remap(mask, x, y, cv2.INTER_LINEAR)
    blur = 0.5 + error
    level = np.clip(0.45 + 0.15 * noise[..., 2], 0.15, 0.85)
    return np.clip((cv2.GaussianBlur(bent, (0, 0), blur) - level) * 2.5 * blur + 0.5, 0, 1).astype(np.float32)


def _cut_off(example: Example, rng: Generator) -> tuple[Example, Polygon | None]:
    """The roof as the border of the imagery leaves it, and where there is no imagery."""
    centre, reach = shapely.get_coordinates(example.outline.centroid)[0], float(max(example.image.shape))
    image_from_cut = Affine.translation(*centre) @ Affine.rotation(
        rng.uniform(0, 360) if rng.random() < 0.7 else example.angle + 90 * rng.integers(4)
    )
    beyond = move_shapes(
        image_from_cut, shapely.box(rng.uniform(-0.1, 0.4) * example.outline.area**0.5, -reach, reach, reach)
    )
    if not isinstance(outline := example.outline - beyond, Polygon) or outline.area < 0.35 * example.outline.area:
        return example, None
    lines = shapely.union_all(
        [*shapely.difference(example.graph.lines(), beyond.buffer(-0.05)), outline.boundary], grid_size=0.02
    )
    cells = polygons_in(shapely.polygonize([lines]))
    cut = replace(example, graph=Graph.of_polygons(cells).without_straight_corners(), outline=outline)
    cut.angle, cut.faces, cut.downhill = example.angle, example.faces, example.downhill
    return cut, beyond


def _repaint(
    image: Image, faces: Array, downhill: Array, outline: Polygon, pixels_per_metre: float, rng: Generator
) -> None:
    if len(faces) and rng.random() < 0.3:
        relight(image, faces, downhill, rng)
    if len(faces) and rng.random() < 0.2:
        areas = shapely.area(faces) ** 2
        for face in rng.choice(faces, rng.integers(1, 3), p=areas / areas.sum()):
            add_solar_panels(image, face, pixels_per_metre, rng)
    if rng.random() < 0.2:
        add_chimneys(image, outline, pixels_per_metre, rng)


def prompted_crop(example: Example, size: Size, coarse: bool, grounds: Sequence[Example], rng: Generator) -> Crop:
    """A crop turned to the building's walls. `coarse` makes it look like satellite imagery.

    `grounds` are examples of bare ground, into which the roof may be moved.
    """
    metres, beyond = example.metres_per_pixel, None
    if example.detail is Detail.FINE and rng.random() < AS_MAIN_SHARE:
        example = example.main_faces_only or example
    if rng.random() < CUT_OFF_SHARE:
        example, beyond = _cut_off(example, rng)
    prompted = not example.is_building or rng.random() > UNPROMPTED_SHARE
    angle = example.angle + rng.normal(0, 12 if rng.random() < 0.08 else 1.5)
    shown = example.outline
    if prompted and example.detail is not Detail.OUTLINE and rng.random() < OVERGROWN_SHARE:
        shown = _overgrown(shown, metres, rng)
    box_from_image, sides = turned_box(shown, angle, metres)
    error = (0.25 / metres + 0.008 * sides[0]) * rng.lognormal(0, 0.45)
    low, high = np.clip(rng.normal(0, error, (2, 2)), -0.07 * sides, 0.07 * sides)
    if prompted and rng.random() < 0.15:
        high = high + sides * rng.uniform(0, 0.2, 2) * rng.integers(2, size=2)
    box_from_image, sides = Affine.translation(*low) @ box_from_image, sides + low + high
    if sides[0] < 1.15 * sides[1] and rng.random() < 0.5:
        box_from_image, sides = Affine.permutation() @ box_from_image, sides[::-1]
    crop_from_image = _flip(size, rng) @ fit(sides, size) @ box_from_image
    scale = abs(crop_from_image.determinant) ** 0.5
    # A mirror image beyond the picture's border stands in for an attached neighbour.
    border = cv2.BORDER_REFLECT if rng.random() < (0.8 if prompted else 0.3) else cv2.BORDER_CONSTANT
    image, outline = warp(example.image, crop_from_image, size, border), move_shapes(crop_from_image, example.outline)
    faces, downhill = move_shapes(crop_from_image, example.faces), _turned(example.downhill, crop_from_image)
    if prompted and example.is_building:
        _repaint(image, faces, downhill, outline, scale / metres, rng)
    if prompted and grounds and len(faces) and rng.random() < TRANSPLANTED_SHARE[example.detail]:
        ground = backdrop(grounds[int(rng.integers(len(grounds)))], image, scale / metres, rng)
        picture = move_shapes(crop_from_image, shapely.box(0, 0, *example.image.shape[1::-1]))
        transplant(image, picture, outline, ground, scale / metres, rng)
        if rng.random() < 0.2:
            overhang(image, outline, ground, scale / metres, rng)
    if rng.random() < 0.12:
        image = shade(image, rng)
    if scale < 1.4 and (coarse or rng.random() < 0.1):
        image = coarsen(image, rng.uniform(1.4, 2.6) if coarse else rng.uniform(1, 1.6), rng)
    image = recolour(sharpen(image, rng) if rng.random() < 0.2 else image, rng)
    if beyond:
        part, share, _ = coverage(image, move_shapes(crop_from_image, beyond))
        blend(part, np.array(BLANK), share)
    prompt = _rough(move_shapes(crop_from_image, shown), size, error * scale, rng) * prompted
    detail, graph = example.detail, example.graph
    if detail is Detail.OUTLINE:
        detail = list(Detail)[rng.choice(3, p=[0.3, 0.5, 0.2])]
    elif rng.random() < 0.06:
        detail, graph = Detail.OUTLINE, example.outline_graph
    if not example.is_building:
        return Crop(image, prompt, detail, Graph(np.empty((0, 2)), np.empty((0, 2), int)), Polygon(), True)
    inside_known = example.detail is not Detail.OUTLINE or detail is Detail.OUTLINE
    return Crop(image, prompt, detail, graph.moved(crop_from_image), outline, inside_known, faces, downhill)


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
