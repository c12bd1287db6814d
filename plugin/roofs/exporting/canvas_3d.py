"""A layer of roofs and walls, and QGIS's 3D view of it."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsFillSymbol, QgsGeometry, QgsProject, QgsVector3D, QgsVectorLayer
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QAction, QDockWidget

from ...common import PluginError
from ...editing.styles import rules
from ...geometry import reprojected

COLOURS = {"roof": QColor(150, 72, 54), "wall": QColor(232, 226, 214)}
TITLE = "Mansard 3D"


def _library() -> Any:
    """Only loaded when it is needed, since QGIS can be built without it."""
    try:
        from qgis import _3d
    except ImportError:
        raise PluginError("This QGIS has no 3D view. Export a CityJSON model, and open it in another viewer.") from None
    return _3d


def new_layer(name: str, crs: QgsCoordinateReferenceSystem) -> QgsVectorLayer:
    """It shows only in 3D, and is not saved: the GeoPackage holds all that it is made from."""
    library = _library()
    layer = QgsVectorLayer("MultiPolygonZ?field=building_id:long&field=surface:string", name, "memory")
    layer.setCrs(crs)
    layer.setCustomProperty("skipMemoryLayersCheck", 1)
    layer.setRenderer(
        rules(("Shown in the 3D view", "FALSE", QgsFillSymbol.createSimple({"color": COLOURS["roof"].name()})))
    )
    root = library.QgsRuleBased3DRenderer.Rule(None)
    for surface, colour in COLOURS.items():
        symbol, material = library.QgsPolygon3DSymbol(), library.QgsPhongMaterialSettings()
        material.setDiffuse(colour)
        material.setAmbient(colour.darker(250))
        material.setSpecular(QColor(0, 0, 0))
        symbol.setMaterialSettings(material)
        root.appendChild(library.QgsRuleBased3DRenderer.Rule(symbol, f"surface = '{surface}'", surface))
    layer.setRenderer3D(library.QgsRuleBased3DRenderer(root))
    QgsProject.instance().layerTreeRoot().insertLayer(0, QgsProject.instance().addMapLayer(layer, False))
    return layer


def show_in_3d(iface: Any, layer: QgsVectorLayer) -> None:
    """Looks at the layer from the south-west. Before QGIS 3.36 a plugin can only open the view, from above."""
    if not hasattr(iface, "createNewMapCanvas3D"):
        iface.mainWindow().findChild(QAction, "mActionNew3DMapCanvas").trigger()
        return
    iface.closeMapCanvas3D(TITLE)
    QgsProject.instance().viewsManager().remove3DView(TITLE)
    docks = iface.mainWindow().findChildren(QDockWidget)
    if not (canvas := iface.createNewMapCanvas3D(TITLE)):
        raise PluginError("QGIS did not open a 3D view. Give the project a projected CRS, and try again.")
    # The first 3D view also opens an empty Identify Results, which takes most of the room of our panel.
    if (results := iface.mainWindow().findChild(QDockWidget, "IdentifyResultsDock")) and results not in docks:
        results.hide()
    settings, camera = canvas.mapSettings(), canvas.cameraController()
    box = reprojected(QgsGeometry.fromRect(layer.extent()), layer.crs(), settings.crs()).boundingBox()
    target = settings.mapToWorldCoordinates(QgsVector3D(box.center().x(), box.center().y(), 0))
    camera.setLookingAtPoint(target, 1.8 * max(box.width(), box.height(), 30), 55, -30)


def release(iface: Any, layer_ids: list[str]) -> None:
    """Takes layers out of the 3D views before they are deleted. QGIS 3.44 would go on using them there, and crash."""
    for canvas in iface.mapCanvases3D() if hasattr(iface, "mapCanvases3D") else ():
        settings = canvas.mapSettings()
        settings.setLayers([layer for layer in settings.layers() if layer.id() not in layer_ids])
