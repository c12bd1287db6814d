"""Courses from data set indexes."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ...engine.arrays import Array
from ...engine.cards import read_card
from ...engine.devices import Device
from ...engine.errors import InputError
from ...engine.models import folder_with, load_network, new_network
from ...engine.roofs.detail import Detail
from ...engine.roofs.finder import Finder
from ...engine.roofs.reader import Reader
from ..buildings.lesson import OVERSAMPLING, BuildingLesson
from ..buildings.tiles import tiles_of
from ..evaluation import building_results, roof_results, scores
from ..indexes import BUILDINGS, ROOFS, WINDOWS, Row, read_index
from ..labels.skipped import counted
from ..loop import Lesson
from ..roofs.examples import examples_of
from ..roofs.lesson import RoofLesson
from ..windows.examples import facades_of
from ..windows.lesson import WindowLesson
from .course import VIEWS, Course, Exam, Mixture, Networks, Result, View, spread
from .own_photos import OwnPhotos
from .places import places_aside
from .ridges import Rehearsal
from .windows import RATES, window_exam

ROLES = {"roofs": "reader", "buildings": "finder", "windows": "windows"}
FORMATS = {"roofs": (ROOFS, BUILDINGS), "buildings": (BUILDINGS, ROOFS), "windows": (WINDOWS,)}
LEAST_ROWS = 4
MOST_ASIDE: dict[tuple[str, ...], int] = {ROOFS: 100, BUILDINGS: 8, WINDOWS: 12}
Datasets = Sequence[tuple[Path, Detail]]
"""Indexes, each with how fine its roof labels go."""


def _lesson(role: str, network: Any, datasets: Datasets, rows: dict[Path, list[Row]], is_new: bool) -> Lesson:
    if role == "windows":
        return (WindowLesson if is_new else OwnPhotos)([facades_of(rows[path]) for path, _ in datasets])
    if role == "finder":
        tiles = {path: tiles_of(own, network.config.metres_per_pixel / OVERSAMPLING) for path, own in rows.items()}
        return BuildingLesson([tiles[path] for path, _ in datasets])
    sets = [examples_of(rows[path], detail) for path, detail in datasets]
    if not any(sets):
        raise InputError("The data sets hold no roof whose edges enclose a face.")
    lesson = RoofLesson(sets, network.config.stride)
    if is_new or any(example.detail is not Detail.OUTLINE for example in lesson.examples):
        return lesson
    return Mixture([(lesson, role, 2), (Rehearsal(network), role, 1)])


def _aside(rows: list[Row], most: int) -> list[Row]:
    """By place where rows have bounds. Otherwise in runs, since an index's neighbours often are so on the ground."""
    first = list({str(row.fields["image"]): row for row in rows}.values())
    if len(first) < LEAST_ROWS:
        return []
    try:
        points = np.array([row.fields["bounds"] for row in first], float).reshape(len(first), 2, 2).mean(1)
    except (KeyError, ValueError, TypeError):
        points = np.column_stack([np.arange(len(first)), np.zeros(len(first))])
    return [first[index] for members, _ in places_aside(points, most, max(most // 5, 1)) for index in members]


def _view(row: Row, found: dict[str, Any]) -> View:
    own = Row(row.fields | found, row.index, row.line)
    if "buildings" in found:
        return View(row.image(), row.buildings(), own.buildings())
    return View(row.image(), row.graph().faces(), own.graph().faces() if found["edges"] else shapely.empty(0))


def _roof_exam(kind: str, sets: list[tuple[list[Row], Detail]], device: Device) -> Exam:
    rows = [row for own, _ in sets for row in own]

    def take(networks: Networks) -> Result:
        reader = Reader(networks["reader"], device)
        results: list[tuple[dict[str, Any], Array]] = []
        for own, detail in sets:
            if kind == "roofs":
                results += roof_results(own, reader, detail)
            else:
                results += building_results(own, Finder(networks["finder"], device), reader, detail)
        views = [_view(rows[index], results[index][0]) for index in spread(len(rows), VIEWS)]
        return Result(scores(kind, [counts for _, counts in results]), views)

    return Exam(counted(len(rows), "roof" if kind == "roofs" else "tile"), take)


def dataset_course(
    kind: str, datasets: Datasets, preset: str | None, base: Path | None, rate: float, device: Device
) -> Course:
    """A new network, from a `preset`, is taught every row and takes no exam."""
    role, rows = ROLES[kind], {path: read_index(path, *FORMATS[kind]) for path in dict(datasets)}
    networks = {role: new_network(role, preset) if preset else load_network(role, base)}
    digests = {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in rows}
    data = [
        {
            "index": "/".join(path.resolve().parts[-2:]),
            "sha256": digests[path],
            "detail": detail,
        }
        for path, detail in dict.fromkeys(datasets)
    ]
    exam, remark = None, ""
    if not preset:
        seen = {entry.get("sha256") for entry in read_card(folder_with(role, base)).get("data", [])}
        examined = kind if kind != "roofs" or any(own[0].has(ROOFS) for own in rows.values()) else "buildings"
        fields = FORMATS[examined][0]
        paths = [path for path, own in rows.items() if own[0].has(fields) and digests[path] not in seen]
        aside = {path: _aside(rows[path], max(MOST_ASIDE[fields] // len(paths), 1)) for path in paths}
        images = {(path.parent / str(row.fields["image"])).resolve() for path, own in aside.items() for row in own}
        for path, own in rows.items():
            rows[path] = [row for row in own if (path.parent / str(row.fields["image"])).resolve() not in images]
        datasets = [(path, detail) for path, detail in datasets if rows[path]]
        if seen >= set(digests.values()):
            remark = (
                "There is no verdict: the base has seen all these images. Compare on others, with mansard evaluate."
            )
        elif not images:
            remark = f"There is no verdict: it needs an index of {examined} with at least {LEAST_ROWS} images."
        elif kind == "windows":
            exam = window_exam(facades_of([row for own in aside.values() for row in own]), device)
        else:
            for other in {"reader", "finder" if examined == "buildings" else "reader"} - {role}:
                networks[other] = load_network(other, base)
            exam = _roof_exam(
                examined, [(own, dict(datasets).get(path, Detail.MAIN)) for path, own in aside.items()], device
            )
    lesson = _lesson(role, networks[role], datasets, {path: rows[path] for path, _ in datasets}, bool(preset))
    return Course(networks, lesson, RATES if role == "windows" and not preset else {role: rate}, exam, data, remark)
