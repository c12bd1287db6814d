"""Drag a corner or a wall, click from edge to edge to add a line, or right-click an edge to delete it."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsGeometry, QgsPointXY
from qgis.PyQt.QtCore import Qt

from ...editing.map_tool import DRAG_PX, LEFT, RIGHT
from ..store import Store
from .base import Hit, RoofTool


class EditTool(RoofTool):
    _start: Hit | None = None
    _pressed: Any = None
    _path: tuple[QgsPointXY, ...] = ()

    def reset(self) -> None:
        self._start, self._pressed, self._path = None, None, ()
        super().reset()

    def _is_dragging(self, event: Any) -> bool:
        return self._pressed is not None and (event.pixelPoint() - self._pressed).manhattanLength() > DRAG_PX

    def canvasPressEvent(self, event: Any) -> None:
        if self.controller.store and event.button() == LEFT and not self._path:
            self._start, self._pressed = self.hit(self.controller.store, event), event.pixelPoint()

    def _dragged(self, store: Store, start: Hit, to: QgsPointXY) -> QgsGeometry:
        """The edges that follow the pointer."""
        if start.is_corner:
            edges = store.at("edges", QgsGeometry.fromPointXY(start.point))
            ends = [QgsPointXY(end) for edge in edges for end in edge.geometry().vertices()]
            return QgsGeometry.fromMultiPolylineXY([[end, to] for end in ends if end != start.point])
        first, *_, last = (QgsPointXY(end) for end in start.edge.vertices())
        across, moved = (last - first).perpVector().normalized(), QgsGeometry(start.edge)
        step = across * ((to - start.point) * across)
        moved.translate(step.x(), step.y())
        return moved

    def canvasMoveEvent(self, event: Any) -> None:
        if (store := self.controller.store) and self._start:
            to = self.point_at(store, event)
            if self._path:
                self.candidate.show(QgsGeometry.fromPolylineXY([*self._path, to]), store.crs)
            elif self._is_dragging(event):
                self.candidate.show(self._dragged(store, self._start, to), store.crs)

    def _finish(self, name: str, on: Hit, points: list[QgsPointXY], **options: Any) -> None:
        place = QgsGeometry.fromPolylineXY(points) if points[1:] else QgsGeometry.fromPointXY(points[0])
        with self.controller.guard():
            self.controller.edit(name, place, building_id=on.building["building_id"], **options)

    def canvasReleaseEvent(self, event: Any) -> None:
        if not (store := self.controller.store):
            return
        start, at = self._start, self.point_at(store, event)
        hit = self.hit(store, event, start.building if start else None)
        if event.button() == RIGHT:
            if hit and not start:
                self._finish("delete_edge", hit, [hit.edge.interpolate(hit.edge.length() / 2).asPoint()])
        elif start and self._is_dragging(event):
            # Dropped on another corner, a corner merges with that one.
            to = hit.point if hit and hit.is_corner and start.is_corner and hit.point != start.point else at
            alone = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self._finish("drag", start, [start.point, to], is_corner=start.is_corner, alone=alone)
        elif start and self._path and hit:
            if (hit.point,) != self._path:
                self._finish("add_line", start, [*self._path, hit.point])
        elif start:
            self._path, self._pressed = (*self._path, at if self._path else start.point), None
            return
        self.reset()
