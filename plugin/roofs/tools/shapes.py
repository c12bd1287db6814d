"""The tools that take a drawn outline, a line, or a click on each of one or two roofs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsGeometry, QgsPointXY
from qgis.gui import QgsMapCanvas

from ...common import PluginError
from ...editing.map_tool import LEFT
from ...editing.polygon_tool import PolygonTool
from ...geometry import reprojected
from ..controller import RoofController
from ..layers import verdict_of
from .base import RoofTool

NO_ROOF = "There is no roof there. Click inside one."


class DrawTool(PolygonTool, RoofTool):
    """Draws an outline, which snaps to reviewed roofs; or a line that splits one, which snaps to any."""

    def __init__(self, canvas: QgsMapCanvas, controller: RoofController, is_closed: bool) -> None:
        super().__init__(canvas, controller)
        self.is_closed = is_closed
        self.drawn.connect(self._finish)

    def corner_at(self, event: Any) -> QgsPointXY:
        store = self.controller.store
        if store and (hit := self.hit(store, event)) and (verdict_of(hit.building) or not self.is_closed):
            return reprojected(QgsGeometry.fromPointXY(hit.point), store.crs, self.map_crs()).asPoint()
        return super().corner_at(event)

    def _finish(self, shape: QgsGeometry) -> None:
        with self.controller.guard():
            if store := self.controller.store:
                self.controller.edit("draw" if self.is_closed else "split", self.in_results(store, shape))


class ClickTool(RoofTool):
    """Calls `act` with a point on one feature of a layer, or with a point on each of two."""

    _first: QgsGeometry | None = None

    def __init__(
        self,
        canvas: QgsMapCanvas,
        controller: RoofController,
        act: Callable[[QgsGeometry], None],
        two_of: str = "",
    ) -> None:
        super().__init__(canvas, controller)
        self._act, self._two_of = act, two_of

    def reset(self) -> None:
        self._first = None
        super().reset()

    def canvasReleaseEvent(self, event: Any) -> None:
        store, first = self.controller.store, self._first
        self.reset()
        with self.controller.changing():
            if not store or event.button() != LEFT:
                return
            point = QgsGeometry.fromPointXY(self.point_at(store, event))
            if not (found := store.at(self._two_of or "buildings", point)):
                raise PluginError(NO_ROOF)
            if self._two_of and not first:
                self._first = point
                self.candidate.show(found[0].geometry(), store.crs)
            else:
                self._act(QgsGeometry.collectGeometry([first, point]) if first else point)
