"""What the tools that correct roofs share: finding the corner or the edge under the pointer."""

from __future__ import annotations

from typing import Any, NamedTuple

from qgis.core import QgsFeature, QgsGeometry, QgsPointXY, QgsRectangle
from qgis.gui import QgsMapCanvas

from ...editing.map_tool import Tool
from ...geometry import reprojected
from ..controller import RoofController
from ..store import Store

SNAP_PX = 9


class Hit(NamedTuple):
    """A place on a roof's edge, in the results' CRS."""

    building: QgsFeature
    edge: QgsGeometry
    point: QgsPointXY
    is_corner: bool


class RoofTool(Tool):
    def __init__(self, canvas: QgsMapCanvas, controller: RoofController) -> None:
        super().__init__(canvas)
        self.controller = controller
        self.activated.connect(controller.edits.warm_up)

    def in_results(self, store: Store, shape: QgsGeometry) -> QgsGeometry:
        return reprojected(shape, self.map_crs(), store.crs)

    def point_at(self, store: Store, event: Any, aside_px: int = 0) -> QgsPointXY:
        """In the results' CRS."""
        pixel = event.pixelPoint()
        on_map = self.canvas().getCoordinateTransform().toMapCoordinates(pixel.x() + aside_px, pixel.y())
        return self.in_results(store, QgsGeometry.fromPointXY(on_map)).asPoint()

    def hit(self, store: Store, event: Any, only: QgsFeature | None = None) -> Hit | None:
        """On the nearest roof that shows, or `only` on one. A corner within reach wins over an edge."""
        at = self.point_at(store, event)
        pointer, reach = QgsGeometry.fromPointXY(at), at.distance(self.point_at(store, event, SNAP_PX))
        box = QgsGeometry.fromRect(QgsRectangle(at, at).buffered(reach))
        near = store.buildings(box) if only is None else [only]
        if (building := min(near, key=lambda each: each.geometry().distance(pointer), default=None)) is None:
            return None
        own = [each.geometry() for each in store.at("edges", box) if each["building_id"] == building["building_id"]]
        edge = min(own, key=pointer.distance, default=None)
        if edge is None or edge.distance(pointer) > reach:
            return None
        corner = edge.closestVertex(at)[0]
        # Far enough out, a short edge would have no middle to click.
        is_corner = at.distance(corner) <= min(reach, max(edge.length() / 3, edge.distance(pointer) * 1.2))
        return Hit(building, edge, corner if is_corner else edge.nearestPoint(pointer).asPoint(), is_corner)
