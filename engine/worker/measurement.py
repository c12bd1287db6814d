"""What the plugin can ask of the engine to give stored roofs heights or a pitch."""

from collections.abc import Callable
from typing import Any

from ..roofs.editing.measuring import measure_roofs, measuring_edits
from ..roofs.storage.reading import StoredRoofs
from .editing import packed_edits
from .messages import Emit, throttled


def _reporter(emit: Emit) -> Callable[[float], None]:
    return throttled(lambda share: emit("progress", share=share, text="Measuring heights…"))


def write_measures(emit: Emit, **options: Any) -> str:
    """For Processing, which writes a copy."""
    return measure_roofs(on_progress=_reporter(emit), **options)


def measure(emit: Emit, path: str, **options: Any) -> dict[str, Any]:
    """For a file that is open in QGIS, which writes the edits."""
    change = measuring_edits(StoredRoofs(path), on_progress=_reporter(emit), **options)
    return {"edits": packed_edits(change.edits), "remarks": change.remarks}


OPERATIONS: dict[str, Callable[..., Any]] = {"write_measures": write_measures, "measure": measure}
