"""Gives the engine a file for any vector layer: a copy, since it never touches a file that QGIS has open."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeatureRequest,
    QgsFeatureSink,
    QgsProject,
    QgsRectangle,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
    QgsWkbTypes,
)

from ..common import CancelledError, IsCancelled
from ..files import open_layer, unwritable


def _count(path: Path, name: str) -> int:
    return int(QgsVectorLayer(f"{path}|layername={name}", name, "ogr").featureCount())


class Vectors:
    """What a background task needs of a vector layer, taken on the main thread. It outlives the layer."""

    def __init__(self, layer: QgsVectorLayer) -> None:
        self._source, self.fields = QgsVectorLayerFeatureSource(layer), layer.fields()
        self._context = QgsProject.instance().transformContext()

    def save(
        self, path: Path, name: str, crs: QgsCoordinateReferenceSystem, box: QgsRectangle, is_cancelled: IsCancelled
    ) -> int:
        """Writes the features in a box as the layer `name`, and counts them. An empty box takes all."""
        options, count = QgsVectorFileWriter.SaveVectorOptions(), 0
        # A field named fid or geom is then an attribute like any other.
        options.layerName, options.layerOptions = name, ["FID=mansard_row", "GEOMETRY_NAME=mansard_shape"]
        writer = QgsVectorFileWriter.create(
            str(path), self.fields, QgsWkbTypes.Type.Unknown, crs, self._context, options
        )
        if writer.hasError() != QgsVectorFileWriter.WriterError.NoError:
            raise unwritable(path, writer.errorMessage())
        for feature in self._source.getFeatures(
            QgsFeatureRequest().setDestinationCrs(crs, self._context).setFilterRect(box)
        ):
            if is_cancelled():
                raise CancelledError
            if not writer.addFeature(feature, QgsFeatureSink.Flag.FastInsert):
                raise unwritable(path, writer.errorMessage())
            count += 1
        # The writer commits as it is deleted, and does not say if that failed.
        del writer
        if _count(path, name) != count:
            raise unwritable(path)
        return count


def copy_layers(source: Path, names: Sequence[str], target: Path) -> None:
    """From one GeoPackage to a new one."""
    counts = [open_layer(source, name).featureCount() for name in names]
    # Only from QGIS 3.38 does GDAL raise its errors.
    with suppress(RuntimeError):
        gdal.VectorTranslate(str(target), str(source), format="GPKG", layers=list(names))
    log = gdal.GetLastErrorMsg()
    if [_count(target, name) for name in names] != counts:
        raise unwritable(target, log)
