"""What the plugin can ask of an engine that trains. `engine/worker/serving.py` describes the messages."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import shapely

from .jobs import tune_roofs, tune_windows
from .labels.skipped import Skipped
from .loop import State

PROGRESS_SECONDS = 0.5


def train(
    emit: Callable[..., None], kind: str, labels: str, output: str, base: str | None, stop: str, **options: Any
) -> None:
    """Ends early, with the best state so far, once the file `stop` exists."""
    told = 0.0

    def announce(summary: str, skipped: Skipped) -> None:
        shapes = [[cause, shape.wkb_hex] for cause, shape in zip(skipped.causes, skipped.shapes, strict=True)]
        emit("labels", text=summary, skipped=shapes, crs=skipped.crs and skipped.crs.to_wkt())

    def report(state: State, share: float) -> None:
        nonlocal told
        if share == 1 or time.monotonic() - told > PROGRESS_SECONDS:
            minutes, seconds = divmod(max(round(60 * options["minutes"] - state.seconds), 0), 60)
            text = "Finishing…" if share == 1 or Path(stop).exists() else f"{minutes}:{seconds:02} left"
            emit("progress", share=share, text=text, losses=state.curve, scores=state.scores)
            told = time.monotonic()

    options |= {"base": base and Path(base), "announce": announce, "report": report, "should_stop": Path(stop).exists}
    if kind == "roofs":
        area = shapely.from_wkb(options.pop("area"))
        tune_roofs([options.pop("raster")], labels, Path(output), area=area, **options)
    else:
        photos = options.pop("photos")
        tune_windows([Path(labels)], Path(output), photos=photos and Path(photos), **options)
