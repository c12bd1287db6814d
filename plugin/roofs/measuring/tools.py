"""Click a face or an edge, to correct what is said of it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsGeometry, QgsSymbolLayerUtils
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtGui import QIcon, QPixmap
from qgis.PyQt.QtWidgets import QMenu

from ...common import PluginError
from ...editing.map_tool import LEFT
from ..controller import RoofController
from ..styles import ROLES
from ..tools.base import RoofTool
from ..tools.shapes import NO_ROOF


class FaceTool(RoofTool):
    """`correction` is told whether the left button was used."""

    def __init__(
        self, canvas: QgsMapCanvas, controller: RoofController, correction: Callable[[bool], dict[str, Any]]
    ) -> None:
        super().__init__(canvas, controller)
        self._correction = correction

    def canvasReleaseEvent(self, event: Any) -> None:
        with self.controller.guard():
            if store := self.controller.store:
                if not store.at("faces", point := QgsGeometry.fromPointXY(self.point_at(store, event))):
                    raise PluginError(NO_ROOF)
                self.controller.edit("correct", point, correction=self._correction(event.button() == LEFT))


class RoleTool(RoofTool):
    """A click on an edge offers the roles."""

    def __init__(self, canvas: QgsMapCanvas, controller: RoofController) -> None:
        super().__init__(canvas, controller)
        self.menu, self._place = QMenu(), QgsGeometry()
        for role, colour in ROLES.items():
            (swatch := QPixmap(16, 6)).fill(QgsSymbolLayerUtils.decodeColor(colour))
            self.menu.addAction(QIcon(swatch), role.capitalize()).setData(role)
        self.menu.addSeparator()
        self.menu.addAction("As the aspects imply").setData("auto")
        self.menu.triggered.connect(self._chosen)
        self.menu.aboutToHide.connect(self.reset)

    def canvasReleaseEvent(self, event: Any) -> None:
        with self.controller.guard():
            if not (store := self.controller.store) or not (hit := self.hit(store, event)):
                raise PluginError("There is no edge there. Click on one.")
            # Just inside the building, since its neighbour may have an edge on the same wall.
            disc = hit.edge.centroid().buffer(hit.edge.length() / 100, 4)
            self._place = disc.intersection(hit.building.geometry()).pointOnSurface()
            self.candidate.show(hit.edge, store.crs)
            self.menu.popup(self.canvas().mapToGlobal(event.pixelPoint()))

    def _chosen(self, action: Any) -> None:
        with self.controller.guard():
            self.controller.edit("correct", self._place, correction={"role": action.data()})
