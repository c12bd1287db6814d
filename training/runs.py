"""Carries out a training plan, and writes the model's folder."""

import json
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from torch import nn

from ..engine.errors import InputError
from ..engine.io.outputs import kept_for, working_on
from ..engine.io.provenance import record_provenance
from ..engine.modeling.cards import FORMAT, digest_of, read_card
from ..engine.modeling.model_files import folder_with, load_network, save_model
from ..engine.runtime.devices import choose_device
from .labels.skipped import Skipped
from .model_folder import PICTURE, SKIPPED, check_model_output, put_model
from .plans.plan import TrainingPlan
from .tasks.base import Mixture
from .trainer import Schedule, State, fit
from .validation.comparison import draw_comparison
from .validation.validator import Validator
from .validation.verdict import verdict

CHECKPOINT = "checkpoint.safetensors"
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
        check_model_output(self.output, self.overwrite, self.base)


@contextmanager
def _work_folders(output: Path, job: dict[str, Any]) -> Iterator[tuple[Path, Path]]:
    """An empty folder for the new model, and one that holds the run's checkpoints until it is complete."""
    with working_on(output) as scratch:
        (kept := kept_for(output)).mkdir(exist_ok=True)
        record = kept / "job.json"
        if not (record.exists() and any(kept.glob("*.safetensors"))):
            record.write_text(json.dumps(job))
        elif json.loads(record.read_bytes()) != job:
            raise InputError(
                f"The hidden folder {kept.parent} holds an unfinished run with other data or settings, or from "
                "another version. Delete it to start anew, or choose another output."
            )
        (scratch / "model").mkdir()
        try:
            yield scratch / "model", kept
        except SafetensorError as error:
            raise OSError(str(error)) from error


def _plot(state: State, share: float, plotted: set[str]) -> None:
    """A loss that first comes up late is added to the earlier points too, so that the curve does not jump."""
    late = sum(loss for name, loss in state.losses.items() if plotted and name not in plotted)
    state.curve = [[seconds, loss + late] for seconds, loss in state.curve]
    plotted.update(state.losses)
    if len(state.curve) < share * CURVE_POINTS:
        state.curve.append([round(state.seconds, 1), sum(state.losses.values())])


def _train(plan: TrainingPlan, run: Run, is_new: bool, draft: Path, kept: Path) -> tuple[State, dict[str, Any]]:
    """Leaves the networks at their best, and returns what the card says of that."""
    trained_on = {role: plan.networks[role] for role in plan.rates}
    trained = nn.ModuleDict(trained_on) if isinstance(plan.task, Mixture) else next(iter(trained_on.values()))
    rate = max(plan.rates.values())
    shares = {role: own / rate for role, own in plan.rates.items()}
    schedule = Schedule(run.minutes, run.steps, run.seed, rate, keep_norms=not is_new, shares=shares)
    validator = plan.validation and Validator(
        plan.validation, plan.networks, trained, schedule, kept / "best.safetensors"
    )

    plotted: set[str] = set()

    def report(state: State, share: float) -> None:
        if validator:
            state.scores = state.scores or [[0, validator.before.score]]
            _plot(state, share, plotted)
            validator.follow(state)
        run.report(state, share)

    state = fit(trained, plan.task, schedule, choose_device(run.device), kept / CHECKPOINT, report, run.should_stop)
    best = validator and validator.finish(state)
    if not (best or state.step):
        raise InputError("The run was stopped before it had learnt anything.")
    if not (plan.validation and validator and best):
        return state, {"scores": {}} | ({"verdict": {"better": False, "text": plan.remark}} if plan.remark else {})
    run.report(state, min(state.share(schedule), 1))
    draw_comparison(validator.before, best[0], draft / PICTURE)
    judged = verdict(validator.before, best[0], plan.validation) | {"step": best[1]}
    return state, {"scores": {"validation": best[0].figures}, "verdict": judged}


def train_model(plan: TrainingPlan, run: Run, preset: str | None = None, skipped: Skipped | None = None) -> State:
    """The model also keeps those networks of the base that the plan does not train."""
    output, base = run.output.resolve(), run.base
    untrained = {role: load_network(role, base) for role in read_card(base)["networks"]} if base else {}
    homes = {} if preset else {role: folder_with(role, base) for role in plan.rates}
    starts = [read_card(home) for home in dict.fromkeys(homes.values())]
    weights = b"".join((home / f"{role}.safetensors").read_bytes() for role, home in homes.items())
    digest = digest_of(weights) if homes else None
    job = {"network": " and ".join(plan.rates), "preset": preset, "base": digest, "seed": run.seed, "format": FORMAT}
    origin = {"base": read_card(base).get("name") if base and base in homes.values() else digest and "Bundled"}
    with _work_folders(output, job | {"data": plan.data}) as (draft, kept):
        state, judged = _train(plan, run, bool(preset), draft, kept)
        terms = " ".join(dict.fromkeys(str(start["terms"]) for start in starts if "terms" in start))
        card = {
            "name": output.name,
            "date": date.today().isoformat(),
            "terms": terms or "Those of its data, and of the ImageNet weights that it started from.",
            "data": [entry for start in starts for entry in start.get("data", [])] + plan.data,
            "training": job | origin | {"steps": state.step, "minutes": round(state.seconds / 60, 1)},
        }
        save_model(draft, untrained | {role: plan.networks[role] for role in plan.rates}, card | judged)
        if skipped:
            skipped.save(draft / SKIPPED)
        if (draft / SKIPPED).exists():
            record_provenance(draft / SKIPPED, "", output.name)
        check_model_output(output, run.overwrite, base)
        put_model(draft, output)
    return state
