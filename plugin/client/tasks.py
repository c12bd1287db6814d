"""Runs work off the main thread."""

from __future__ import annotations

import traceback
from collections.abc import Callable
from typing import Any, ClassVar

from qgis.core import QgsApplication, QgsTask
from qgis.PyQt.QtCore import QTimer, pyqtSignal

from ..common import CancelledError, PluginError


def delay(milliseconds: int, act: Callable[[], None]) -> QTimer:
    """A timer that acts once, so long after it was last started."""
    timer = QTimer()
    timer.setSingleShot(True)
    timer.setInterval(milliseconds)
    timer.timeout.connect(act)
    return timer


class Task(QgsTask):
    """Calls `work(task)` in the background, and then `done(task)` on the main thread.

    By then the task has a `value`, or an `error`, or was `cancelled`.
    """

    said = pyqtSignal(str)
    running: ClassVar[set[Task]] = set()
    """Python must keep each task alive until it is done."""

    def __init__(
        self, title: str, work: Callable[[Task], Any], done: Callable[[Task], None], quiet: bool = False
    ) -> None:
        flags = QgsTask.Flag.CanCancel | QgsTask.Flag.CancelWithoutPrompt if quiet else QgsTask.Flag.CanCancel
        # QGIS 3.22 has no silent tasks.
        super().__init__(title, flags | getattr(QgsTask, "Silent", QgsTask.Flag.CanCancel))
        self._work, self._done = work, done
        self.value: Any = None
        self.error: PluginError | None = None
        self.cancelled = True

    def start(self) -> Task:
        Task.running.add(self)
        QgsApplication.taskManager().addTask(self)
        return self

    def report(self, share: float, text: str) -> None:
        self.setProgress(100 * share)
        self.said.emit(text)

    def run(self) -> bool:
        try:
            self.value = self._work(self)
        except CancelledError:
            return False
        except PluginError as error:
            self.error = error
        except Exception as error:
            self.error = PluginError(f"{self.description()} failed: {error}", traceback.format_exc())
        self.cancelled = False
        return self.error is None

    def finished(self, _: bool) -> None:
        Task.running.discard(self)
        self._done(self)

    @classmethod
    def abandon_all(cls) -> None:
        """Cancels every task, and calls none of them back."""
        for task in list(cls.running):
            task._done = lambda task: None
            task.cancel()
