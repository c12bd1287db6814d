"""Has the engine decode the photo that the viewer shows. QGIS cannot read every format, nor every size."""

from __future__ import annotations

import base64
from collections.abc import Callable
from pathlib import Path

from qgis.core import QgsFeature
from qgis.PyQt.QtGui import QPixmap

from ...client.engine import Engine
from ...client.tasks import Task
from ...editing.features import value
from .projection import PanoramaView, Projection
from .zoom_view import ZoomView


class Loader:
    def __init__(self, engine: Engine, view: ZoomView, on_loaded: Callable[[], None]) -> None:
        self._engine, self._view, self._on_loaded = engine, view, on_loaded
        self._task: Task | None = None
        self.projection = Projection()
        self.views, self.index = 1, 0
        """How many views the photo has, and which is shown."""

    def clear(self, message: str = "") -> None:
        task, self._task = self._task, None
        if task in Task.running:
            task.cancel()
        self._view.show_message(message)

    def load(self, file: Path, photo: QgsFeature, across: float) -> None:
        """Of a panorama, the view that is nearest to this share of the way across it."""
        if not value(photo, "width"):
            self.clear(f"Not used: {value(photo, 'problem')}.")
            return
        must_wait = self._engine.is_busy() and self._task not in Task.running
        self.clear("Waiting for the engine's other work…" if must_wait else "Loading…")
        size = photo["width"], photo["height"]
        arguments = {"path": str(file), "size": size, "field_of_view": value(photo, "field_of_view"), "across": across}

        def done(task: Task) -> None:
            if task is not self._task:
                return
            self.projection, self.views, self.index = Projection(), 1, 0
            if shown := task.value:
                (picture := QPixmap()).loadFromData(base64.b64decode(shown["jpeg"]))
                self.views, self.index = shown["views"], shown["index"]
                if self.views > 1:
                    self.projection = PanoramaView(size, shown["size"], shown["ray_from_view"])
                self._view.show_picture(picture, *shown["size"])
            else:
                self._view.show_message(str(task.error or "Loading was cancelled."))
            self._on_loaded()

        self._task = Task(
            "Loading a photo",
            lambda task: self._engine.request("picture", arguments, task.isCanceled),
            done,
            quiet=True,
        ).start()
