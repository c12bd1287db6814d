"""Lets a read of a raster that waits for a server be cancelled."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from qgis.core import QgsRasterBlockFeedback, QgsRasterLayer, QgsRenderContext
from qgis.PyQt import sip

from ..common import CancelledError, IsCancelled


class RasterFeedback:
    """Made on the main thread, and used in another.

    A `QObject` that Python makes takes the GIL when it is disconnected, while it holds a lock of Qt's for which the
    main thread may be waiting with the GIL. So this borrows the feedback of a map renderer, which C++ makes.
    """

    def __init__(self, layer: QgsRasterLayer) -> None:
        self._context = QgsRenderContext()
        self._renderer = layer.createMapRenderer(self._context)
        self._feedback = sip.cast(self._renderer.feedback(), QgsRasterBlockFeedback)

    @contextmanager
    def watching(self, is_cancelled: IsCancelled) -> Iterator[QgsRasterBlockFeedback]:
        def watch() -> None:
            while not over.wait(0.1):
                if is_cancelled():
                    self._feedback.cancel()

        over = Event()
        (watcher := Thread(target=watch, daemon=True)).start()
        try:
            yield self._feedback
        finally:
            over.set()
            watcher.join()
        if is_cancelled():
            raise CancelledError
