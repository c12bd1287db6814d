"""What the dock's parts share: the engine, the results being worked on, and the jobs that add to them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from qgis.core import QgsGeometry
from qgis.PyQt.QtCore import pyqtSignal

from ..client.engine import Engine
from ..client.tasks import Task
from ..common import PluginError, remember, setting
from ..editing.layers import load_group
from ..editing.observer import LayerObserver
from ..geometry import to_hex
from .edit_queue import EditQueue, Request
from .feature_queue import FeatureQueue
from .layers import ROLE, TOP_TO_BOTTOM, mark
from .request import RoofRequest
from .store import Store
from .updating import RoofUpdate

STOPPED = (
    "Stopped. What was done is kept, and coverage shows how far it got. "
    "Update results reads the rest; Vectorize roofs goes on from there, into a new file."
)


class RoofController(LayerObserver):
    changed = pyqtSignal()
    """The results, or which are current, or whether a job runs."""
    ended = pyqtSignal(str)
    """A run is over, with its outcome in words."""
    said = pyqtSignal(str)
    """Something that the user should know, and that is no fault."""
    switched = pyqtSignal()
    """Other results are current, or none."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine, ROLE)
        self.store: Store | None = None
        self.run: Task | None = None
        self._queue: FeatureQueue | None = None
        self.edits = EditQueue()
        for name in "failed", "said", "changed":
            getattr(self.edits, name).connect(getattr(self, name))

    def close(self) -> None:
        super().close()
        self.edits.engine.stop()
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
            if self.store and self.store.path not in files:
                self._switch(None)
            if files and not self.store:
                self._switch(Store(files[-1]))

    def _switch(self, store: Store | None) -> None:
        self.store = store
        self.switched.emit()

    def is_filling(self, store: Store) -> bool:
        """Whether a run is still writing these results."""
        return bool(self._queue and self._queue.path == store.path)

    def open(self, path: Path) -> Store:
        store = self.store if self.store and self.store.path == path else Store(path)
        if path not in self.files():
            # Otherwise QGIS opens the layers without locks, and cannot count their features once they have a filter.
            (provider := store.layers["coverage"].dataProvider()).enterUpdateMode()
            load_group(path, TOP_TO_BOTTOM, mark)
            provider.leaveUpdateMode()
        if store is not self.store:
            self._switch(store)
            self.changed.emit()
        return store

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
        queue = self._queue = FeatureQueue(output, self.open)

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

    def update(self, store: Store, request: RoofRequest) -> Task:
        """Runs again into open results, and keeps a person's work."""
        update = RoofUpdate(store, request)

        def work(task: Task) -> None:
            update.run(self.engine, task.report, task.isCanceled)

        def apply(_: None) -> None:
            self.ended.emit(update.apply())

        return self.ask("Updating roofs", work, apply, unchanged="Stopped. The results are as they were.")

    def edit(self, name: str, place: QgsGeometry | None, store: Store | None = None, **options: Any) -> None:
        """Has the engine make a correction, at a place in the results' CRS, as one step to undo."""
        if store := store or self.store:
            store.check_not_in_edit_mode()
            # The engine numbers the buildings of a run, so none may be added beside it.
            may_add = not self.is_filling(store)
            arguments = {"name": name, "place": None if place is None else to_hex(place), "may_add": may_add}
            self.edits.add(Request(store, {**arguments, **options}))

    def in_turn(self, act: Callable[[Store], Any]) -> None:
        """Does something to the results, after the corrections that are under way."""
        if store := self.store:
            self.edits.add(lambda: act(store))

    def ask(self, title: str, work: Callable[[Task], Any], use: Callable[[Any], None], unchanged: str = "") -> Task:
        """Has the engine do one job at a time. Its result is used in turn with the corrections.

        A job with words for when it leaves the results `unchanged` is a run, and shows among QGIS's tasks.
        """
        if self.run:
            raise PluginError("The engine is still reading. Try again when it has finished.")

        def finish(task: Task) -> None:
            self.run = None
            if unchanged:
                self.ended.emit(unchanged)
            if task.error:
                raise task.error
            if not task.cancelled:
                use(task.value)

        self.run = Task(title, work, lambda task: self.edits.add(lambda: finish(task)), quiet=not unchanged).start()
        return self.run
