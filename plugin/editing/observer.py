"""What the Roofs and Façades tabs have in common: an engine, and results that come and go with the project."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..client.engine import Engine
from ..client.tasks import delay
from ..common import PluginError
from ..files import file_of
from .layers import shown_layers


class LayerObserver(QObject):
    """Follows the project's layers that are marked with `key`."""

    failed = pyqtSignal(object)
    """With a `PluginError`."""

    def __init__(self, engine: Engine, key: str) -> None:
        super().__init__()
        self.engine, self._key = engine, key
        # Processing marks a layer as ours only after it has added it. A queued connection would wait too, but
        # crashes QGIS if a layer that it carries has been removed meanwhile.
        self._soon = delay(0, self.follow_project)
        QgsProject.instance().layersAdded.connect(self._added)
        QgsProject.instance().layersRemoved.connect(self.follow_project)

    def _added(self) -> None:
        self._soon.start()

    def close(self) -> None:
        QgsProject.instance().layersAdded.disconnect(self._added)
        QgsProject.instance().layersRemoved.disconnect(self.follow_project)
        self._soon.stop()

    def follow_project(self) -> None:
        raise NotImplementedError

    def files(self) -> list[Path]:
        return sorted({file_of(layer) for layer in shown_layers(self._key)})

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Wraps what a user does: a refusal becomes a message."""
        try:
            yield
        except PluginError as error:
            self.failed.emit(error)
