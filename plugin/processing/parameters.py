"""The parameters that several algorithms have, and their values."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from typing import Any

from qgis.core import (
    QgsFeatureRequest,
    QgsGeometry,
    QgsProcessing,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterFile,
)

from ..client.imagery import Imagery
from ..client.vectors import Vectors
from ..common import PluginError
from ..roofs.request import DETAILS

POLYGONS = QgsProcessing.SourceType.TypeVectorPolygon


def polygons(name: str, title: str) -> Any:
    return QgsProcessingParameterFeatureSource(name, title, [POLYGONS], optional=True)


def folder(name: str, title: str, optional: bool = True) -> Any:
    return QgsProcessingParameterFile(name, title, QgsProcessingParameterFile.Behavior.Folder, optional=optional)


def detail() -> Any:
    return QgsProcessingParameterEnum("DETAIL", "Detail", list(DETAILS), defaultValue="main", usesStaticStrings=True)


@dataclass
class Values:
    algorithm: Any
    parameters: dict[str, Any]
    context: Any

    def get(self, name: str, kind: str, *more: Any) -> Any:
        """`kind` is the end of the name of one of QGIS's `parameterAs…` methods."""
        return getattr(self.algorithm, f"parameterAs{kind}")(self.parameters, name, self.context, *more)

    def path(self, name: str, kind: str = "File") -> str:
        """Absolute, since the engine has another working folder; or empty."""
        path = self.get(name, kind)
        return path and os.path.abspath(path)

    def imagery(self, web_metres: float) -> Imagery:
        if not (layer := self.get("INPUT", "RasterLayer")):
            raise PluginError(self.algorithm.invalidRasterError(self.parameters, "INPUT"))
        return Imagery(layer, web_metres)

    def _source(self, name: str) -> Any:
        """Lets invalid polygons through, to be repaired."""
        if (source := self.get(name, "Source")) is not None:
            source.setInvalidGeometryCheck(QgsFeatureRequest.InvalidGeometryCheck.GeometryNoCheck)
        return source

    def footprints(self) -> Vectors | None:
        """Not Processing's own source, which does not outlive its layer."""
        if (source := self._source("FOOTPRINTS")) is None:
            return None
        if not isinstance(part := self.parameters["FOOTPRINTS"], QgsProcessingFeatureSourceDefinition):
            return Vectors(self.get("FOOTPRINTS", "VectorLayer"))
        layer = replace(self, parameters={"FOOTPRINTS": part.source}).get("FOOTPRINTS", "VectorLayer")
        return Vectors(layer, [feature.id() for feature in source.getFeatures(QgsFeatureRequest().setNoAttributes())])

    def area(self, imagery: Imagery) -> QgsGeometry | None:
        """What EXTENT and AREA have in common, in the imagery's CRS."""
        area = self.get("EXTENT", "ExtentGeometry", imagery.crs) if self.parameters.get("EXTENT") else None
        if (source := self._source("AREA")) is None:
            return area
        wanted = QgsFeatureRequest().setDestinationCrs(imagery.crs, self.context.transformContext())
        shapes = QgsGeometry.unaryUnion([feature.geometry().makeValid() for feature in source.getFeatures(wanted)])
        return shapes if area is None else shapes.intersection(area)
