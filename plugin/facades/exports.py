"""Has the engine write a report, a table or a rectified view from a GeoPackage that is open in QGIS."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from pathlib import Path

from qgis.PyQt.QtWidgets import QFileDialog, QWidget

from ..client.engine import Engine, progress_to
from ..client.tasks import Task
from ..client.vectors import copy_layers
from ..common import PluginError
from ..files import scratch
from .controller import SurveyController
from .quads import quad_of
from .survey import ROLES, value


def ask_where(parent: QWidget, title: str, suggestion: Path, kinds: dict[str, str]) -> Path | None:
    """A file to write, with one of the endings in `kinds`. The user has agreed to replace it if it exists."""
    endings = {f"{label} (*{ending})": ending for ending, label in kinds.items()}
    name, kind = QFileDialog.getSaveFileName(parent, title, str(suggestion), ";;".join(endings))
    if not name or Path(name).suffix.lower() in kinds:
        return Path(name) if name else None
    if (path := Path(name + endings.get(kind, next(iter(kinds))))).exists():
        raise PluginError(f"{path.name} exists already. To replace it, choose it by its full name.")
    return path


def export(engine: Engine, path: Path, target: Path, task: Task) -> str:
    with scratch() as folder:
        copy_layers(path, ROLES, copy := folder / "windows.gpkg")
        kind = "report" if target.suffix.lower() == ".html" else "output"
        return engine.request(
            "export_windows",
            {"geopackage": str(copy), "folder": str(path.parent), kind: str(target), "overwrite": True},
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
        "output": str(path),
    }
    controller.ask(
        "Rectifying a wall",
        lambda task: controller.engine.request("rectify", arguments, task.isCanceled),
        lambda _: say(f"Saved wall {wall} as {path}"),
    )
