"""What the tab, its map tools and the viewer share: the current GeoPackage and photo, and the way to change them."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsFeature, QgsProject
from qgis.PyQt.QtCore import pyqtSignal

from ..client.engine import Engine
from ..client.tasks import Task
from ..client.vectors import Vectors
from ..common import PluginError
from ..editing.layers import load_group
from ..editing.observer import LayerObserver
from ..editing.writer import Features
from .layers import ON_MAP, ROLE, mark
from .request import DEGREES
from .survey import Survey


class SurveyController(LayerObserver):
    opened = pyqtSignal()
    """Which GeoPackages there are, or which is current."""
    changed = pyqtSignal()
    """The current photo, or something in it."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine, ROLE)
        self._footprint_id = ""
        self.crs = QgsCoordinateReferenceSystem(DEGREES)
        self.survey: Survey | None = None
        self.photo: QgsFeature | None = None
        self.windows: list[QgsFeature] = []
        self._files: list[Path] = []

    def close(self) -> None:
        super().close()
        self.survey = self.photo = None

    def follow_project(self) -> None:
        if (files := self.files()) != self._files:
            self._files = files
            if self.survey and self.survey.path in files:
                self.opened.emit()
            else:
                self.open(files[-1] if files else None)

    def _survey_of(self, path: Path) -> Survey:
        return self.survey if self.survey and self.survey.path == path else Survey(path)

    def open(self, path: Path | None) -> None:
        with self.guard():
            survey = self._survey_of(path) if path else None
            if path and path not in self.files():
                load_group(path, ON_MAP, mark)
            self.survey, self.photo, self._files = survey, None, self.files()
            self.opened.emit()
            self.go(next((photo["photo_id"] for photo in survey.photos()), None) if survey else None)

    def go(self, number: int | None) -> None:
        """Makes a photo current, as the file now has it."""
        self.photo, self.windows = None, []
        with self.guard():
            if self.survey and number is not None:
                features = self.survey.read(number)
                self.photo, self.windows = features["photos"][0], features["windows"]
        self.changed.emit()

    def number(self) -> int | None:
        return None if self.photo is None else int(self.photo["photo_id"])

    def use_footprints(self, layer: Any) -> None:
        self._footprint_id = "" if layer is None else layer.id()

    def footprints(self) -> Vectors | None:
        layer = QgsProject.instance().mapLayer(self._footprint_id)
        return None if layer is None else Vectors(layer)

    def ask(self, title: str, work: Callable[[Task], Any], use: Callable[[Any], None]) -> Task:
        """Does `work` in the background, and then has its result used."""

        def done(task: Task) -> None:
            with self.guard():
                if task.error:
                    raise task.error
                if not task.cancelled:
                    use(task.value)

        return Task(title, work, done, quiet=True).start()

    def edit(
        self, change: Callable[[Survey, Features], None], then: Callable[[SurveyController], None] = lambda _: None
    ) -> None:
        """Changes the current photo, as one step to undo."""
        if self.survey and (number := self.number()) is not None:
            try:
                with self.survey.editing(number) as features:
                    change(self.survey, features)
            except PluginError as error:
                self.go(number)
                self.failed.emit(error)
            else:
                self.go(number)
                then(self)

    def complete(self, path: Path, number: int, change: Callable[[Survey, Features], None]) -> None:
        """Adds what the engine has worked out, to a photo that may no longer be current."""
        survey = self._survey_of(path)
        with survey.editing(number, is_step=False) as features:
            change(survey, features)
        self.go(self.number())
