"""The upper half of the Façades tab: which photos to read, and the buttons that do it."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QLineEdit, QWidget

from ..client.environment import engine_python
from ..client.tasks import Task
from ..common import PluginError
from ..editing.planned_update import PlannedUpdate
from ..files import free_geopackage, results_folder
from ..widgets.basic import Status, TaskBar, button, form, row
from ..widgets.fields import LAYERS, MODES, OutputField, PathField, choice, hinted, layer_box
from ..widgets.model_picker import ModelPicker
from .controller import SurveyController
from .request import SIDES, WindowRequest

FOOTPRINTS = "The buildings: your own polygons, or Mansard's roofs. Used in a run, and when you place or aim a photo."
OFFSET = "How far the camera's clock is ahead of UTC, as +02:00 or -0:00:30. Empty takes the zone in the photo's tags."
UPDATE = "Add late photos, footprints or a new model's windows to the open survey. Your work stays."


def _free_name(photos: Path) -> Path:
    """With the photos if it can be. It stays the same until a run is complete, so that a stopped run goes on."""
    return free_geopackage(photos if os.access(photos, os.W_OK) else results_folder(), f"{photos.name} windows".strip())


class RunPanel(QWidget):
    finished = pyqtSignal()

    def __init__(self, controller: SurveyController) -> None:
        super().__init__()
        self._controller, self._is_running = controller, False
        self._last_survey: Path | None = None
        self._last_photos = ""
        """What the last run wrote and read. Another survey must not be updated with these photos unawares."""
        self.photos = PathField(MODES.GetDirectory, "A folder of street photos")
        self.footprints = layer_box(LAYERS.PolygonLayer, FOOTPRINTS, "None")
        self.footprints.layerChanged.connect(controller.use_footprints)
        self.track = PathField(MODES.GetFile, "For photos without GPS", "GPS track (*.gpx *.GPX)")
        self.clock_offset, self.side = hinted(QLineEdit(), "As in the photos, or else UTC"), choice(SIDES)
        self.clock_offset.setToolTip(OFFSET)
        self.model, self.output = ModelPicker("windows"), OutputField("With the photos")
        self.progress, self.outcome = TaskBar(), Status()
        self.start = button("Find windows", self._start, "mActionStart")
        self.again = button("Update survey", self._update, "mActionRefresh", UPDATE)
        form(
            self,
            ("Photos", self.photos),
            ("Footprints", self.footprints),
            ("Track", self.track),
            ("Clock offset", self.clock_offset),
            ("Camera faces", self.side),
            ("Model", self.model),
            self.model.terms,
            ("Save to", self.output),
            row(self.start, self.again),
            self.progress,
            self.outcome,
        )
        self.track.fileChanged.connect(self._refresh)
        controller.opened.connect(self._refresh)
        controller.derived.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        survey = self._controller.survey
        for field in self.clock_offset, self.side:
            for widget in field, self.layout().labelForField(field):
                widget.setVisible(bool(self.track.filePath()))
        self.start.setEnabled(not self._is_running)
        self.again.setEnabled(not self._is_running)
        self.again.setVisible(survey is not None)
        if not self._is_running and self._last_survey != (survey and survey.path):
            self.outcome.setText("")
            if self._last_survey and self.photos.filePath() == self._last_photos:
                self.photos.setFilePath("")
            self._last_survey = None

    def _folder(self, default: str = "") -> Path:
        engine_python()
        if not os.path.isdir(folder := os.path.expanduser(self.photos.filePath()) or default):
            raise PluginError("Choose the folder that holds the photos.")
        return Path(os.path.abspath(folder))

    def _request(self, photos: Path, output: Path) -> WindowRequest:
        request = WindowRequest(str(photos), output, self.model.model(), self._controller.footprints())
        if track := self.track.filePath():
            request.track = {
                "track": os.path.abspath(os.path.expanduser(track)),
                "clock_offset": self.clock_offset.text().strip(),
                "camera_side": self.side.currentData(),
            }
        return request

    def _run(self, title: str, send: Callable[..., Any], use: Callable[[Any], str]) -> None:
        controller = self._controller

        def done(task: Task) -> None:
            outcome = "Stopped. Press the button again to go on." if task.cancelled else ""
            with controller.guard():
                if task.error:
                    raise task.error
                outcome = outcome or use(task.value)
            self._is_running, self._last_survey = False, controller.survey.path if controller.survey else None
            self.outcome.setText(outcome)
            self._refresh()

        task = Task(title, lambda task: send(controller.engine, task.report, task.isCanceled), done)
        self._is_running, self._last_photos = True, self.photos.filePath()
        self.progress.follow(task.start(), self.outcome)
        self._refresh()

    def _start(self) -> None:
        def use(outcome: str) -> str:
            self._controller.open(request.output)
            self.finished.emit()
            return outcome

        with self._controller.guard():
            request = self._request(photos := self._folder(), self.output.new_file(_free_name(photos)))
            self._run("Finding windows", request.send, use)

    def _update(self) -> None:
        if not (survey := self._controller.survey):
            return

        def use(_: None) -> str:
            outcome = update.apply()
            self._controller.take_up()
            return outcome

        with self._controller.guard():
            request, update = self._request(self._folder(survey.photo_folder()), survey.path), PlannedUpdate(survey)
            self._run("Updating the survey", partial(request.plan, update), use)
