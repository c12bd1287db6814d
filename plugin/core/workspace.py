"""What the dock's parts share: the engine, the results being worked on, and the jobs that add to them."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsProject
from qgis.PyQt.QtCore import QObject, Qt, QTimer, pyqtSignal

from ..common import PluginError, home, remember, setting
from .client import Engine
from .editing import redraw, sides
from .geometry import metres_per_unit, reprojected, to_hex
from .layers import file_of, load_group, reveal, shown_layers
from .request import RoofRequest
from .store import Store
from .tasks import Task

NEIGHBOURS_M = 200
STOPPED = (
    "Stopped. What was done is kept, and coverage shows how far it got. "
    "Run the same area again to go on from there, into a new file."
)


def new_output(name: str = "roofs", folder: Path | None = None) -> Path:
    """A free name, by default beside the project or in Mansard's own folder. Never temporary: verdicts are work."""
    folder = folder or Path(QgsProject.instance().homePath() or home() / "results")
    names = (f"{name} {datetime.now():%Y-%m-%d %H%M}{f' ({n})' * (n > 1)}.gpkg" for n in count(1))
    return next(folder / each for each in names if not (folder / each).exists())


class Workspace(QObject):
    failed = pyqtSignal(object)
    """With a `PluginError`."""
    changed = pyqtSignal()
    """The results, or which are current, or whether a job runs."""
    ended = pyqtSignal(str)
    """A run is over, with its outcome in words."""

    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self.engine = engine
        self.store: Store | None = None
        self.run: Task | None = None
        self._output, self._model = Path(), ""
        self._target: Store | None = None
        self._arrived: deque[dict[str, Any]] = deque()
        self._writer = QTimer(self)
        self._writer.timeout.connect(self._write_one)
        # Queued, since Processing marks a layer as ours only after it has added it.
        QgsProject.instance().layersAdded.connect(self.follow_project, Qt.ConnectionType.QueuedConnection)
        QgsProject.instance().layersRemoved.connect(self.follow_project)

    def close(self) -> None:
        QgsProject.instance().layersAdded.disconnect(self.follow_project)
        QgsProject.instance().layersRemoved.disconnect(self.follow_project)
        self._writer.stop()
        self.store = self._target = None

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Wraps what a user does: a refusal becomes a message, and the dock catches up."""
        try:
            yield
        except PluginError as error:
            self.failed.emit(error)
        self.changed.emit()

    def files(self) -> list[Path]:
        return sorted({file_of(layer) for layer in shown_layers()})

    def follow_project(self) -> None:
        with self.changing():
            files = self.files()
            if not self.store or self.store.path not in files:
                self.store = None
                self.store = Store(files[-1]) if files else None

    def open(self, path: Path) -> Store:
        if path not in self.files():
            load_group(path)
        if not self.store or self.store.path != path:
            self.store = Store(path)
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
        if output.exists():
            raise PluginError(f"{output.name} exists already. Choose another name, or leave the field empty.")

        def work(task: Task) -> Any:
            return request.send(
                self.engine, "stream_roofs", task.report, task.isCanceled, self._arrived.append, output=str(output)
            )

        self._output, self._target, self._model = output, None, request.model
        self._writer.start(20)
        self.run = Task("Vectorizing roofs", work, self._run_ended).start()
        return self.run

    def _write_one(self) -> None:
        """One message a tick, so that QGIS repaints and answers in between."""
        if not self._arrived:
            return
        try:
            if not self._target:
                self._target = self.open(self._output)
                self.changed.emit()
            layers = self._arrived.popleft()
            self._target.add(self._target.unpack(layers))
            if "coverage" in layers:
                self._target.refresh()
        except PluginError as error:
            self._writer.stop()
            self._arrived.clear()
            self.failed.emit(error)
            if self.run in Task.running:
                self.run.cancel()

    def _run_ended(self, task: Task) -> None:
        while self._arrived and self._writer.isActive():
            self._write_one()
        complete = task.value and self._writer.isActive()
        self._writer.stop()
        self._arrived.clear()
        if self._target:
            self._target.refresh()
        stopped = STOPPED if self._target else "Stopped."
        self.run = self._target = None
        if task.error:
            self.failed.emit(task.error)
        if complete:
            self.warm_up(self._model)
        self.ended.emit(task.value if complete else stopped)
        self.changed.emit()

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
