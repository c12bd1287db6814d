"""What the tab, its map tools and the viewer share: the current GeoPackage and photo, and what can be done to them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
    QgsRectangle,
    QgsVectorLayerFeatureSource,
)
from qgis.PyQt.QtCore import QObject, Qt, pyqtSignal

from ..common import PluginError
from ..core.client import Engine
from ..core.geometry import metres_per_unit, ruler
from ..core.layers import file_of, load_group, shown_layers
from ..core.request import Footprints, scratch
from ..core.tasks import Task
from ..core.writing import Features
from .layers import ON_MAP, ROLE, mark
from .quads import Quad, polygon_of, quad_of
from .request import DEGREES
from .survey import Survey, is_placed, value

NEAR_M = 110


class Desk(QObject):
    failed = pyqtSignal(object)
    """With a `PluginError`."""
    opened = pyqtSignal()
    """Which GeoPackages there are, or which is current."""
    changed = pyqtSignal()
    """The current photo, or something in it."""

    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self.engine, self._footprint_id = engine, ""
        self.crs = QgsCoordinateReferenceSystem(DEGREES)
        self.survey: Survey | None = None
        self.photo: QgsFeature | None = None
        self.windows: list[QgsFeature] = []
        self._files: list[Path] = []
        # Queued, since Processing marks a layer as ours only after it has added it.
        QgsProject.instance().layersAdded.connect(self.follow_project, Qt.ConnectionType.QueuedConnection)
        QgsProject.instance().layersRemoved.connect(self.follow_project)

    def close(self) -> None:
        QgsProject.instance().layersAdded.disconnect(self.follow_project)
        QgsProject.instance().layersRemoved.disconnect(self.follow_project)
        self.survey = self.photo = None

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Wraps what a user does: a refusal becomes a message."""
        try:
            yield
        except PluginError as error:
            self.failed.emit(error)

    def files(self) -> list[Path]:
        return sorted({file_of(layer) for layer in shown_layers(key=ROLE)})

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

    def footprints(self) -> Footprints | None:
        layer = QgsProject.instance().mapLayer(self._footprint_id)
        return None if layer is None else Footprints(QgsVectorLayerFeatureSource(layer), layer.fields())

    def ask(self, title: str, work: Callable[[Task], Any], use: Callable[[Any], None]) -> Task:
        """Does `work` in the background, and then has its result used."""

        def done(task: Task) -> None:
            with self.guard():
                if task.error:
                    raise task.error
                if not task.cancelled:
                    use(task.value)

        return Task(title, work, done, quiet=True).start()

    def _edit(self, change: Callable[[Survey, Features], None], then: Callable[[], None] = lambda: None) -> None:
        if self.survey and (number := self.number()) is not None:
            try:
                with self.survey.editing(number) as features:
                    change(self.survey, features)
            except PluginError as error:
                self.go(number)
                self.failed.emit(error)
            else:
                self.go(number)
                then()

    def _complete(self, path: Path, number: int, change: Callable[[Survey, Features], None]) -> None:
        """Adds what the engine has worked out, to a photo that may no longer be current."""
        survey = self._survey_of(path)
        with survey.editing(number, is_step=False) as features:
            change(survey, features)
        self.go(self.number())

    def assess(self, ids: set[int], condition: str) -> None:
        def change(survey: Survey, features: Features) -> None:
            for window in features["windows"]:
                if window.id() in ids:
                    window["condition"] = condition

        self._edit(change)

    def set_reviewed(self, is_reviewed: bool) -> None:
        self._edit(lambda survey, features: features["photos"][0].setAttribute("reviewed", int(is_reviewed)))

    def reshape(self, window_id: int, corners: Quad) -> None:
        def change(survey: Survey, features: Features) -> None:
            for window in features["windows"]:
                if window.id() == window_id:
                    window.setGeometry(polygon_of(corners))
                    window["source"] = "drawn" if window["source"] == "drawn" else "edited"

        self._edit(change, self._renumber)

    def draw(self, corners: Quad) -> None:
        values = {"photo_id": self.number(), "confidence": 1.0, "condition": "unassessed", "source": "drawn"}
        self._edit(
            lambda survey, features: features["windows"].append(
                survey.feature("windows", polygon_of(corners), **values)
            ),
            self._renumber,
        )

    def delete(self, ids: set[int]) -> None:
        self._edit(
            lambda survey, features: features.update(windows=[w for w in features["windows"] if w.id() not in ids]),
            self._renumber,
        )

    def undo(self, back: bool = True) -> None:
        if self.survey:
            source, other = (self.survey.done, self.survey.undone)[:: 1 if back else -1]
            with self.guard():
                if source:
                    self.go(self.survey.restore(source, other))
                    self._renumber()

    def _renumber(self) -> None:
        def quads_in(windows: list[QgsFeature]) -> dict[int, Quad]:
            return {window.id(): quad for window in windows if len(quad := quad_of(window)) == 4}

        if not self.survey or self.photo is None or not (quads := quads_in(self.windows)):
            return
        path, photo = self.survey.path, self.photo
        arguments = {
            "quads": list(quads.values()),
            "size": (photo["width"], photo["height"]),
            "field_of_view": value(photo, "field_of_view"),
        }

        def change(numbers: dict[str, list[int]], features: Features) -> None:
            if quads_in(features["windows"]) == quads:
                windows = {window.id(): window for window in features["windows"]}
                for name, column in numbers.items():
                    for window_id, number in zip(quads, column):
                        windows[window_id][name] = number

        self.ask(
            "Numbering windows",
            lambda task: self.engine.request("number_windows", arguments, task.isCanceled),
            lambda numbers: self._complete(path, photo["photo_id"], lambda _, features: change(numbers, features)),
        )

    def place(self, point: QgsPointXY) -> None:
        """`point` is in degrees."""

        def change(survey: Survey, features: Features) -> None:
            if abs(point.x()) > 180 or abs(point.y()) > 90:
                raise PluginError("That place is not on Earth. Is the project's CRS right?")
            features["photos"][0].setGeometry(QgsGeometry.fromPointXY(point))
            features["facades"] = []

        self._edit(change, self._tie)

    def aim(self, point: QgsPointXY) -> None:
        def change(survey: Survey, features: Features) -> None:
            photo = features["photos"][0]
            if not is_placed(photo):
                raise PluginError("Place the photo first.")
            photo["heading"] = (
                round(math.degrees(ruler(self.crs).bearing(photo.geometry().asPoint(), point)) % 360, 1) % 360
            )
            features["facades"] = []

        self._edit(change, self._tie)

    def _tie(self) -> None:
        photo, footprints = self.photo, self.footprints()
        if not self.survey or photo is None or not footprints or value(photo, "heading") is None:
            return
        path, at = self.survey.path, photo.geometry().asPoint()
        box = QgsRectangle.fromCenterAndSize(at, *(2 * NEAR_M / metres for metres in metres_per_unit(self.crs, at)))
        arguments = {"photo_id": photo["photo_id"], "position": (at.x(), at.y()), "heading": photo["heading"]}

        def work(task: Task) -> Any:
            with scratch() as folder:
                file, _ = footprints.save(folder, self.crs, box, task.isCanceled)
                return self.engine.request("face", {"footprints": file, **arguments}, task.isCanceled)

        def change(layers: dict[str, Any], survey: Survey, features: Features) -> None:
            now = features["photos"][0]
            if now.geometry().equals(photo.geometry()) and now["heading"] == photo["heading"]:
                features.update(survey.unpack(layers))

        self.ask(
            "Finding the wall",
            work,
            lambda layers: self._complete(path, photo["photo_id"], lambda *edited: change(layers, *edited)),
        )
