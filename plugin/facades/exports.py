"""Has the engine write a report or a table from a GeoPackage that is open in QGIS."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsCoordinateTransformContext, QgsVectorFileWriter
from qgis.PyQt.QtWidgets import QFileDialog, QWidget

from ..common import PluginError
from ..core.client import Engine
from ..core.layers import open_layer
from ..core.request import scratch
from ..core.tasks import Task
from .survey import ROLES


def ask_where(parent: QWidget, title: str, suggestion: Path, kinds: dict[str, str]) -> Path | None:
    """A file to write, with one of the endings in `kinds`. The user has agreed to replace it if it exists."""
    endings = {f"{label} (*{ending})": ending for ending, label in kinds.items()}
    name, kind = QFileDialog.getSaveFileName(parent, title, str(suggestion), ";;".join(endings))
    if not name or Path(name).suffix.lower() in kinds:
        return Path(name) if name else None
    if (path := Path(name + endings.get(kind, next(iter(kinds))))).exists():
        raise PluginError(f"{path.name} exists already. To replace it, choose it by its full name.")
    return path


def _copy(path: Path, copy: Path) -> None:
    for role in ROLES:
        options = QgsVectorFileWriter.SaveVectorOptions()
        options.layerName = role
        if copy.exists():
            options.actionOnExistingFile = QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
        layer, context = open_layer(path, role), QgsCoordinateTransformContext()
        error, message, *_ = QgsVectorFileWriter.writeAsVectorFormatV3(layer, str(copy), context, options)
        if error != QgsVectorFileWriter.WriterError.NoError:
            raise PluginError(f"{path.name} cannot be copied for the engine: {message}")


def export(engine: Engine, path: Path, target: Path, task: Task) -> str:
    """The engine gets a copy, since it never touches a file that QGIS has open."""
    with scratch() as folder:
        _copy(path, copy := folder / "windows.gpkg")
        kind = "report" if target.suffix.lower() == ".html" else "output"
        return engine.request(
            "export_windows",
            {"geopackage": str(copy), "folder": str(path.parent), kind: str(target), "overwrite": True},
            task.isCanceled,
            lambda message: task.report(message["share"], message["text"]),
        )
