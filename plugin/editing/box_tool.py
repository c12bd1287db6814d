"""Click a place, or drag a box."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsGeometry, QgsRectangle
from qgis.PyQt.QtCore import pyqtSignal

from .map_tool import DRAG_PX, LEFT, Tool


class BoxTool(Tool):
    picked = pyqtSignal(QgsGeometry)
    """A point or a box, in the map's CRS."""
    _pressed: Any = None

    def reset(self) -> None:
        self._pressed = None
        super().reset()

    def _shape(self, event: Any) -> QgsGeometry:
        drag = event.pixelPoint() - self._pressed
        if min(abs(drag.x()), abs(drag.y())) < DRAG_PX:
            return QgsGeometry.fromPointXY(event.mapPoint())
        return QgsGeometry.fromRect(QgsRectangle(self.toMapCoordinates(self._pressed), event.mapPoint()))

    def canvasPressEvent(self, event: Any) -> None:
        self._pressed = event.pixelPoint() if event.button() == LEFT else None

    def canvasMoveEvent(self, event: Any) -> None:
        if self._pressed is not None:
            self.candidate.show(self._shape(event), self.map_crs())

    def canvasReleaseEvent(self, event: Any) -> None:
        if self._pressed is not None:
            shape = self._shape(event)
            self.reset()
            self.picked.emit(shape)
