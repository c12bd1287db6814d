"""Click the corners of a polygon or a line, and right-click to finish it."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsGeometry, QgsPointXY
from qgis.PyQt.QtCore import pyqtSignal

from .map_tool import LEFT, Tool


class PolygonTool(Tool):
    drawn = pyqtSignal(QgsGeometry)
    """In the map's CRS."""
    is_closed = True
    _corners: tuple[QgsPointXY, ...] = ()

    def reset(self) -> None:
        self._corners = ()
        super().reset()

    def corner_at(self, event: Any) -> QgsPointXY:
        return event.mapPoint()

    def canvasMoveEvent(self, event: Any) -> None:
        if self._corners:
            path = [*self._corners, self.corner_at(event), *self._corners[: self.is_closed]]
            self.candidate.show(QgsGeometry.fromPolylineXY(path), self.map_crs())

    def canvasReleaseEvent(self, event: Any) -> None:
        if event.button() == LEFT:
            self._corners += (self.corner_at(event),)
            return
        corners = list(self._corners)
        self.reset()
        if len(corners) >= 2 + self.is_closed:
            self.drawn.emit(
                QgsGeometry.fromPolygonXY([corners]) if self.is_closed else QgsGeometry.fromPolylineXY(corners)
            )
