"""What Mansard's map tools share."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry
from qgis.gui import QgsMapCanvas, QgsMapTool, QgsRubberBand
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QKeySequence

from ..geometry import POLYGONS

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
DRAG_PX, RING_PX = 4, 20


class Highlight:
    """A shape drawn over the map, or a ring round a point. It is on the canvas only while it shows."""

    def __init__(self, canvas: QgsMapCanvas, width: int = 2, fill: int = 30) -> None:
        self._canvas, self._width, self._fill = canvas, width, fill
        self._band: QgsRubberBand | None = None

    def show(self, geometry: QgsGeometry, crs: QgsCoordinateReferenceSystem) -> None:
        if not self._band:
            self._band = QgsRubberBand(self._canvas, POLYGONS)
            self._band.setStrokeColor(QColor(255, 0, 200))
            self._band.setFillColor(QColor(255, 0, 200, self._fill))
            self._band.setWidth(self._width)
            self._band.setIconSize(RING_PX)
        self._band.setToGeometry(geometry, crs)

    def hide(self) -> None:
        if self._band:
            self._canvas.scene().removeItem(self._band)
            self._band = None


class Tool(QgsMapTool):
    """Escape drops what is half-drawn, and the usual keys undo and redo."""

    undo_wanted, redo_wanted = pyqtSignal(), pyqtSignal()

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.candidate = Highlight(canvas)

    def map_crs(self) -> QgsCoordinateReferenceSystem:
        return self.canvas().mapSettings().destinationCrs()

    def reset(self) -> None:
        self.candidate.hide()

    def deactivate(self) -> None:
        self.reset()
        super().deactivate()

    def keyPressEvent(self, event: Any) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.reset()
        elif event.matches(QKeySequence.StandardKey.Undo):
            self.undo_wanted.emit()
        elif event.matches(QKeySequence.StandardKey.Redo):
            self.redo_wanted.emit()
