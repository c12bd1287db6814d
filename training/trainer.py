"""The one training loop: budgeted by time or by steps, seeded, and resumable."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from torch import Tensor, nn

from ..engine.runtime.devices import Device
from . import checkpoints
from .batches import batches
from .tasks.base import Task

CHECKPOINT_SECONDS = 60
WARM_UP, DECAY_FROM, FREEZE_NORMS_FROM = 0.02, 0.3, 0.6
TUNING_WARM_UP = 0.08
"""A short run needs a larger share, or its first steps undo what the network knew."""
BACKBONE_RATE = 0.3


@dataclass(frozen=True)
class Schedule:
    minutes: float
    steps: int | None
    """Replaces `minutes`. Only a run of so many steps repeats exactly, since the rate follows the budget."""
    seed: int
    rate: float
    keep_norms: bool
    """Keep the batch norms' statistics from the start, as fine-tuning on a few labels must."""
    shares: dict[str, float] = field(default_factory=dict)
    """The share of the rate for each network of a `ModuleDict`."""


@dataclass
class State:
    step: int = 0
    seconds: float = 0.0
    losses: dict[str, float] = field(default_factory=dict)
    """Running means."""
    curve: list[list[float]] = field(default_factory=list)
    """Seconds, and the sum of the losses then."""
    scores: list[list[float]] = field(default_factory=list)
    """Seconds, and the score then on labels that are held out."""

    def share(self, schedule: Schedule) -> float:
        return self.step / schedule.steps if schedule.steps else self.seconds / (60 * schedule.minutes)


def _optimiser(network: nn.Module, shares: dict[str, float]) -> torch.optim.Optimizer:
    groups: dict[tuple[float, bool], list[Tensor]] = {}
    for name, parameter in network.named_parameters():
        path = name.split(".")
        share = shares.get(path[0], 1.0) * (BACKBONE_RATE if "backbone" in path[:2] else 1.0)
        groups.setdefault((share, parameter.ndim > 1), []).append(parameter)
    settings = [
        {"params": parameters, "share": share, "weight_decay": 0.05 * matrix}
        for (share, matrix), parameters in groups.items()
    ]
    return torch.optim.AdamW(settings, betas=(0.9, 0.99), fused=True)


def fit(
    network: nn.Module,
    task: Task,
    schedule: Schedule,
    device: Device,
    checkpoint: Path,
    report: Callable[[State, float], None],
    should_stop: Callable[[], bool] = lambda: False,
) -> State:
    """Trains until the budget is spent, going on from `checkpoint` if it exists."""
    if device.name == "cuda":
        network.requires_grad_(True)
    optimiser = _optimiser(device.place(network), schedule.shares)
    scaler = torch.amp.GradScaler(device.name, enabled=device.precision == torch.float16)
    state = State(**checkpoints.resume(checkpoint, network, optimiser)) if checkpoint.exists() else State()
    norms = [module for module in network.modules() if isinstance(module, nn.BatchNorm2d)]
    saved_at, warm_up = state.seconds, TUNING_WARM_UP if schedule.keep_norms else WARM_UP
    drawn = batches(task.draw, schedule.seed, state.step, device.batch_scale, device)
    network.train()
    while (share := state.share(schedule)) < 1 and not should_stop():
        began = time.monotonic()
        rate = schedule.rate * min((share + 1e-4) / warm_up, 1, (1 - share) / (1 - DECAY_FROM))
        for group in optimiser.param_groups:
            group["lr"] = rate * group["share"]
        # A batch holds crops of one size, so its statistics are not those of the whole set. The
        # later steps use the averages that prediction will use.
        for norm in norms:
            norm.momentum = 0.02
            if schedule.keep_norms or share > FREEZE_NORMS_FROM:
                norm.eval()
        batch = next(drawn)
        torch.manual_seed(schedule.seed + 1009 * state.step)
        with device.autocast():
            losses = task.losses(network, batch)
        values = torch.stack(list(losses.values()))
        optimiser.zero_grad()
        scaler.scale(values.sum()).backward()
        scaler.unscale_(optimiser)
        nn.utils.clip_grad_norm_(network.parameters(), 2.0, foreach=device.name != "mps")
        scaler.step(optimiser)
        scaler.update()
        state.step += 1
        for name, loss in zip(losses, values.tolist(), strict=True):
            mean = state.losses.get(name, loss)
            state.losses[name] = mean + (loss - mean) * max(0.01, 1 / state.step)
        state.seconds += time.monotonic() - began
        if state.seconds - saved_at > min(CHECKPOINT_SECONDS, 2 + state.seconds / 4):
            checkpoints.save(checkpoint, network, optimiser, asdict(state))
            saved_at = state.seconds
        report(state, min(state.share(schedule), 1))
    network.eval()
    return state
