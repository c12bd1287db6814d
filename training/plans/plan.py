"""What a run trains, and how it is validated."""

from dataclasses import dataclass, field
from typing import Any

from ..tasks.base import Task
from ..validation.types import Networks, ValidationSet


@dataclass(frozen=True)
class TrainingPlan:
    networks: Networks
    """Those that are trained, and any that validation needs."""
    task: Task
    """For the one network that is trained, or for a `ModuleDict` of several."""
    rates: dict[str, float]
    """The peak learning rate of each network that is trained."""
    validation: ValidationSet | None
    data: list[dict[str, Any]] = field(default_factory=list)
    """For the card. A run goes on only with the same data."""
    remark: str = ""
    """Why there is no validation set."""
