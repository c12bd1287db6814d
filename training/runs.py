"""Runs a course into a model folder."""

import hashlib
import json
import math
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from safetensors import SafetensorError
from torch import nn

from ..engine.errors import InputError
from ..engine.io.outputs import check_output, writing
from ..engine.modeling.cards import BUNDLED, CARD, FORMAT, read_card
from ..engine.modeling.model_files import folder_with, load_network, save_model
from ..engine.runtime.devices import choose_device
from .labels.skipped import Skipped
from .plans.plan import TrainingPlan
from .tasks.base import Mixture
from .trainer import Schedule, State, fit
from .validation.validator import Validator
from .validation.verdict import PICTURE, draw_comparison, verdict

CHECKPOINT, SKIPPED = "checkpoint.safetensors", "skipped.gpkg"
CURVE_POINTS = 150


@dataclass(frozen=True)
class Run:
    """Whatever is trained, the same run goes on from where one was stopped."""

    output: Path
    minutes: float = 10
    steps: int | None = None
    """Replaces `minutes`, and makes the run repeat exactly."""
    base: Path | None = None
    seed: int = 0
    device: str = "auto"
    overwrite: bool = False
    report: Callable[[State, float], None] = lambda state, share: None
    should_stop: Callable[[], bool] = lambda: False
    """Ends the run early, with its best state so far."""

    def __post_init__(self) -> None:
        if not 0 < self.minutes < math.inf or (self.steps is not None and self.steps < 1):
            raise InputError("The budget of minutes or steps must be above 0.")
        check_output(self.output, self.overwrite, filter(None, [self.base, *BUNDLED.values()]))
        if self.output.exists() and not (self.output / CARD).is_file():
            raise InputError(f"{self.output} exists and is not a model, so it is not replaced. Choose another output.")


@contextmanager
def _workplace(output: Path, job: dict[str, Any]) -> Iterator[Path]:
    """The folder beside the output that holds a run's checkpoint until the run is complete."""
    folder = output.with_name(f"{output.name}.training")
    with writing(output):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(folder / "lock", timeout=0):
                record = folder / "job.json"
                if not (record.exists() and any(folder.glob("*.safetensors"))):
                    record.write_text(json.dumps(job))
                elif json.loads(record.read_bytes()) != job:
                    raise InputError(
                        f"{folder} holds an unfinished run with other data or settings, or from another version. "
                        "Delete it to start anew."
                    )
                yield folder
        except Timeout:
            raise InputError(f"Another run is training {output}.") from None
        except SafetensorError as error:
            raise OSError(str(error)) from error
    shutil.rmtree(folder)


def _plot(state: State, share: float, plotted: set[str]) -> None:
    """A loss that first comes up late is added to the earlier points too, so that the curve does not jump."""
    late = sum(loss for name, loss in state.losses.items() if plotted and name not in plotted)
    state.curve = [[seconds, loss + late] for seconds, loss in state.curve]
    plotted.update(state.losses)
    if len(state.curve) < share * CURVE_POINTS:
        state.curve.append([round(state.seconds, 1), sum(state.losses.values())])


def _learn(plan: TrainingPlan, run: Run, is_new: bool, folder: Path) -> tuple[State, dict[str, Any]]:
    """Leaves the networks at their best, and returns what the card says of that."""
    trained_on = {role: plan.networks[role] for role in plan.rates}
    trained = nn.ModuleDict(trained_on) if isinstance(plan.task, Mixture) else next(iter(trained_on.values()))
    rate = max(plan.rates.values())
    shares = {role: own / rate for role, own in plan.rates.items()}
    schedule = Schedule(run.minutes, run.steps, run.seed, rate, keep_norms=not is_new, shares=shares)
    validator = plan.validation and Validator(
        plan.validation, plan.networks, trained, schedule, folder / "best.safetensors"
    )

    plotted: set[str] = set()

    def report(state: State, share: float) -> None:
        if validator:
            state.scores = state.scores or [[0, validator.before.score]]
            _plot(state, share, plotted)
            validator.follow(state)
        run.report(state, share)

    state = fit(trained, plan.task, schedule, choose_device(run.device), folder / CHECKPOINT, report, run.should_stop)
    best = validator and validator.finish(state)
    if not (best or state.step):
        raise InputError("The run was stopped before it had learnt anything.")
    if not (plan.validation and validator and best):
        return state, {"scores": {}} | ({"verdict": {"better": False, "text": plan.remark}} if plan.remark else {})
    run.report(state, min(state.share(schedule), 1))
    draw_comparison(validator.before, best[0], folder / "model" / PICTURE)
    judged = verdict(validator.before, best[0], plan.validation) | {"step": best[1]}
    return state, {"scores": {"validation": best[0].figures}, "verdict": judged}


def train_model(plan: TrainingPlan, run: Run, preset: str | None = None, skipped: Skipped | None = None) -> State:
    """The model also keeps those networks of the base that the course does not train."""
    output, base = run.output.resolve(), run.base
    kept = {role: load_network(role, base) for role in read_card(base)["networks"]} if base else {}
    homes = {} if preset else {role: folder_with(role, base) for role in plan.rates}
    starts = [read_card(home) for home in dict.fromkeys(homes.values())]
    weights = b"".join((home / f"{role}.safetensors").read_bytes() for role, home in homes.items())
    digest = hashlib.sha256(weights).hexdigest() if homes else None
    job = {"network": " and ".join(plan.rates), "preset": preset, "base": digest, "seed": run.seed, "format": FORMAT}
    origin = {"base": read_card(base).get("name") if base and base in homes.values() else digest and "Bundled"}
    with _workplace(output, job | {"data": plan.data}) as folder:
        shutil.rmtree(folder / "model", ignore_errors=True)
        (folder / "model").mkdir()
        state, judged = _learn(plan, run, bool(preset), folder)
        terms = " ".join(dict.fromkeys(str(start["terms"]) for start in starts if "terms" in start))
        card = {
            "name": output.name,
            "date": date.today().isoformat(),
            "terms": terms or "Those of its data, and of the ImageNet weights that it started from.",
            "data": [entry for start in starts for entry in start.get("data", [])] + plan.data,
            "training": job | origin | {"steps": state.step, "minutes": round(state.seconds / 60, 1)},
        }
        save_model(folder / "model", kept | {role: plan.networks[role] for role in plan.rates}, card | judged)
        if skipped:
            skipped.save(folder / "model" / SKIPPED)
        check_output(output, run.overwrite)
        if output.exists():
            output.rename(folder / "replaced")
        (folder / "model").rename(output)
    return state
