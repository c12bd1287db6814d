"""Drag a corner, click from edge to edge to add one, or right-click an edge to delete it."""

from __future__ import annotations

from typing import Any, NamedTuple

from qgis.core import QgsGeometry, QgsPointXY, QgsRectangle
from qgis.gui import QgsMapCanvas

from ..editing.map_tool import DRAG_PX, LEFT, RIGHT, Tool
from ..geometry import reprojected
from .controller import RoofController
from .graph_edits import Edge, Point, edges_of, line, redraw, with_corner_moved, with_path, without_edge
from .layers import threshold_of, verdict_of
from .store import Store

SNAP_PX = 9


class Hit(NamedTuple):
    """The place on a roof that is under the pointer."""

    number: int
    edges: list[Edge]
    edge: Edge
    point: Point

    @property
    def is_corner(self) -> bool:
        return self.point in self.edge


class EditTool(Tool):
    def __init__(self, canvas: QgsMapCanvas, controller: RoofController) -> None:
        super().__init__(canvas)
        self._controller = controller
        self.reset()

    def reset(self) -> None:
        self._start: Hit | None = None
        self._pressed: Any = None
        self._path: list[Point] = []
        super().reset()

    def _at(self, store: Store, event: Any, aside_px: int = 0) -> QgsPointXY:
        on_map = (
            self.canvas()
            .getCoordinateTransform()
            .toMapCoordinates(event.pixelPoint().x() + aside_px, event.pixelPoint().y())
        )
        return reprojected(QgsGeometry.fromPointXY(on_map), self.map_crs(), store.crs).asPoint()

    def _hit(self, store: Store, event: Any) -> Hit | None:
        """On the roof that is being changed, or else on any that shows. A corner within reach wins over an edge."""
        at = self._at(store, event)
        pointer, reach = QgsGeometry.fromPointXY(at), at.distance(self._at(store, event, SNAP_PX))
        if self._start:
            number, edges = self._start.number, self._start.edges
        else:
            least = threshold_of(store.path)
            near = store.outlines(QgsRectangle(at, at).buffered(reach))
            shown = [each for each in near if each["confidence"] >= least or verdict_of(each)]
            if not shown:
                return None
            number = min(shown, key=lambda each: each.geometry().distance(pointer))["building_id"]
            edges = edges_of(store.building(number))
        edge = min(edges, key=lambda edge: line(edge).distance(pointer), default=None)
        if edge is None or line(edge).distance(pointer) > reach:
            return None
        corner, on_edge = min(edge, key=lambda corner: at.distance(*corner)), line(edge).nearestPoint(pointer).asPoint()
        return Hit(number, edges, edge, corner if at.distance(*corner) <= reach else (on_edge.x(), on_edge.y()))

    def _is_dragging(self, event: Any) -> bool:
        moved = self._pressed is not None and (event.pixelPoint() - self._pressed).manhattanLength() > DRAG_PX
        return bool(moved and self._start and self._start.is_corner)

    def canvasPressEvent(self, event: Any) -> None:
        if self._controller.store and event.button() == LEFT and not self._path:
            self._start, self._pressed = self._hit(self._controller.store, event), event.pixelPoint()

    def canvasMoveEvent(self, event: Any) -> None:
        store, start = self._controller.store, self._start
        if store and start:
            at = self._at(store, event)
            to = at.x(), at.y()
            if self._path:
                self.candidate.show(line([*self._path, to]), store.crs)
            elif self._is_dragging(event):
                moved = [line(edge) for edge in with_corner_moved(start.edges, start.point, to) if to in edge]
                self.candidate.show(QgsGeometry.collectGeometry(moved), store.crs)

    def canvasReleaseEvent(self, event: Any) -> None:
        store, start, edges = self._controller.store, self._start, None
        if not store:
            return
        hit, at = self._hit(store, event), self._at(store, event)
        if event.button() == RIGHT:
            if hit and not start:
                start, edges = hit, without_edge(hit.edges, hit.edge)
        elif start and self._is_dragging(event):
            # Dropped on another corner, it merges with that one.
            merges = hit and hit.is_corner and hit.point != start.point
            edges = with_corner_moved(start.edges, start.point, hit.point if hit and merges else (at.x(), at.y()))
        elif start and self._path and hit:
            edges = with_path(start.edges, [*self._path, hit.point]) if [hit.point] != self._path else None
        elif start:
            self._path.append((at.x(), at.y()) if self._path else start.point)
            self._pressed = None
            return
        self.reset()
        if start and edges is not None:
            with self._controller.changing():
                redraw(store, start.number, edges)
