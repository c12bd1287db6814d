"""Map tools that open a photo or a building, and that take a place for the current photo."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsGeometry, QgsPointXY
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import Qt, pyqtSignal

from ..editing.map_tool import DRAG_PX, LEFT, Tool
from ..geometry import reprojected
from .controller import SurveyController
from .survey import is_placed

REACH_PX = 12


class PointTool(Tool):
    """A click gives a place, and a drag pans the map."""

    clicked = pyqtSignal(QgsPointXY)
    """In degrees."""
    cancelled = pyqtSignal()
    """With Escape."""
    _pressed: Any = None
    _is_panning = False

    def __init__(self, canvas: QgsMapCanvas, controller: SurveyController) -> None:
        super().__init__(canvas)
        self.controller = controller

    def in_degrees(self, point: QgsPointXY) -> QgsPointXY:
        return reprojected(QgsGeometry.fromPointXY(point), self.map_crs(), self.controller.crs).asPoint()

    def keyPressEvent(self, event: Any) -> None:
        super().keyPressEvent(event)
        if event.key() == Qt.Key.Key_Escape:
            self.cancelled.emit()

    def canvasPressEvent(self, event: Any) -> None:
        self._pressed = event.pixelPoint() if event.button() == LEFT else None

    def canvasMoveEvent(self, event: Any) -> None:
        if self._pressed is not None and (
            self._is_panning or (event.pixelPoint() - self._pressed).manhattanLength() > DRAG_PX
        ):
            self._is_panning = True
            self.canvas().panAction(event)

    def canvasReleaseEvent(self, event: Any) -> None:
        if self._is_panning:
            self.canvas().panActionEnd(event.pixelPoint())
        elif self._pressed is not None:
            with self.controller.guard():
                self.click(event.mapPoint())
        self._pressed, self._is_panning = None, False

    def click(self, point: QgsPointXY) -> None:
        self.clicked.emit(self.in_degrees(point))


class AimTool(PointTool):
    def canvasMoveEvent(self, event: Any) -> None:
        super().canvasMoveEvent(event)
        if (survey := self.controller.survey) and (photo := self.controller.photo) is not None and is_placed(photo):
            start = self.toMapCoordinates(survey.layers["photos"], photo.geometry().centroid().asPoint())
            self.candidate.show(QgsGeometry.fromPolylineXY([start, event.mapPoint()]), self.map_crs())


class OpenTool(PointTool):
    found = pyqtSignal()
    _last = 0

    def reset(self) -> None:
        self._last = 0
        super().reset()

    def click(self, point: QgsPointXY) -> None:
        """Of several photos at one place, each click takes the next. A photo comes before the building under it."""
        if not (survey := self.controller.survey):
            return
        pixels = {
            photo["photo_id"]: point.distance(
                self.toMapCoordinates(survey.layers["photos"], photo.geometry().centroid().asPoint())
            )
            / self.canvas().mapUnitsPerPixel()
            for photo in filter(is_placed, survey.photos())
        }
        if (least := min(pixels.values(), default=REACH_PX)) < REACH_PX:
            near = [number for number, distance in pixels.items() if distance < least + 2]
            self._last = near[(near.index(self._last) + 1) % len(near) if self._last in near else 0]
            self.controller.go(self._last)
            self.found.emit()
        elif survey.has_buildings:
            at = reprojected(QgsGeometry.fromPointXY(point), self.map_crs(), survey.layers["buildings"].crs())
            if (building := survey.building_at(at)) is not None:
                self.controller.go_to_building(building["building_id"])
                self.found.emit()
