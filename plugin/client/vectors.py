"""Gives the engine a file for any vector layer: a copy, since it never touches a file that QGIS has open."""

from __future__ import annotations

import json
import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsFeatureRequest,
    QgsFeatureSink,
    QgsFields,
    QgsProject,
    QgsRectangle,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
    QgsWkbTypes,
)

from ..common import CancelledError, IsCancelled, PluginError
from ..files import file_of, unwritable


def _counts(path: Path) -> dict[str, int]:
    """The features of each layer. A `QgsVectorLayer` that Python makes is not safe in a background thread."""
    # Only from QGIS 3.38 does GDAL raise its errors.
    with suppress(RuntimeError):
        if file := gdal.OpenEx(str(path), gdal.OF_VECTOR):
            return {
                layer.GetName(): layer.GetFeatureCount() for layer in map(file.GetLayer, range(file.GetLayerCount()))
            }
    return {}


def _geojson_ids(path: str) -> dict[int, Any]:
    """By feature number, the `id` members of a GeoJSON file, unless they are a field of its layer already."""
    file = gdal.OpenEx(path, gdal.OF_VECTOR, open_options=["NATIVE_DATA=YES"])
    ids, is_field = {}, True
    for feature in file.GetLayer():
        ids[feature.GetFID()] = key = json.loads(feature.GetNativeData() or "{}").get("id")
        is_field &= key in (None, feature.items().get("id"))
    return {} if is_field else ids


class Vectors:
    """What a background task needs of a vector layer, taken on the main thread. It outlives the layer.

    `only` are the ids of the features that count, if not all do.
    """

    def __init__(self, layer: QgsVectorLayer, only: Collection[int] | None = None) -> None:
        if not layer.crs().isValid():
            raise PluginError(f"The layer {layer.name()} has no CRS. Set one in its properties.")
        self._source, self.fields = QgsVectorLayerFeatureSource(layer), layer.fields()
        self._only = None if only is None else set(only)
        self._runs_past_180 = layer.crs().isGeographic() and layer.extent().xMaximum() > 180
        self._context = QgsProject.instance().transformContext()
        self._geojson = str(file_of(layer)) if layer.storageType() == "GeoJSON" else ""
        # Qt 5 and 6 name a field's type differently, but this text suits both.
        self._key_fields = QgsVectorLayer("None?field=number:long&field=text:string", "", "memory").fields()

    def _keyed(self) -> tuple[QgsFields, dict[int, Any]]:
        """The fields to write, and the values of the last if that is an added one."""
        fields, ids = QgsFields(self.fields), _geojson_ids(self._geojson) if os.path.isfile(self._geojson) else {}
        if ids:
            is_text = not all(key is None or isinstance(key, int) for key in ids.values())
            field = self._key_fields.at(int(is_text))
            field.setName("feature_id" if fields.lookupField("id") >= 0 else "id")
            fields.append(field)
        return fields, ids

    def _may_wrap(self, box: QgsRectangle, crs: QgsCoordinateReferenceSystem) -> bool:
        """Whether a box may miss features since 181 and -179 degrees are one place. The engine then chooses."""
        to_degrees = QgsCoordinateTransform(crs, QgsCoordinateReferenceSystem("EPSG:4326"), self._context)
        with suppress(QgsCsException):
            sides = (to_degrees.transform(x, box.center().y()) for x in (box.xMinimum(), box.xMaximum()))
            return self._runs_past_180 or any(abs(side.x()) > 179 for side in sides)
        return True

    def save(
        self, path: Path, name: str, crs: QgsCoordinateReferenceSystem, box: QgsRectangle, is_cancelled: IsCancelled
    ) -> int:
        """Writes the features in a box as the layer `name`, and counts them. An empty box takes all."""
        options, count, (fields, ids) = QgsVectorFileWriter.SaveVectorOptions(), 0, self._keyed()
        wanted = QgsFeatureRequest().setDestinationCrs(crs, self._context)
        if not (box.isEmpty() or self._may_wrap(box, crs)):
            wanted.setFilterRect(box)
        # A field named fid or geom is then an attribute like any other.
        options.layerName, options.layerOptions = name, ["FID=mansard_row", "GEOMETRY_NAME=mansard_shape"]
        writer = QgsVectorFileWriter.create(str(path), fields, QgsWkbTypes.Type.Unknown, crs, self._context, options)
        if writer.hasError() != QgsVectorFileWriter.WriterError.NoError:
            raise unwritable(path, writer.errorMessage())
        for feature in self._source.getFeatures(wanted):
            if is_cancelled():
                raise CancelledError
            if self._only is not None and feature.id() not in self._only:
                continue
            if ids:
                feature.setAttributes([*feature.attributes(), ids.get(feature.id())])
            if not writer.addFeature(feature, QgsFeatureSink.Flag.FastInsert):
                raise unwritable(path, writer.errorMessage())
            count += 1
        # The writer commits as it is deleted, and does not say if that failed.
        del writer
        if _counts(path) != {name: count}:
            raise unwritable(path)
        return count


def copy_layers(source: Path, names: Sequence[str], target: Path) -> None:
    """From one GeoPackage to a new one."""
    counts = _counts(source)
    for name in set(names) - set(counts):
        raise PluginError(f"{source.name} has no layer {name}, so it is not a result of Mansard, or it has moved.")
    with suppress(RuntimeError):
        gdal.VectorTranslate(str(target), str(source), format="GPKG", layers=list(names))
    log = gdal.GetLastErrorMsg()
    if _counts(target) != {name: counts[name] for name in names}:
        raise unwritable(target, log)
