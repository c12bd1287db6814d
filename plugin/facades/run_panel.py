"""The upper half of the Façades tab: which photos to read, and the button that does it."""

from __future__ import annotations

import os
from pathlib import Path

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QWidget

from ..client.environment import engine_python
from ..client.tasks import Task
from ..common import PluginError
from ..files import free_geopackage, results_folder
from ..widgets.basic import TaskBar, button, form, note
from ..widgets.fields import LAYERS, MODES, OutputField, PathField, layer_box
from ..widgets.model_picker import ModelPicker
from .controller import SurveyController
from .request import WindowRequest

FOOTPRINTS = "Polygons to whose walls the photos are tied, in a run and when you aim one"


def _free_name(photos: Path) -> Path:
    """With the photos if it can be. It stays the same until a run is complete, so that a stopped run goes on."""
    return free_geopackage(photos if os.access(photos, os.W_OK) else results_folder(), f"{photos.name} windows".strip())


class RunPanel(QWidget):
    finished = pyqtSignal()

    def __init__(self, controller: SurveyController) -> None:
        super().__init__()
        self._controller = controller
        self.photos = PathField(MODES.GetDirectory, "A folder of street photos")
        self.footprints = layer_box(LAYERS.PolygonLayer, FOOTPRINTS, "None")
        self.footprints.layerChanged.connect(controller.use_footprints)
        self.model, self.output = ModelPicker("windows"), OutputField("With the photos")
        self.start, self.progress, self.outcome = button("Find windows", self._start, "mActionStart"), TaskBar(), note()
        form(
            self,
            ("Photos", self.photos),
            ("Footprints", self.footprints),
            ("Model", self.model),
            self.model.terms,
            ("Save to", self.output),
            self.start,
            self.progress,
            self.outcome,
        )

    def _request(self) -> WindowRequest:
        engine_python()
        if not os.path.isdir(folder := os.path.expanduser(self.photos.filePath())):
            raise PluginError("Choose the folder that holds the photos.")
        output = self.output.new_file(_free_name(photos := Path(os.path.abspath(folder))))
        return WindowRequest(str(photos), output, self.model.model(), self._controller.footprints())

    def _start(self) -> None:
        def done(task: Task) -> None:
            self.start.setEnabled(True)
            self.outcome.setText(task.value or ("" if task.error else "Stopped. Press Find windows to go on."))
            if task.error:
                self._controller.failed.emit(task.error)
            elif task.value:
                self._controller.open(request.output)
                self.finished.emit()

        with self._controller.guard():
            request, engine = self._request(), self._controller.engine
            task = Task("Finding windows", lambda task: request.send(engine, task.report, task.isCanceled), done)
            self.progress.follow(task.start(), self.outcome)
            self.start.setEnabled(False)
