"""After each change, has the engine work out what follows from it: walls, numbers and counts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsPointXY, QgsRectangle

from ..client.engine import Engine
from ..client.tasks import Task
from ..client.vectors import Vectors
from ..common import PluginError
from ..editing.snapshots import snapshot
from ..files import scratch
from ..geometry import metres_per_unit
from .request import DEGREES
from .survey import Survey

NEAR_M = 110


class Derivation:
    """One request runs at a time. An answer that a later change has overtaken is dropped, and asked for again."""

    def __init__(
        self,
        engine: Engine,
        survey: Survey,
        done: Callable[[Survey, dict[str, Any]], None],
        failed: Callable[..., None],
    ) -> None:
        self._engine, self._survey, self._done, self._failed = engine, survey, done, failed
        self._task: Task | None = None
        self._forget()
        self.of_all()

    def _forget(self) -> None:
        self._is_due = False
        self._photos: set[int] | None = set()
        self._reshaped: set[int] = set()
        self._footprints: Vectors | None = None
        self._box = QgsRectangle()

    def of_all(self) -> None:
        """For a file that other tools may have changed."""
        self._photos, self._is_due = None, True
        self._survey.revision += 1

    def of(self, photos: list[int], is_reshaped: bool = False) -> None:
        self._photos, self._is_due = None if self._photos is None else self._photos | set(photos), True
        self._reshaped |= set(photos) if is_reshaped else set()
        self._survey.revision += 1

    def with_footprints(self, footprints: Vectors | None, at: QgsPointXY) -> None:
        """Those near a place in degrees become buildings."""
        sides = (2 * NEAR_M / metres for metres in metres_per_unit(QgsCoordinateReferenceSystem(DEGREES), at))
        self._footprints = footprints
        self._box.combineExtentWith(QgsRectangle.fromCenterAndSize(at, *sides))

    def start(self) -> None:
        if not self._is_due or self._task in Task.running:
            return
        survey, revision, footprints, box = (
            self._survey,
            self._survey.revision,
            self._footprints,
            QgsRectangle(self._box),
        )
        arguments = {
            "path": str(survey.path),
            "photos": None if self._photos is None else list(self._photos),
            "reshaped": list(self._reshaped),
        }

        def work(task: Task) -> Any:
            with scratch() as folder:
                arguments["copy"] = str(snapshot(survey.path, folder / "survey.gpkg"))
                if footprints:
                    arguments["footprints"] = str(file := folder / "footprints.gpkg")
                    footprints.save(file, "footprints", QgsCoordinateReferenceSystem(DEGREES), box, task.isCanceled)
                return self._engine.request("derive_survey", arguments, task.isCanceled)

        def done(task: Task) -> None:
            if revision != survey.revision:
                self.start()
            elif task.error:
                self._failed(task.error)
            elif not task.cancelled and not any(layer.isEditable() for layer in survey.shown()):
                try:
                    survey.apply(task.value)
                except PluginError as error:
                    self._failed(error)
                else:
                    self._forget()
                    self._done(survey, task.value)

        self._task = Task("Counting windows", work, done, quiet=True).start()
