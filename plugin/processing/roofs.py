"""`mansard:roofs`."""

from __future__ import annotations

import os
from collections import deque
from pathlib import Path
from typing import Any, ClassVar

from qgis.core import (
    QgsFeatureRequest,
    QgsGeometry,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingOutputVectorLayer,
    QgsProcessingParameterBand,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterLayer,
)

from ..common import PluginError
from ..core.client import Engine
from ..core.imagery import WEB_METRES, Imagery
from ..core.layers import TOP_TO_BOTTOM, is_in_project, mark
from ..core.request import DETAILS, Footprints, RoofRequest, area_on
from ..core.workspace import new_output
from .errors import plain_errors

HELP = """
<p>Finds the buildings in aerial, drone or satellite imagery and draws each roof. The GeoPackage gets the layers
<i>buildings</i>, <i>faces</i>, <i>edges</i>, <i>corners</i> and <i>coverage</i> (the ground that was read). A
temporary one that is to be loaded is saved beside the project, so that your corrections last.</p>
<p><b>Imagery</b> is any raster layer of 1.25 m a pixel or finer; ridges need 0.5 m. A web layer needs an extent
or an area, and is fetched at the given resolution.</p>
<p><b>Extent</b> and <b>Area</b> limit the work to the buildings whose middle is inside.</p>
<p><b>Footprints</b> say which buildings exist, and their attributes carry over. The shapes still come from the
image.</p>
<p>Set the engine up first, in the Mansard panel, or name its Python in the variable MANSARD_PYTHON. The bundled
models are for non-commercial use.</p>
"""


class Styler(QgsProcessingLayerPostProcessorInterface):
    """QGIS deletes a post-processor with its layer's details, so each layer gets its own, and Python must keep it."""

    alive: ClassVar[deque[Styler]] = deque(maxlen=1000)

    def __init__(self, role: str) -> None:
        super().__init__()
        self._role = role
        Styler.alive.append(self)

    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        mark(layer, self._role)


def lasting_output(algorithm: Any, parameters: dict[str, Any], context: Any, loads: bool) -> Path:
    """Corrections are saved in a loaded GeoPackage, and QGIS would delete a temporary one when it closes."""
    if loads and parameters.get("OUTPUT") == QgsProcessing.TEMPORARY_OUTPUT:
        return new_output(algorithm.name())
    return Path(os.path.abspath(algorithm.parameterAsFileOutput(parameters, "OUTPUT", context)))


class RoofsAlgorithm(QgsProcessingAlgorithm):
    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self._engine = engine

    def createInstance(self) -> RoofsAlgorithm:
        return RoofsAlgorithm(self._engine)

    def name(self) -> str:
        return "roofs"

    def displayName(self) -> str:
        return "Vectorize roofs"

    def shortHelpString(self) -> str:
        return " ".join(HELP.split())

    def initAlgorithm(self, config: Any = None) -> None:
        polygons = [QgsProcessing.SourceType.TypeVectorPolygon]
        folder, decimal = QgsProcessingParameterFile.Behavior.Folder, QgsProcessingParameterNumber.Type.Double
        for parameter in (
            QgsProcessingParameterRasterLayer("INPUT", "Imagery"),
            QgsProcessingParameterExtent("EXTENT", "Extent", optional=True),
            QgsProcessingParameterFeatureSource("AREA", "Area", polygons, optional=True),
            QgsProcessingParameterFeatureSource("FOOTPRINTS", "Footprints", polygons, optional=True),
            QgsProcessingParameterEnum("DETAIL", "Detail", list(DETAILS), defaultValue="main", usesStaticStrings=True),
            QgsProcessingParameterBand("BANDS", "Bands: red, green and blue, or one grey", None, "INPUT", True, True),
            QgsProcessingParameterFile("MODEL", "Model, in place of the bundled one", folder, optional=True),
            QgsProcessingParameterNumber(
                "RESOLUTION", "Metres a pixel, for web layers", decimal, WEB_METRES, False, 0.05, 1
            ),
            QgsProcessingParameterBoolean("OVERWRITE", "Replace the GeoPackage if it exists", False),
            QgsProcessingParameterBoolean("LOAD", "Add the styled layers to the project", True),
            QgsProcessingParameterFileDestination("OUTPUT", "Roofs", "GeoPackage (*.gpkg)"),
        ):
            self.addParameter(parameter)
        for role in TOP_TO_BOTTOM:
            self.addOutput(QgsProcessingOutputVectorLayer(role.upper(), role.capitalize()))

    def _polygons(self, parameters: dict[str, Any], name: str, context: Any) -> Any:
        """A feature source whose invalid polygons come through, to be repaired."""
        if (source := self.parameterAsSource(parameters, name, context)) is not None:
            source.setInvalidGeometryCheck(QgsFeatureRequest.InvalidGeometryCheck.GeometryNoCheck)
        return source

    def prepareAlgorithm(self, parameters: dict[str, Any], context: Any, feedback: Any) -> bool:
        """Takes what is needed of the layers, on the main thread."""
        with plain_errors(feedback):
            layer = self.parameterAsRasterLayer(parameters, "INPUT", context)
            if not layer:
                raise PluginError(self.invalidRasterError(parameters, "INPUT"))
            imagery, area = Imagery(layer, self.parameterAsDouble(parameters, "RESOLUTION", context)), None
            imagery.bands = self.parameterAsInts(parameters, "BANDS", context) or imagery.bands
            if parameters.get("EXTENT"):
                area = self.parameterAsExtentGeometry(parameters, "EXTENT", context, imagery.crs)
            if (source := self._polygons(parameters, "AREA", context)) is not None:
                features = source.getFeatures(
                    QgsFeatureRequest().setDestinationCrs(imagery.crs, context.transformContext())
                )
                polygons = QgsGeometry.unaryUnion([feature.geometry().makeValid() for feature in features])
                area = polygons if area is None else polygons.intersection(area)
            footprints = self._polygons(parameters, "FOOTPRINTS", context)
            self._request = RoofRequest(
                imagery,
                area_on(imagery.extent, imagery.crs, area, imagery.crs),
                self.parameterAsEnumString(parameters, "DETAIL", context),
                (model := self.parameterAsFile(parameters, "MODEL", context)) and os.path.abspath(model),
                None if footprints is None else Footprints(footprints, footprints.fields()),
            )
            self._loads = bool(context.project()) and self.parameterAsBoolean(parameters, "LOAD", context)
            self._output = lasting_output(self, parameters, context, self._loads)
            if is_in_project(self._output):
                raise PluginError(f"{self._output} is open in this project. Remove its layers, or choose another name.")
            if self._output.exists() and not self.parameterAsBoolean(parameters, "OVERWRITE", context):
                raise PluginError(f"{self._output} exists. Choose another name, or allow replacing it (OVERWRITE).")
        return True

    def processAlgorithm(self, parameters: dict[str, Any], context: Any, feedback: Any) -> dict[str, str]:
        said = set()

        def report(share: float, text: str) -> None:
            feedback.setProgress(100 * share)
            if text not in said:
                said.add(text)
                feedback.pushInfo(text)

        overwrite = self.parameterAsBoolean(parameters, "OVERWRITE", context)
        with plain_errors(feedback):
            feedback.pushInfo(
                self._request.send(
                    self._engine,
                    "write_roofs",
                    report,
                    feedback.isCanceled,
                    output=str(self._output),
                    overwrite=overwrite,
                )
            )
        layers = {role: f"{self._output}|layername={role}" for role in TOP_TO_BOTTOM}
        if self._loads:
            for height, role in enumerate(reversed(layers)):
                details = QgsProcessingContext.LayerDetails(role, context.project(), role.upper())
                details.forceName, details.groupName, details.layerSortKey = True, self._output.stem, height
                details.setPostProcessor(Styler(role))
                context.addLayerToLoadOnCompletion(layers[role], details)
        return {"OUTPUT": str(self._output), **{role.upper(): source for role, source in layers.items()}}
