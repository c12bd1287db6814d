"""Has the engine work out corrections, and writes them in the order in which they were made."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..client.engine import Engine
from ..client.tasks import Task
from ..common import PluginError
from .store import Store


class Request(NamedTuple):
    store: Store
    arguments: dict[str, Any]
    is_repeated: bool = False
    """Other tools' edits had to be reconciled first."""


class EditQueue(QObject):
    """It has an engine process of its own, which loads no model, so that a run holds up no correction."""

    failed, said, changed = pyqtSignal(object), pyqtSignal(str), pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.engine = Engine()
        self._waiting: deque[Request | Callable[[], Any]] = deque()
        self._is_at_work = False

    def warm_up(self) -> None:
        if not self.engine.worker and not self.engine.is_busy():
            self._start(lambda task: self.engine.request("start_editing", {}, task.isCanceled), lambda task: None)

    def add(self, step: Request | Callable[[], Any]) -> None:
        """A function is called in its turn: at once, if nothing waits."""
        self._waiting.append(step)
        if not self._is_at_work:
            self._go_on()

    @staticmethod
    def _start(work: Callable[[Task], Any], done: Callable[[Task], None]) -> None:
        Task("Correcting roofs", work, done, quiet=True).start()

    def _go_on(self) -> None:
        while self._waiting:
            step, self._is_at_work = self._waiting.popleft(), True
            if isinstance(step, Request):
                self._ask(step)
                return
            try:
                step()
            except PluginError as error:
                self.failed.emit(error)
            finally:
                self._is_at_work = False
        self.changed.emit()

    def _ask(self, request: Request) -> None:
        store, revision = request.store, request.store.revision
        arguments = {"path": str(store.path), **request.arguments}

        def use(task: Task) -> None:
            if task.error:
                raise task.error
            if task.value:
                store.apply(task.value["edits"])
                if task.value["remarks"]:
                    self.said.emit(" ".join(task.value["remarks"]))
                if not task.value["is_done"]:
                    if request.is_repeated:
                        raise PluginError("The layers disagree about a roof there. Reject it, and draw it anew.")
                    self._waiting.appendleft(request._replace(is_repeated=True))

        def done(task: Task) -> None:
            if store.revision != revision and not task.cancelled:
                self._ask(request)
                return
            self._waiting.appendleft(lambda: use(task))
            self._go_on()

        self._start(lambda task: self.engine.request("edit_roofs", arguments, task.isCanceled), done)
