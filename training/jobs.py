"""Trains a model from data set indexes into a model folder."""

import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import Any

import torch

from ..engine.cards import read_card
from ..engine.devices import choose_device
from ..engine.errors import InputError
from ..engine.models import folder_with, load_network, new_network, save_model
from ..engine.roofs.detail import Detail
from .buildings.lesson import OVERSAMPLING, BuildingLesson
from .buildings.tiles import tiles_of
from .indexes import BUILDINGS, ROOFS, read_index
from .loop import Lesson, Schedule, State, fit
from .roofs.examples import examples_of
from .roofs.lesson import RoofLesson

ROLES = {"roofs": "reader", "buildings": "finder"}
NEW_RATE, TUNING_RATE = 1.5e-3, 4e-4


def _lesson(role: str, network: Any, datasets: Sequence[tuple[Path, Detail]]) -> Lesson:
    if role == "finder":
        resolution = network.config.metres_per_pixel / OVERSAMPLING
        return BuildingLesson([tiles_of(read_index(path, BUILDINGS, ROOFS), resolution) for path, _ in datasets])
    sets = [examples_of(read_index(path, ROOFS, BUILDINGS), detail) for path, detail in datasets]
    if not any(sets):
        raise InputError("The data sets hold no roof whose edges enclose a face.")
    return RoofLesson(sets)


def train(
    kind: str,
    datasets: Sequence[tuple[Path, Detail]],
    output: Path,
    *,
    minutes: float = 10,
    steps: int | None = None,
    preset: str | None = None,
    base: Path | None = None,
    seed: int = 0,
    device: str = "auto",
    overwrite: bool = False,
    report: Callable[[State, float], None] = lambda state, share: None,
) -> State:
    role = ROLES[kind]
    torch.manual_seed(seed)
    network = new_network(role, preset) if preset else load_network(role, base)
    lesson = _lesson(role, network, datasets)
    schedule = Schedule(minutes, steps, seed, NEW_RATE if preset else TUNING_RATE, keep_norms=not preset)
    work = output.with_name(output.name + ".training")
    work.mkdir(parents=True, exist_ok=True)
    state = fit(network, lesson, schedule, choose_device(device), work / "checkpoint.safetensors", lambda s: report(s, s.share(schedule)))
    save_model(output, {role: network}, {"training": asdict(state)})
    return state
