"""Fine-tunes the segmenter and the roof predictor together, on rasters and the labels that the user has for them."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely
from affine import Affine

from ...engine.arrays import Array
from ...engine.errors import InputError
from ...engine.formatting import counted
from ...engine.frames import move_shapes
from ...engine.io.raster.mosaic import Mosaic
from ...engine.modeling.cards import digest_of
from ...engine.modeling.model_files import load_network
from ...engine.roofs.detail import Detail
from ...engine.roofs.graph import Graph
from ...engine.roofs.reconstruction.crops import margin
from ...engine.runtime.devices import Device
from ..datasets.roofs import Example
from ..labels.roofs import Label, RoofLabels
from ..sampling import spread
from ..tasks.base import Mixture, Task
from ..tasks.cornerformer.distillation import DistillationTask
from ..tasks.cornerformer.task import RoofTask
from ..tasks.segmenter.partial_labels import PartialLabels, PartialLabelTask
from ..validation.scenes import SceneValidation
from ..validation.spatial_split import MOST_HELD_OUT_ROOFS, spatial_split
from ..validation.types import Networks, ValidationSet
from .plan import TrainingPlan

LEAST_ROOFS, MOST_EXAMPLES = 10, 1500
BUILDING_PX, FINEST_METRES = 30, 0.25
RIM_M = 0.4
"""A label also says where its border is."""
RATES = {"finder": 1e-3, "reader": 1.5e-4}
FACES_STEPS, OUTLINE_STEPS, DISTILLATION_STEPS = 1.0, 0.15, 0.06
"""The roof predictor's steps for each of the segmenter's."""


def _resolution(outlines: Array, mosaic: Mosaic, usual: float) -> float:
    """The segmenter looks closer where buildings are small and the imagery allows it."""
    wanted = np.median(shapely.area(outlines)) ** 0.5 / BUILDING_PX
    return round(float(min(usual, max(wanted, FINEST_METRES, mosaic.metres_per_pixel))), 2)


def _example(mosaic: Mosaic, roof: Label, detail: Detail) -> Example:
    bounds = np.reshape(roof.outline.bounds, (2, 2))
    span = np.ptp(bounds, axis=0).max()
    pixel, room = max(mosaic.metres_per_pixel, 0.09, span / 300), 0.25 * span + 2 * margin(span)
    ground_from_image = Affine.translation(*(bounds[0] - room) // pixel * pixel) @ Affine.scale(pixel)
    width, height = ((np.ptp(bounds, axis=0) + 2 * room) / pixel).astype(int).tolist()
    if roof.faces is None or detail is Detail.OUTLINE:
        roof, detail = Label(roof.outline.simplify(0.25)), Detail.OUTLINE
    graph = Graph.of_polygons(roof.outline if roof.faces is None else roof.faces).without_straight_corners()
    image, outline = mosaic.read(ground_from_image, (width, height))[0], move_shapes(~ground_from_image, roof.outline)
    return Example(image, pixel, graph.moved(~ground_from_image), outline, detail)


def _predictor_tasks(
    mosaic: Mosaic, roofs: list[Label], detail: Detail, networks: Networks
) -> Iterator[tuple[Task, str, float]]:
    whole = [roof for roof in roofs if mosaic.extent.covers(roof.outline)]
    examples = [_example(mosaic, whole[index], detail) for index in spread(len(whole), MOST_EXAMPLES)]
    predictor = networks["reader"]
    if detailed := [example for example in examples if example.detail is not Detail.OUTLINE]:
        yield RoofTask([detailed], predictor.config.stride), "reader", FACES_STEPS * len(detailed) / len(examples)
    if outlines := [example for example in examples if example.detail is Detail.OUTLINE]:
        share = len(outlines) / len(examples)
        yield RoofTask([outlines], predictor.config.stride), "reader", OUTLINE_STEPS * share
        yield DistillationTask(predictor), "reader", DISTILLATION_STEPS * share


def roof_plan(mosaic: Mosaic, labels: RoofLabels, detail: Detail, base: Path | None, device: Device) -> TrainingPlan:
    if (count := len(labels.roofs)) < LEAST_ROOFS:
        how = "Accept, correct or draw" if labels.unreviewed else "Label"
        raise InputError(
            f"Training needs at least {LEAST_ROOFS} labelled roofs, and has {count}. {how} {LEAST_ROOFS - count} more."
        )
    networks, outlines = {role: load_network(role, base) for role in RATES}, labels.outlines
    start, segmenter = deepcopy(networks), networks["finder"]
    segmenter.config = replace(
        segmenter.config, metres_per_pixel=_resolution(outlines, mosaic, segmenter.config.metres_per_pixel)
    )
    middles = shapely.get_coordinates(shapely.point_on_surface(outlines))
    places = spatial_split(middles, MOST_HELD_OUT_ROOFS, int(np.clip(len(outlines) // 16, 5, 25)))
    numbers = np.concatenate([members for members, _ in places])
    validation = SceneValidation(mosaic, labels, places, detail, device)
    trained_on = np.delete(np.arange(len(outlines)), numbers)
    held_out = shapely.union_all([*(box for _, box in places), *outlines[numbers]])
    rims = shapely.buffer(outlines[trained_on], RIM_M, quad_segs=1)
    is_open = shapely.union_all([labels.complete, *labels.rejected]).difference(shapely.union_all(labels.doubtful))
    partial = PartialLabels(
        outlines[trained_on], np.array(labels.rejected, object), shapely.union_all([is_open, *rims]), held_out
    )
    task = Mixture(
        [
            (PartialLabelTask(mosaic, partial, networks["finder"]), "finder", 1),
            *_predictor_tasks(mosaic, [labels.roofs[index] for index in trained_on], detail, networks),
        ]
    )
    shapes = [*outlines, *(face for roof in labels.roofs if roof.faces is not None for face in roof.faces), is_open]
    pixels = mosaic.read(Affine.translation(*outlines[0].bounds[:2]), (16, 16))[0].tobytes()
    digest = digest_of(b"".join([*shapely.to_wkb(shapes), pixels]))
    data = {"labels": labels.kind, "roofs": len(outlines), "detail": detail, "digest": digest}
    subject = f"{counted(len(numbers), 'roof')} in {counted(len(places), 'place')}"
    caveat = (
        "" if validation.sees_false_roofs else "No area there is marked as complete, so false buildings went uncounted."
    )
    return TrainingPlan(networks, task, RATES, ValidationSet(subject, validation, caveat, start), [data])
