"""Click a polygon's corners, and right-click to finish it."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsGeometry, QgsPointXY
from qgis.PyQt.QtCore import pyqtSignal

from .map_tool import LEFT, Tool


class PolygonTool(Tool):
    drawn = pyqtSignal(QgsGeometry)
    """In the map's CRS."""
    _corners: tuple[QgsPointXY, ...] = ()

    def reset(self) -> None:
        self._corners = ()
        super().reset()

    def canvasMoveEvent(self, event: Any) -> None:
        if self._corners:
            self.candidate.show(
                QgsGeometry.fromPolylineXY([*self._corners, event.mapPoint(), self._corners[0]]), self.map_crs()
            )

    def canvasReleaseEvent(self, event: Any) -> None:
        if event.button() == LEFT:
            self._corners += (event.mapPoint(),)
            return
        corners = list(self._corners)
        self.reset()
        if len(corners) >= 3:
            self.drawn.emit(QgsGeometry.fromPolygonXY([corners]))
