"""Writes the features of a run as the engine sends them."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis.PyQt.QtCore import QTimer

from ..common import PluginError
from .store import Store


class FeatureQueue:
    """Any thread may append to `arrived`. The file exists, and is opened, once the first message has come."""

    def __init__(self, path: Path, open_store: Callable[[Path], Store]) -> None:
        self.arrived: deque[dict[str, Any]] = deque()
        self.store: Store | None = None
        self.error: PluginError | None = None
        """After which nothing more is written, so that `coverage` never claims ground whose roofs are missing."""
        self.path, self._open_store, self.timer = path, open_store, QTimer()
        self.timer.timeout.connect(self._write_one)
        self.timer.start(20)

    def _write_one(self) -> None:
        """One message a tick, so that QGIS repaints and answers in between."""
        if not self.arrived or self.error:
            return
        try:
            self.store = self.store or self._open_store(self.path)
            layers = self.arrived.popleft()
            self.store.add(self.store.unpack(layers))
            if "coverage" in layers:
                self.store.refresh()
        except PluginError as error:
            self.error = error

    def finish(self) -> None:
        self.timer.stop()
        while self.arrived and not self.error:
            self._write_one()
        if self.store:
            self.store.refresh()
