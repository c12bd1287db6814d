"""Chooses where to work: the view, a drawn polygon, selected features or the whole layer."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QWidget

from ..common import PluginError
from ..editing.map_tool import Highlight
from ..editing.polygon_tool import PolygonTool
from ..geometry import POLYGONS, area_on
from .basic import button, row

WAYS = {"view": "Current view", "drawn": "Drawn polygon", "selection": "Selected polygons", "layer": "Whole layer"}


class AreaPicker(QWidget):
    changed = pyqtSignal()

    def __init__(self, iface: Any, way: QComboBox) -> None:
        super().__init__()
        self._iface, self._canvas = iface, iface.mapCanvas()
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
        (self._canvas.setMapTool if drawing else self._canvas.unsetMapTool)(self.tool)
        self.changed.emit()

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
