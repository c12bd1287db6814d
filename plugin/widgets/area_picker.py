"""Chooses where to work: the view, a drawn polygon, selected features or the whole layer."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QWidget

from ..common import PluginError
from ..editing.map_tool import Highlight
from ..editing.polygon_tool import PolygonTool
from ..geometry import POLYGONS, area_on, reprojected
from .basic import button, row

WAYS = {"view": "Current view", "drawn": "Drawn polygon", "selection": "Selected polygons", "layer": "Whole layer"}


class AreaPicker(QWidget):
    changed = pyqtSignal()

    def __init__(self, iface: Any, way: QComboBox) -> None:
        super().__init__()
        self._iface, self._canvas = iface, iface.mapCanvas()
        self._offered: tuple[QgsGeometry, QgsCoordinateReferenceSystem] | None = None
        self._drawn: tuple[QgsGeometry, QgsCoordinateReferenceSystem] | None = None
        self.tool, self.outline = PolygonTool(self._canvas), Highlight(self._canvas, fill=0)
        self.tool.drawn.connect(self._keep)
        self.way = way
        self.way.currentIndexChanged.connect(self._follow_way)
        self.draw = button(
            "Draw", lambda: self._canvas.setMapTool(self.tool), tip="Click the corners, and right-click to finish"
        )
        self.setLayout(row(self.way, self.draw))
        self.layout().setContentsMargins(0, 0, 0, 0)
        self.layout().setStretch(0, 1)
        self.draw.setVisible(self.way.currentData() == "drawn")
        self._canvas.extentsChanged.connect(self._view_moved)
        for signal in self._canvas.selectionChanged, iface.currentLayerChanged:
            signal.connect(self.changed)

    def _follow_way(self) -> None:
        drawing = self.way.currentData() == "drawn"
        self.draw.setVisible(drawing)
        self.outline.hide()
        self._drawn = None
        if self.way.currentData() == "offered" and self._offered:
            self.outline.show(*self._offered)
        (self._canvas.setMapTool if drawing else self._canvas.unsetMapTool)(self.tool)
        self.changed.emit()

    def offer(self, label: str, area: QgsGeometry | None, crs: QgsCoordinateReferenceSystem) -> None:
        """A further choice, which is taken when its area is a new one. No area takes the choice away."""
        if area and self._offered and area.equals(self._offered[0]):
            return
        self._offered, place = (area, crs) if area else None, self.way.findData("offered")
        if place >= 0:
            self.way.setCurrentIndex(0 if place == self.way.currentIndex() else self.way.currentIndex())
            self.way.removeItem(place)
        if area:
            self.way.addItem(label, "offered")
            self.way.setCurrentIndex(self.way.count() - 1)

    def _view_moved(self) -> None:
        if self.way.currentData() == "view":
            self.changed.emit()

    def _keep(self, polygon: QgsGeometry) -> None:
        self._drawn = QgsGeometry(polygon), self.tool.map_crs()
        self.outline.show(*self._drawn)
        self._canvas.unsetMapTool(self.tool)
        self.changed.emit()

    def _chosen(self) -> tuple[QgsGeometry | None, QgsCoordinateReferenceSystem]:
        way, layer = self.way.currentData(), self._iface.activeLayer()
        if way == "offered" and self._offered:
            return self._offered
        if way == "drawn":
            if not self._drawn:
                raise PluginError("Draw the area on the map: click its corners, and right-click to finish.")
            return self._drawn
        if way == "selection":
            if not (
                isinstance(layer, QgsVectorLayer) and layer.geometryType() == POLYGONS and layer.selectedFeatureCount()
            ):
                raise PluginError("Select polygons in the active layer.")
            return QgsGeometry.unaryUnion(
                [each.geometry().makeValid() for each in layer.selectedFeatures()]
            ), layer.crs()
        view = QgsGeometry.fromQPolygonF(self._canvas.mapSettings().visiblePolygon()).convexHull()
        return view if way == "view" else None, self.tool.map_crs()

    def area(self, imagery: QgsRasterLayer) -> QgsGeometry:
        """In the imagery's CRS."""
        return area_on(imagery.extent(), imagery.crs(), *self._chosen())

    def shape_in(self, crs: QgsCoordinateReferenceSystem) -> QgsGeometry | None:
        """None for the whole layer."""
        area, own = self._chosen()
        return None if area is None else reprojected(area.densifyByCount(4), own, crs).makeValid()

    def leave_map(self) -> None:
        self._canvas.unsetMapTool(self.tool)
        self.tool.deleteLater()
        self.outline.hide()
