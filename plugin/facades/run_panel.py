"""The upper half of the Façades tab: which photos to read, and the button that does it."""

from __future__ import annotations

import os
from itertools import count
from pathlib import Path

from qgis.core import QgsMapLayerProxyModel
from qgis.gui import QgsFileWidget, QgsMapLayerComboBox
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QFileDialog, QFormLayout, QWidget

from ..common import PluginError
from ..core.tasks import Task
from ..core.workspace import new_output
from ..setup.environment import engine_python
from ..ui.model_picker import ModelPicker
from ..ui.widgets import TaskBar, button, note
from .desk import Desk
from .request import WindowRequest


def _free_name(photos: Path) -> Path:
    """With the photos if it can be. It stays the same until a run is complete, so that a stopped run goes on."""
    folder = photos if os.access(photos, os.W_OK) else new_output().parent
    names = (f"{photos.name} windows{f' ({n})' * (n > 1)}.gpkg".strip() for n in count(1))
    return next(folder / name for name in names if not (folder / name).exists())


class RunPanel(QWidget):
    finished = pyqtSignal()

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self.photos, self.footprints, self.output = QgsFileWidget(), QgsMapLayerComboBox(), QgsFileWidget()
        self.photos.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.photos.lineEdit().setPlaceholderText("A folder of street photos")
        self.footprints.setFilters(QgsMapLayerProxyModel.Filter.PolygonLayer)
        self.footprints.setAllowEmptyLayer(True, "None")
        self.footprints.setLayer(None)
        self.footprints.setToolTip("Polygons to whose walls the photos are tied, in a run and when you aim one")
        self.footprints.layerChanged.connect(desk.use_footprints)
        self.model = ModelPicker("windows")
        self.output.setStorageMode(QgsFileWidget.StorageMode.SaveFile)
        self.output.setOptions(QFileDialog.Option.DontConfirmOverwrite)
        self.output.setFilter("GeoPackage (*.gpkg)")
        self.output.lineEdit().setPlaceholderText("A new GeoPackage with the photos")
        self.start, self.progress, self.outcome = button("Find windows", self._start, "mActionStart"), TaskBar(), note()
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        for label, field in ("Photos", self.photos), ("Footprints", self.footprints), ("Model", self.model):
            form.addRow(label, field)
        form.addRow(self.model.terms)
        form.addRow("Save to", self.output)
        for widget in self.start, self.progress, self.outcome:
            form.addRow(widget)

    def _request(self) -> WindowRequest:
        engine_python()
        folder, name = (os.path.expanduser(field.filePath()) for field in (self.photos, self.output))
        if not os.path.isdir(folder):
            raise PluginError("Choose the folder that holds the photos.")
        output = _free_name(Path(os.path.abspath(folder)))
        if name:
            output = output.parent / (name if name.lower().endswith(".gpkg") else f"{name}.gpkg")
        if output.exists():
            raise PluginError(f"{output.name} exists already. Choose another name, or leave the field empty.")
        return WindowRequest(
            os.path.abspath(folder), Path(os.path.abspath(output)), self.model.model(), self._desk.footprints()
        )

    def _start(self) -> None:
        def done(task: Task) -> None:
            self.start.setEnabled(True)
            self.outcome.setText(task.value or ("" if task.error else "Stopped. Press Find windows to go on."))
            if task.error:
                self._desk.failed.emit(task.error)
            elif task.value:
                self._desk.open(request.output)
                self.finished.emit()

        with self._desk.guard():
            request, engine = self._request(), self._desk.engine
            task = Task("Finding windows", lambda task: request.send(engine, task.report, task.isCanceled), done)
            task.said.connect(self.outcome.setText)
            self.outcome.setText("Starting…")
            self.start.setEnabled(False)
            self.progress.follow(task.start())
