"""Validates the networks now and then while they train, and keeps their best state."""

import time
from pathlib import Path

from torch import nn

from .. import checkpoints
from ..trainer import Schedule, State
from .types import Networks, Result, ValidationSet

MOST_VALIDATIONS, VALIDATION_SHARE = 12, 0.06
"""Validations are as far apart as keeps them within this share of the budget."""


class Validator:
    """Scores the base at once. `trained` holds those of `networks` that change."""

    def __init__(
        self, validation: ValidationSet, networks: Networks, trained: nn.Module, schedule: Schedule, path: Path
    ) -> None:
        self._validation, self._networks, self._trained, self._schedule, self._path = (
            validation,
            networks,
            trained,
            schedule,
            path,
        )
        self.before = self._evaluate(validation.base)
        self._validated_at: float | None = None
        self._best: dict[str, float] = checkpoints.read(path, "best")[1] if path.exists() else {"score": -1}
        self._best_result: Result | None = None

    def _evaluate(self, networks: Networks | None = None) -> Result:
        began, was_training = time.monotonic(), self._trained.training
        self._trained.eval()
        result = self._validation.evaluate(networks or self._networks)
        self._trained.train(was_training)
        self._cost = time.monotonic() - began
        return result

    def _validate(self, state: State) -> None:
        result = self._evaluate()
        state.seconds += self._cost
        state.scores.append([round(state.seconds, 1), result.score])
        if result.score >= self._best["score"]:
            self._best, self._best_result = {"score": result.score, "step": state.step}, result
            checkpoints.write(self._path, self._trained.state_dict(), best=self._best)

    def follow(self, state: State) -> None:
        share, schedule = state.share(self._schedule), self._schedule
        gap = max(
            1 / MOST_VALIDATIONS, 0 if schedule.steps else self._cost / VALIDATION_SHARE / (60 * schedule.minutes)
        )
        if self._validated_at is None:
            self._validated_at = share
        if self._validated_at + gap < share < 1 - gap / 2:
            self._validate(state)
            self._validated_at = state.share(schedule)

    def finish(self, state: State) -> tuple[Result, int] | None:
        """Puts the best state into the networks, and gives its result and its step. None if nothing was trained."""
        if state.step:
            self._validate(state)
        if not self._path.exists():
            return None
        self._trained.load_state_dict(checkpoints.read(self._path, "best")[0])
        return self._best_result or self._evaluate(), int(self._best["step"])
