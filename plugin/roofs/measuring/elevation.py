"""The files behind a surface model or a point cloud that is a layer in QGIS."""

from __future__ import annotations

import json
import os
from pathlib import Path

from qgis.core import QgsCoordinateReferenceSystem, QgsMapLayer, QgsProject
from qgis.gui import QgsMapLayerComboBox

from ...common import PluginError
from ...widgets.fields import LAYERS, layer_box

TIP = "A surface model (DSM) or a LAS or LAZ point cloud. It gives each face its pitch and each building its height."
FILES = "Heights (*.las *.laz *.tif *.tiff *.vrt *.asc *.img);;All files (*)"
CLOUDS = "pdal", "copc", "vpc"


def elevation_box() -> QgsMapLayerComboBox:
    return layer_box(LAYERS.RasterLayer | LAYERS.PointCloudLayer, TIP, "None: no pitches or heights")


def elevation_layers() -> list[QgsMapLayer]:
    """The project's point clouds, and its rasters of one band."""
    layers = [layer for layer in QgsProject.instance().mapLayers().values() if layer.isValid()]
    return [
        each
        for each in layers
        if each.providerType() in CLOUDS or (each.providerType() == "gdal" and each.bandCount() == 1)
    ]


def elevation_files(layer: QgsMapLayer | None) -> list[str]:
    """As the engine takes them, with a CRS that was set on the layer."""
    if layer is None:
        return []
    if layer.providerType() not in ("gdal", *CLOUDS) or not os.path.isfile(layer.source()):
        raise PluginError(f"{layer.name()} is not a file of heights. Export it as a GeoTIFF or LAZ, and choose that.")
    files = [path := Path(layer.source()).absolute()]
    if layer.providerType() == "vpc":
        tiles = json.loads(path.read_bytes())["features"]
        files = [path.parent / next(iter(tile["assets"].values()))["href"] for tile in tiles]
    is_set = layer.crs().isValid() and layer.crs() != layer.dataProvider().crs()
    crs = f"|crs={layer.crs().toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED)}" if is_set else ""
    return [f"{file}{crs}" for file in files]
