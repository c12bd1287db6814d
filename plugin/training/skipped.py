"""Shows the labels that a run could not use on the map."""

from __future__ import annotations

from qgis.core import QgsCoordinateReferenceSystem, QgsFeature, QgsFillSymbol, QgsProject, QgsVectorLayer

from ..editing.styles import RED
from ..geometry import from_hex

MARK = "mansard/skipped"


def show_skipped(skipped: list[list[str]], crs: str) -> None:
    """Takes each one's cause and outline. The layer replaces that of the run before."""
    project = QgsProject.instance()
    project.removeMapLayers([key for key, layer in project.mapLayers().items() if layer.customProperty(MARK)])
    if not skipped:
        return
    layer = QgsVectorLayer("MultiPolygon?crs=EPSG:4326&field=cause:string(0)", "Skipped labels", "memory")
    layer.setCrs(QgsCoordinateReferenceSystem.fromWkt(crs))
    features = [QgsFeature(layer.fields()) for _ in skipped]
    for feature, (cause, shape) in zip(features, skipped):
        feature["cause"] = cause
        feature.setGeometry(from_hex(shape))
    layer.dataProvider().addFeatures(features)
    style = {"color": f"{RED},70", "outline_color": RED, "outline_width": "0.8"}
    layer.renderer().setSymbol(QgsFillSymbol.createSimple(style))
    layer.setCustomProperty(MARK, True)
    layer.setCustomProperty("skipMemoryLayersCheck", 1)
    project.layerTreeRoot().insertLayer(0, project.addMapLayer(layer, False))
