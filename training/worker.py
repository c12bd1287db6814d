"""What the plugin can ask of an engine that trains. `engine/worker/server.py` describes the messages."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import shapely

from ..engine.worker.messages import throttled
from .api import tune_roofs, tune_windows
from .labels.skipped import Skipped
from .trainer import State

PROGRESS_SECONDS = 0.5


def train(
    emit: Callable[..., None], kind: str, labels: str, output: str, base: str | None, stop: str, **options: Any
) -> None:
    """Ends early, with the best state so far, once the file `stop` exists."""

    def announce(summary: str, skipped: Skipped) -> None:
        shapes = [[cause, shape.wkb_hex] for cause, shape in zip(skipped.causes, skipped.shapes, strict=True)]
        emit("labels", text=summary, skipped=shapes, crs=skipped.crs and skipped.crs.to_wkt())

    def emit_progress(state: State, share: float) -> None:
        minutes, seconds = divmod(max(round(60 * options["minutes"] - state.seconds), 0), 60)
        text = "Finishing…" if share == 1 or Path(stop).exists() else f"{minutes}:{seconds:02} left"
        emit("progress", share=share, text=text, losses=state.curve, scores=state.scores)

    now_and_then = throttled(emit_progress, PROGRESS_SECONDS)

    def report(state: State, share: float) -> None:
        now_and_then(state, share, final=share == 1)

    options |= {"base": base and Path(base), "announce": announce, "report": report, "should_stop": Path(stop).exists}
    if kind == "roofs":
        area = shapely.from_wkb(options.pop("area"))
        tune_roofs([options.pop("raster")], labels, Path(output), area=area, **options)
    else:
        photos = options.pop("photos")
        tune_windows([Path(labels)], Path(output), photos=photos and Path(photos), **options)
