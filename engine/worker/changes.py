"""What the panel and the algorithm that compare roofs with a reference can ask of the engine."""

from collections.abc import Callable
from typing import Any

from ..roofs.changes.api import compare_roofs
from .messages import Emit


def compare(emit: Emit, **options: Any) -> str:
    return compare_roofs(**options).outcome()


OPERATIONS: dict[str, Callable[..., Any]] = {"compare": compare}
