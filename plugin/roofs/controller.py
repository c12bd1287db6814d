"""What the dock's parts share: the engine, the results being worked on, and the jobs that add to them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry
from qgis.PyQt.QtCore import pyqtSignal

from ..client.engine import Engine
from ..client.tasks import Task
from ..common import PluginError, remember, setting
from ..editing.layers import load_group
from ..editing.observer import LayerObserver
from ..files import new_output
from ..geometry import metres_per_unit, reprojected, to_hex
from .feature_queue import FeatureQueue
from .graph_edits import redraw, sides
from .layers import ROLE, TOP_TO_BOTTOM, mark, reveal
from .request import RoofRequest
from .store import Store

NEIGHBOURS_M = 200
STOPPED = (
    "Stopped. What was done is kept, and coverage shows how far it got. "
    "Run the same area again to go on from there, into a new file."
)


class RoofController(LayerObserver):
    changed = pyqtSignal()
    """The results, or which are current, or whether a job runs."""
    ended = pyqtSignal(str)
    """A run is over, with its outcome in words."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine, ROLE)
        self.store: Store | None = None
        self.run: Task | None = None
        self._queue: FeatureQueue | None = None

    def close(self) -> None:
        super().close()
        if self._queue:
            self._queue.timer.stop()
        self.store = self._queue = None

    @contextmanager
    def changing(self) -> Iterator[None]:
        """A guard, after which the dock catches up."""
        with self.guard():
            yield
        self.changed.emit()

    def follow_project(self) -> None:
        with self.changing():
            files = self.files()
            if not self.store or self.store.path not in files:
                self.store = None
                self.store = Store(files[-1]) if files else None

    def open(self, path: Path) -> Store:
        if path not in self.files():
            load_group(path, TOP_TO_BOTTOM, mark)
        if not self.store or self.store.path != path:
            self.store = Store(path)
            self.changed.emit()
        return self.store

    def warm_up(self, model: str) -> None:
        """Starts the engine if need be, and learns its speed for the estimates."""

        def done(task: Task) -> None:
            if task.value:
                remember("seconds_per_km2", task.value)
                self.changed.emit()

        arguments = {"model": model or None, "device": setting("device", "auto")}
        Task(
            "Starting Mansard's engine",
            lambda task: self.engine.request("warm_up", arguments, task.isCanceled),
            done,
            quiet=True,
        ).start()

    def vectorize(self, request: RoofRequest, output: Path) -> Task:
        queue = self._queue = FeatureQueue(lambda: self.open(output))

        def work(task: Task) -> Any:
            def is_over() -> bool:
                return bool(task.isCanceled() or queue.error)

            return request.send(
                self.engine, "stream_roofs", task.report, is_over, queue.arrived.append, output=str(output)
            )

        def done(task: Task) -> None:
            queue.finish()
            self.run = self._queue = None
            error = queue.error or task.error
            self.ended.emit(task.value if task.value and not error else STOPPED if queue.store else "Stopped.")
            with self.changing():
                if error:
                    raise error
                if task.value:
                    self.warm_up(request.model)

        self.run = Task("Vectorizing roofs", work, done).start()
        return self.run

    def _wait_for_numbers(self) -> None:
        """The engine numbers the buildings of a run, so none may be added beside it."""
        if self.run:
            raise PluginError("The engine is still reading. Add the roof when it has finished.")

    def draw(self, polygon: QgsGeometry, crs: QgsCoordinateReferenceSystem) -> None:
        self._wait_for_numbers()
        if self.store:
            redraw(self.store, None, sides(reprojected(polygon, crs, self.store.crs)))

    def pick(self, request: RoofRequest) -> None:
        """Adds the roof at the request's area, a point or a box, to the current results or to new ones."""
        self._wait_for_numbers()
        store, crs, placed = self.store, request.imagery.crs, []
        if store:
            box = reprojected(request.area, crs, store.crs).boundingBox()
            reveal(store.path, store.outlines(box))
            box.grow(NEIGHBOURS_M / min(metres_per_unit(store.crs, box.center())))
            placed = [to_hex(reprojected(each.geometry(), store.crs, crs)) for each in store.outlines(box)]
        output = store.path if store else new_output()

        def work(task: Task) -> Any:
            return request.send(
                self.engine, "pick", task.report, task.isCanceled, placed=placed, output=None if store else str(output)
            )

        def done(task: Task) -> None:
            self.run = None
            with self.changing():
                if task.error:
                    raise task.error
                if task.value:
                    target = self.open(output)
                    building, number = target.unpack(task.value), target.next_number()
                    for feature in (feature for features in building.values() for feature in features):
                        feature["building_id"] = number
                        feature.setGeometry(reprojected(feature.geometry(), crs, target.crs))
                    target.change({}, building)
                    reveal(output, building["buildings"])

        self.run = Task("Reading a roof", work, done, quiet=True).start()
