"""Courses from data set indexes."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...engine.cards import read_card
from ...engine.devices import Device
from ...engine.errors import InputError
from ...engine.models import folder_with, load_network, new_network
from ...engine.roofs.detail import Detail
from ..buildings.lesson import OVERSAMPLING, BuildingLesson
from ..buildings.tiles import tiles_of
from ..indexes import BUILDINGS, ROOFS, WINDOWS, Row, read_index
from ..loop import Lesson
from ..roofs.examples import examples_of
from ..roofs.lesson import RoofLesson
from ..windows.examples import facades_of
from ..windows.lesson import WindowLesson
from .course import Course, Mixture
from .index_exam import LEAST_ROWS, roof_exam, set_aside
from .own_photos import OwnPhotos
from .ridges import Rehearsal
from .windows import RATES, window_exam

ROLES = {"roofs": "reader", "buildings": "finder", "windows": "windows"}
FORMATS = {"roofs": (ROOFS, BUILDINGS), "buildings": (BUILDINGS, ROOFS), "windows": (WINDOWS,)}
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


def dataset_course(
    kind: str, datasets: Datasets, preset: str | None, base: Path | None, rate: float, device: Device
) -> Course:
    """A new network, from a `preset`, is taught every row and takes no exam."""
    role, rows = ROLES[kind], {path: read_index(path, *FORMATS[kind]) for path in dict(datasets)}
    networks = {role: new_network(role, preset) if preset else load_network(role, base)}
    digests = {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in rows}
    data = [
        {"index": "/".join(path.resolve().parts[-2:]), "sha256": digests[path], "detail": detail}
        for path, detail in dict.fromkeys(datasets)
    ]
    exam, remark = None, ""
    if not preset:
        seen = {entry.get("sha256") for entry in read_card(folder_with(role, base)).get("data", [])}
        examined = kind if kind != "roofs" or any(own[0].has(ROOFS) for own in rows.values()) else "buildings"
        aside = set_aside({path: own for path, own in rows.items() if digests[path] not in seen}, FORMATS[examined][0])
        images = {row.path for own in aside.values() for row in own}
        rows = {path: [row for row in own if row.path not in images] for path, own in rows.items()}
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
            networks |= {other: load_network(other, base) for other in {"reader", ROLES[examined]} - {role}}
            exam = roof_exam(
                examined, [(own, dict(datasets).get(path, Detail.MAIN)) for path, own in aside.items()], device
            )
    lesson = _lesson(role, networks[role], datasets, {path: rows[path] for path, _ in datasets}, bool(preset))
    return Course(networks, lesson, RATES if role == "windows" and not preset else {role: rate}, exam, data, remark)
