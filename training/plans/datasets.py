"""Training plans from data set indexes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...engine.errors import InputError
from ...engine.modeling.cards import data_digests, digest_of, read_card
from ...engine.modeling.model_files import folder_with, load_network, new_network
from ...engine.roofs.detail import Detail
from ...engine.runtime.devices import Device
from ..datasets.facades import facades_of
from ..datasets.indexes import BUILDINGS, ROOFS, WINDOWS, Row, read_index
from ..datasets.roofs import examples_of
from ..datasets.tiles import GEOREFERENCED, cutouts_of, tiles_of
from ..tasks.base import Mixture, Task
from ..tasks.cornerformer.distillation import DistillationTask
from ..tasks.cornerformer.task import RoofTask
from ..tasks.quadwindow.fine_tuning import FineTuningTask
from ..tasks.quadwindow.task import WindowTask
from ..tasks.segmenter.task import OVERSAMPLING, SegmenterTask
from ..validation.indexes import LEAST_ROWS, hold_out, roof_validation
from .plan import TrainingPlan
from .windows import RATES, window_validation

ROLES = {"roofs": "reader", "buildings": "finder", "windows": "windows"}
FORMATS = {"roofs": (ROOFS, BUILDINGS), "buildings": (BUILDINGS, ROOFS), "windows": (WINDOWS,)}
Datasets = Sequence[tuple[Path, Detail]]
"""Indexes, each with how fine its roof labels go."""


def _segmenter_task(sets: list[list[Row]], metres_per_pixel: float) -> Task:
    """Roof crops with no place on the map are pasted into the tiles of the other sets."""
    pixel, distinct = metres_per_pixel / OVERSAMPLING, {rows[0].index: rows for rows in sets}
    loose = [index for index, rows in distinct.items() if not (rows[0].has(BUILDINGS) or rows[0].has(GEOREFERENCED))]
    cutouts = [] if len(loose) == len(distinct) else [c for i in loose for c in cutouts_of(distinct.pop(i), pixel)]
    tiles = {index: tiles_of(rows, pixel) for index, rows in distinct.items()}
    return SegmenterTask([tiles[rows[0].index] for rows in sets if rows[0].index in tiles], metres_per_pixel, cutouts)


def dataset_task(role: str, network: Any, datasets: Datasets, rows: dict[Path, list[Row]], is_new: bool) -> Task:
    if role == "windows":
        return (WindowTask if is_new else FineTuningTask)([facades_of(rows[path]) for path, _ in datasets])
    if role == "finder":
        return _segmenter_task([rows[path] for path, _ in datasets], network.config.metres_per_pixel)
    sets = [examples_of(rows[path], detail) for path, detail in datasets]
    if not any(sets):
        raise InputError("The data sets hold no roof whose edges enclose a face.")
    task = RoofTask(sets, network.config.stride)
    if is_new or any(example.detail is not Detail.OUTLINE for example in task.examples):
        return task
    return Mixture([(task, role, 2), (DistillationTask(network), role, 1)])


def data_entries(datasets: Datasets) -> list[dict[str, Any]]:
    """What a card says of each index."""
    return [
        {"index": "/".join(path.resolve().parts[-2:]), "digest": digest_of(path.read_bytes()), "detail": detail}
        for path, detail in dict.fromkeys(datasets)
    ]


def dataset_plan(
    kind: str, datasets: Datasets, preset: str | None, base: Path | None, rate: float, device: Device
) -> TrainingPlan:
    """A new network, from a `preset`, trains on every row and is not validated."""
    role, rows = ROLES[kind], {path: read_index(path, *FORMATS[kind]) for path in dict(datasets)}
    networks = {role: new_network(role, preset) if preset else load_network(role, base)}
    digests = {path: digest_of(path.read_bytes()) for path in rows}
    data = data_entries(datasets)
    validation, remark = None, ""
    if not preset:
        seen = data_digests(read_card(folder_with(role, base)))
        validated = kind if kind != "roofs" or any(own[0].has(ROOFS) for own in rows.values()) else "buildings"
        held_out = hold_out(
            {path: own for path, own in rows.items() if digests[path] not in seen}, FORMATS[validated][0]
        )
        images = {row.path for own in held_out.values() for row in own}
        rows = {path: [row for row in own if row.path not in images] for path, own in rows.items()}
        datasets = [(path, detail) for path, detail in datasets if rows[path]]
        if seen >= set(digests.values()):
            remark = (
                "There is no verdict: the base has seen all these images. Compare on others, with mansard evaluate."
            )
        elif not images:
            remark = f"There is no verdict: it needs an index of {validated} with at least {LEAST_ROWS} images."
        elif kind == "windows":
            validation = window_validation(facades_of([row for own in held_out.values() for row in own]), device)
        else:
            networks |= {other: load_network(other, base) for other in {"reader", ROLES[validated]} - {role}}
            validation = roof_validation(
                validated, [(own, dict(datasets).get(path, Detail.MAIN)) for path, own in held_out.items()], device
            )
    task = dataset_task(role, networks[role], datasets, {path: rows[path] for path, _ in datasets}, bool(preset))
    return TrainingPlan(
        networks, task, RATES if role == "windows" and not preset else {role: rate}, validation, data, remark
    )
