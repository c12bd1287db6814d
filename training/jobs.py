"""Trains a model from data set indexes into a model folder."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from ..engine.cards import CARD, FORMAT, read_card
from ..engine.devices import choose_device
from ..engine.errors import InputError
from ..engine.models import folder_with, load_network, new_network, save_model
from ..engine.outputs import check_output
from ..engine.roofs.detail import Detail
from .buildings.lesson import OVERSAMPLING, BuildingLesson
from .buildings.tiles import tiles_of
from .indexes import BUILDINGS, ROOFS, WINDOWS, read_index
from .loop import Lesson, Schedule, State, fit
from .roofs.examples import examples_of
from .roofs.lesson import RoofLesson
from .windows.examples import facades_of
from .windows.lesson import WindowLesson

ROLES = {"roofs": "reader", "buildings": "finder", "windows": "windows"}
RATES = {"compact": 1e-3, "paper": 3e-4, None: 4e-4}
"""The peak learning rate for each preset, and for fine-tuning."""
Datasets = Sequence[tuple[Path, Detail]]
"""Indexes, each with how fine its roof labels go."""


def _lesson(role: str, network: Any, datasets: Datasets) -> Lesson:
    if role == "windows":
        return WindowLesson([facades_of(read_index(path, WINDOWS)) for path, _ in datasets])
    if role == "finder":
        resolution = network.config.metres_per_pixel / OVERSAMPLING
        tiles = {path: tiles_of(read_index(path, BUILDINGS, ROOFS), resolution) for path in dict(datasets)}
        return BuildingLesson([tiles[path] for path, _ in datasets])
    sets = [examples_of(read_index(path, ROOFS, BUILDINGS), detail) for path, detail in datasets]
    if not any(sets):
        raise InputError("The data sets hold no roof whose edges enclose a face.")
    return RoofLesson(sets, network.config.stride)


@contextmanager
def _workplace(output: Path, job: dict[str, Any]) -> Iterator[Path]:
    """The folder beside the output that holds a run's checkpoint until the run is complete."""
    folder = output.with_name(f"{output.name}.training")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock", timeout=0):
            record = folder / "job.json"
            if (
                record.exists()
                and (folder / "checkpoint.safetensors").exists()
                and json.loads(record.read_bytes()) != job
            ):
                raise InputError(
                    f"{folder} holds an unfinished run with other data or settings. Delete it to start anew."
                )
            record.write_text(json.dumps(job))
            yield folder
    except Timeout:
        raise InputError(f"Another run is training {output}.") from None
    except OSError as error:
        raise InputError(f"{output} cannot be written: {error.strerror or error}.") from error
    shutil.rmtree(folder)


def train(
    kind: str,
    datasets: Datasets,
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
    """Trains the network for `kind` roofs, buildings or windows. The same call goes on from where one was stopped.

    With `preset` the network starts from ImageNet; otherwise from `base`, or from the bundled model. The
    result keeps the other network of `base`, if that has one.
    """
    role, output = ROLES[kind], output.resolve()
    if minutes <= 0 or (steps is not None and steps < 1):
        raise InputError("The budget of minutes or steps must be above 0.")
    check_output(output, overwrite, [base] if base else [])
    if output.exists() and not (output / CARD).is_file():
        raise InputError(f"{output} exists and is not a model, so it is not replaced. Choose another output.")
    torch.manual_seed(seed)
    networks = {other: load_network(other, base) for other in read_card(base)["networks"]} if base else {}
    networks[role] = new_network(role, preset) if preset else load_network(role, base)
    start = {} if preset else read_card(folder_with(role, base))
    lesson = _lesson(role, networks[role], datasets)
    data = [
        {
            "index": "/".join(path.resolve().parts[-2:]),
            "sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
            "detail": detail,
        }
        for path, detail in dict.fromkeys(datasets)
    ]
    job = {"network": role, "preset": preset, "base": start.get("name"), "seed": seed, "format": FORMAT}
    schedule = Schedule(minutes, steps, seed, RATES[preset], keep_norms=not preset)
    with _workplace(output, job | {"data": data}) as folder:
        state = fit(networks[role], lesson, schedule, choose_device(device), folder / "checkpoint.safetensors", report)
        card = {
            "name": output.name,
            "date": date.today().isoformat(),
            "terms": start.get("terms", "Those of its data, and of the ImageNet weights that it started from."),
            "data": start.get("data", []) + data,
            "training": job | {"steps": state.step, "minutes": round(state.seconds / 60, 1)},
            "scores": {},
        }
        save_model(folder / "model", networks, card)
        check_output(output, overwrite)
        if output.exists():
            output.rename(folder / "replaced")
        (folder / "model").rename(output)
    return state
