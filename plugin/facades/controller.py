"""What the tab, its map tools and the viewer share: the current survey, photo and building, and how to change them."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsFeature, QgsGeometry, QgsPointXY, QgsProject
from qgis.PyQt.QtCore import pyqtSignal

from ..client.engine import Engine
from ..client.tasks import Task
from ..client.vectors import Vectors
from ..editing.features import Features, value
from ..editing.observer import LayerObserver
from ..geometry import reprojected
from .derivation import Derivation
from .layers import ROLE, show_layers
from .request import DEGREES
from .survey import Survey


class SurveyController(LayerObserver):
    opened = pyqtSignal()
    """Which surveys there are, or which is current."""
    leaving = pyqtSignal()
    """Another photo or building is about to become current."""
    changed = pyqtSignal()
    """The current photo or building, or something in them."""
    derived = pyqtSignal(object)
    """With the engine's edits, once they are written; or with None, if anything may have changed."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine, ROLE)
        self._footprint_id = ""
        self.crs = QgsCoordinateReferenceSystem(DEGREES)
        self.survey: Survey | None = None
        self.derivation: Derivation | None = None
        self.photo: QgsFeature | None = None
        self.windows: list[QgsFeature] = []
        self.buildings: list[QgsFeature] = []
        """Those that the photo shows."""
        self.building: QgsFeature | None = None
        self._files: list[Path] = []
        self._watched: set[str] = set()

    def close(self) -> None:
        super().close()
        self.survey = self.derivation = self.photo = self.building = None

    def follow_project(self) -> None:
        if (files := self.files()) != self._files:
            self._files = files
            if self.survey and self.survey.path in files:
                self.opened.emit()
            else:
                self.open(files[-1] if files else None)
        self._watch()

    def _watch(self) -> None:
        self._watched &= set(QgsProject.instance().mapLayers())
        for layer in self.survey.shown() if self.survey else ():
            if layer.id() not in self._watched:
                self._watched.add(layer.id())
                layer.afterCommitChanges.connect(self.take_up)
                layer.editingStopped.connect(self.take_up)

    def take_up(self) -> None:
        """What QGIS's own tools, or an update, have changed."""
        if self.survey and self.derivation:
            self.survey.reload_fields()
            self.derivation.of_all()
            self.derivation.start()
            self._took(self.survey, None)

    def _took(self, survey: Survey, edits: dict[str, Any] | None) -> None:
        if survey is self.survey:
            if edits is None or edits["buildings"]["added"]:
                show_layers(survey)
            self.derived.emit(edits)
            self._read_again()

    def open(self, path: Path | None) -> None:
        self.leaving.emit()
        with self.guard():
            if not (self.survey and self.survey.path == path):
                survey = Survey(path) if path else None
                self.survey = survey
                self.derivation = Derivation(self.engine, survey, self._took, self.failed.emit) if survey else None
            if self.survey and path not in self.files():
                show_layers(self.survey)
            self.photo, self.building, self._files = None, None, self.files()
            self._watch()
            self.opened.emit()
            self.go(next((photo["photo_id"] for photo in self.survey.photos()), None) if self.survey else None)

    def go(self, number: int | None, building: int | None = None) -> None:
        """Makes a photo current as the file now has it, with this building if it shows it, or else its main one."""
        if (number, building) != (self.number(), self.building_number()):
            self.leaving.emit()
        self.photo, self.windows, self.buildings, numbers = None, [], [], [building]
        with self.guard():
            if self.survey and number is not None:
                features = self.survey.read(number)
                self.photo, self.windows = features["photos"][0], features["windows"]
                faced = self.survey.find("facades", f"photo_id = {int(number)} AND distance_m IS NOT NULL")
                is_ours = self.survey.has_buildings
                numbers = [value(each, "building_id") for each in (self.photo, *faced, *self.windows) if is_ours]
            if self.survey:
                self.buildings = sorted(
                    self.survey.buildings(numbers), key=lambda each: numbers.index(each["building_id"])
                )
        chosen = [each for each in self.buildings if each["building_id"] == building] or self.buildings
        self.building = chosen[0] if chosen else None
        self.changed.emit()

    def go_to_building(self, building: int) -> None:
        """In the current photo if it shows it, or else in its first, if it has one."""
        numbers = self.survey.photos_of(building) if self.survey else []
        self.go(self.number() if self.number() in numbers else next(iter(numbers), None), building)

    def _read_again(self) -> None:
        self.go(self.number(), self.building_number())

    def number(self) -> int | None:
        return None if self.photo is None else int(self.photo["photo_id"])

    def building_number(self) -> int | None:
        return None if self.building is None else int(self.building["building_id"])

    def in_degrees(self, role: str, geometry: QgsGeometry) -> QgsGeometry:
        """The user may have reprojected a layer."""
        return reprojected(geometry, self.survey.layers[role].crs(), self.crs) if self.survey else geometry

    def in_layer(self, role: str, geometry: QgsGeometry) -> QgsGeometry:
        return reprojected(geometry, self.crs, self.survey.layers[role].crs()) if self.survey else geometry

    def use_footprints(self, layer: Any) -> None:
        self._footprint_id = "" if layer is None else layer.id()

    def footprint_layer(self) -> Any:
        """A survey's own buildings are none."""
        layer = QgsProject.instance().mapLayer(self._footprint_id)
        return None if layer is None or layer.customProperty(ROLE) else layer

    def footprints(self) -> Vectors | None:
        return None if (layer := self.footprint_layer()) is None else Vectors(layer)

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
        self, change: Callable[[Survey, Features], None], is_reshaping: bool = False, near: QgsPointXY | None = None
    ) -> bool:
        """Changes the current photo, its windows and the current building, as one step to undo.

        The footprints `near` a place in degrees become buildings. Returns whether it was not refused.
        """
        with self.guard():
            try:
                self._edit(change, is_reshaping, near)
            finally:
                self._read_again()
            return True
        return False

    def _edit(self, change: Callable[[Survey, Features], None], is_reshaping: bool, near: QgsPointXY | None) -> None:
        if self.survey and self.derivation:
            number, building = self.number(), self.building_number()
            old = {} if number is None else self.survey.read(number)
            old["buildings"] = self.survey.buildings([building])
            new = {role: [QgsFeature(feature) for feature in features] for role, features in old.items()}
            change(self.survey, new)
            self.survey.change(old, new, (number, building, is_reshaping))
            if near is not None:
                self.derivation.with_footprints(self.footprints(), near)
            self._follow(number, is_reshaping)

    def _follow(self, number: int | None, is_reshaping: bool) -> None:
        if self.derivation:
            self.derivation.of([] if number is None else [number], is_reshaping)
            self.derivation.start()

    def undo(self, back: bool = True) -> None:
        with self.guard():
            if self.survey and (step := self.survey.undo() if back else self.survey.redo()):
                number, building, is_reshaping = step.subject
                self._follow(number, is_reshaping)
                self.go(number, building)
