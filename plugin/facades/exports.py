"""Has the engine write a report, a table or a rectified view from a GeoPackage that is open in QGIS."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from pathlib import Path

from ..client.engine import Engine, progress_to
from ..client.tasks import Task
from ..editing.features import value
from ..editing.snapshots import snapshot
from ..files import scratch
from .controller import SurveyController
from .quads import quad_of


def export(engine: Engine, path: Path, target: Path, by: str, task: Task) -> list[str]:
    """Returns what the user should know of it."""
    with scratch() as folder:
        arguments = {"geopackage": str(snapshot(path, folder / path.name)), "folder": str(path.parent), "by": by}
        kind = "report" if target.suffix.lower() == ".html" else "output"
        return engine.request(
            "export_windows",
            {**arguments, kind: str(target), "overwrite": True},
            task.isCanceled,
            progress_to(task.report),
        )


def rectify(controller: SurveyController, selection: set[int], path: Path, say: Callable[[str], None]) -> None:
    """Saves a view of the selected windows' wall, or else of the wall with the most windows."""
    windows = [window for window in controller.windows if len(quad_of(window)) == 4]
    if not controller.survey or controller.photo is None or not windows:
        return
    chosen = [window for window in windows if window.id() in selection] or windows
    wall = Counter(value(window, "wall") for window in chosen).most_common(1)[0][0]
    arguments = {
        "path": str(controller.survey.file(controller.photo)),
        "size": (controller.photo["width"], controller.photo["height"]),
        "quads": [quad_of(window) for window in windows if value(window, "wall") == wall],
        "field_of_view": value(controller.photo, "field_of_view"),
        "model": value(controller.photo, "model"),
        "output": str(path),
    }
    controller.ask(
        "Rectifying a wall",
        lambda task: controller.engine.request("rectify", arguments, task.isCanceled),
        lambda _: say(f"Saved wall {wall} as {path}"),
    )
