"""`mansard:measure`."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingOutputVectorLayer,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMapLayer,
    QgsProcessingParameterString,
    QgsProcessingParameterVectorLayer,
)

from ..common import PluginError
from ..files import file_of
from ..roofs.layers import TOP_TO_BOTTOM, mark
from ..roofs.measuring.elevation import elevation_files
from .base import Algorithm
from .output import Output
from .parameters import POLYGONS, Values

HELP = """
<p>Copies a GeoPackage of roofs, with your edits, and gives its faces a pitch and so a sloped area. The roofs keep
their shapes, and all that you corrected or typed.</p>
<p><b>Roofs</b> is any polygon layer of that GeoPackage.</p>
<p><b>Elevation</b> is a surface model (DSM) or a LAS or LAZ point cloud. It also gives heights.</p>
<p><b>Pitch</b> is in degrees, such as 30, or a rise in 12, such as 6/12. It goes to the faces that still have none.</p>
"""


def elevation_parameter() -> Any:
    kinds = [QgsProcessing.SourceType.TypeRaster, QgsProcessing.SourceType.TypePointCloud]
    return QgsProcessingParameterMapLayer("ELEVATION", "Elevation: a surface model or a point cloud", None, True, kinds)


def elevation_of(values: Values) -> list[str]:
    """What QGIS cannot open as a layer, such as a folder of tiles, is left to the engine."""
    return elevation_files(values.get("ELEVATION", "Layer")) or list(filter(None, [values.path("ELEVATION", "String")]))


class MeasureAlgorithm(Algorithm):
    key, title, about = "measure", "Measure roofs", HELP

    def inputs(self) -> list[Any]:
        return [
            QgsProcessingParameterVectorLayer("INPUT", "Roofs", [POLYGONS]),
            elevation_parameter(),
            QgsProcessingParameterString("PITCH", "Pitch, such as 30 or 6/12", optional=True),
            QgsProcessingParameterBoolean("REPLACE", "Give this pitch to the faces that have one too", False),
            QgsProcessingParameterBoolean("OVERWRITE", "Replace the GeoPackage if it exists", False),
            QgsProcessingParameterBoolean("LOAD", "Add the styled layers to the project", True),
            QgsProcessingParameterFileDestination("OUTPUT", "Measured roofs", "GeoPackage (*.gpkg)"),
        ]

    def outputs(self) -> list[Any]:
        return [QgsProcessingOutputVectorLayer(role.upper(), role.capitalize()) for role in TOP_TO_BOTTOM]

    def take(self, values: Values) -> None:
        if (layer := values.get("INPUT", "VectorLayer")) is None:
            raise PluginError(self.invalidSourceError(values.parameters, "INPUT"))
        self._output = Output(values)
        self._arguments = {
            "roofs": str(file_of(layer)),
            "output": str(self._output.path),
            "elevation": elevation_of(values),
            "pitch": values.get("PITCH", "String") or None,
            "replace": values.get("REPLACE", "Boolean"),
            "overwrite": self._output.overwrite,
        }

    def work(self, context: Any, feedback: Any) -> dict[str, Any]:
        def report(message: dict[str, Any]) -> None:
            feedback.setProgress(100 * message["share"])

        feedback.pushInfo(self.engine.request("write_measures", self._arguments, feedback.isCanceled, report))
        self._output.load(context, TOP_TO_BOTTOM, mark)
        return self._output.results(TOP_TO_BOTTOM)
