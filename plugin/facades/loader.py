"""Has the engine decode the photo that the viewer shows. QGIS cannot read every format, nor every size."""

from __future__ import annotations

import base64
from collections.abc import Callable
from pathlib import Path

from qgis.core import QgsFeature
from qgis.PyQt.QtGui import QPixmap

from ..client.engine import Engine
from ..client.tasks import Task
from .zoom_view import ZoomView


class Loader:
    def __init__(self, engine: Engine, view: ZoomView, on_loaded: Callable[[], None]) -> None:
        self._engine, self._view, self._on_loaded = engine, view, on_loaded
        self._task: Task | None = None

    def clear(self, message: str = "") -> None:
        task, self._task = self._task, None
        if task in Task.running:
            task.cancel()
        self._view.show_message(message)

    def load(self, file: Path, photo: QgsFeature) -> None:
        if photo["status"] != "ok":
            self.clear(f"Not used: {photo['problem']}.")
            return
        must_wait = self._engine.is_busy() and self._task not in Task.running
        self.clear("Waiting for the engine's other work…" if must_wait else "Loading…")
        size = photo["width"], photo["height"]

        def work(task: Task) -> bytes:
            return base64.b64decode(self._engine.request("picture", {"path": str(file), "size": size}, task.isCanceled))

        def done(task: Task) -> None:
            if task is not self._task:
                return
            if task.value:
                (picture := QPixmap()).loadFromData(task.value)
                self._view.show_picture(picture, *size)
            else:
                self._view.show_message(str(task.error or "Loading was cancelled."))
            self._on_loaded()

        self._task = Task("Loading a photo", work, done, quiet=True).start()
