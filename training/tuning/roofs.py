"""Fine-tunes the finder and the reader together, on rasters and the labels that the user has for them."""

import hashlib
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely
from affine import Affine

from ...engine.arrays import Array
from ...engine.devices import Device
from ...engine.errors import InputError
from ...engine.frames import move_shapes
from ...engine.imagery.mosaic import Mosaic
from ...engine.models import load_network
from ...engine.roofs.crops import margin
from ...engine.roofs.detail import Detail
from ...engine.roofs.graph import Graph
from ...engine.words import counted
from ..labels.roofs import Label, RoofLabels
from ..loop import Lesson
from ..roofs.examples import Example
from ..roofs.lesson import RoofLesson
from .course import Course, Exam, Mixture, Networks, spread
from .ground import GroundLesson, Knowledge
from .places import places_aside
from .ridges import Rehearsal
from .scene_exam import SceneExam

LEAST_ROOFS, MOST_ASIDE, MOST_EXAMPLES = 10, 150, 1500
BUILDING_PX, FINEST_METRES = 30, 0.25
RIM_M = 0.4
"""A label also says where its border is."""
RATES = {"finder": 1e-3, "reader": 1.5e-4}
FACES_STEPS, OUTLINE_STEPS, REHEARSAL_STEPS = 1.0, 0.15, 0.06
"""The reader's steps for each of the finder's."""


def _resolution(outlines: Array, mosaic: Mosaic, usual: float) -> float:
    """The finder looks closer where buildings are small and the imagery allows it."""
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


def _reader_lessons(
    mosaic: Mosaic, roofs: list[Label], detail: Detail, networks: Networks
) -> Iterator[tuple[Lesson, str, float]]:
    whole = [roof for roof in roofs if mosaic.extent.covers(roof.outline)]
    examples = [_example(mosaic, whole[index], detail) for index in spread(len(whole), MOST_EXAMPLES)]
    reader = networks["reader"]
    if detailed := [example for example in examples if example.detail is not Detail.OUTLINE]:
        yield RoofLesson([detailed], reader.config.stride), "reader", FACES_STEPS * len(detailed) / len(examples)
    if outlines := [example for example in examples if example.detail is Detail.OUTLINE]:
        share = len(outlines) / len(examples)
        yield RoofLesson([outlines], reader.config.stride), "reader", OUTLINE_STEPS * share
        yield Rehearsal(reader), "reader", REHEARSAL_STEPS * share


def roof_course(mosaic: Mosaic, labels: RoofLabels, detail: Detail, base: Path | None, device: Device) -> Course:
    if (count := len(labels.roofs)) < LEAST_ROOFS:
        how = "Accept, correct or draw" if labels.unreviewed else "Label"
        raise InputError(
            f"Training needs at least {LEAST_ROOFS} labelled roofs, and has {count}. {how} {LEAST_ROOFS - count} more."
        )
    networks, outlines = {role: load_network(role, base) for role in RATES}, labels.outlines
    start, finder = deepcopy(networks), networks["finder"]
    finder.config = replace(
        finder.config, metres_per_pixel=_resolution(outlines, mosaic, finder.config.metres_per_pixel)
    )
    middles = shapely.get_coordinates(shapely.point_on_surface(outlines))
    places = places_aside(middles, MOST_ASIDE, int(np.clip(len(outlines) // 16, 5, 25)))
    numbers = np.concatenate([members for members, _ in places])
    exam = SceneExam(mosaic, labels, places, detail, device)
    taught = np.delete(np.arange(len(outlines)), numbers)
    aside = shapely.union_all([*(box for _, box in places), *outlines[numbers]])
    rims = shapely.buffer(outlines[taught], RIM_M, quad_segs=1)
    is_open = shapely.union_all([labels.complete, *labels.rejected]).difference(shapely.union_all(labels.doubtful))
    knowledge = Knowledge(
        outlines[taught], np.array(labels.rejected, object), shapely.union_all([is_open, *rims]), aside
    )
    lesson = Mixture(
        [
            (GroundLesson(mosaic, knowledge, networks["finder"]), "finder", 1),
            *_reader_lessons(mosaic, [labels.roofs[index] for index in taught], detail, networks),
        ]
    )
    shapes = [*outlines, *(face for roof in labels.roofs if roof.faces is not None for face in roof.faces), is_open]
    digest = hashlib.sha256(b"".join(shapely.to_wkb(shapes)))
    digest.update(mosaic.read(Affine.translation(*outlines[0].bounds[:2]), (16, 16))[0].tobytes())
    data = {"labels": labels.kind, "roofs": len(outlines), "detail": detail, "sha256": digest.hexdigest()}
    subject = f"{counted(len(numbers), 'roof')} in {counted(len(places), 'place')}"
    caveat = "" if exam.sees_false_roofs else "No area there is marked as complete, so false buildings went uncounted."
    return Course(networks, lesson, RATES, Exam(subject, exam, caveat, start), [data])
