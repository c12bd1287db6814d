"""`mansard:windows`."""

from __future__ import annotations

import os
from typing import Any

from qgis.core import (
    QgsFeatureRequest,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingOutputVectorLayer,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
)

from ..common import PluginError
from ..core.client import Engine
from ..core.layers import is_in_project
from ..core.request import Footprints
from ..facades.layers import ON_MAP, mark
from ..facades.request import WindowRequest
from .errors import plain_errors
from .roofs import Styler, lasting_output

HELP = """
<p>Finds the windows in a folder of street photos. The GeoPackage gets the layers <i>photos</i> (a point for each,
from its GPS tags), <i>windows</i> (quadrangles in the photo's pixels) and <i>facades</i> (the wall that a photo
faces).</p>
<p><b>Photos</b> are JPEG, PNG, TIFF, WebP or HEIC files, at any depth in the folder. Save the GeoPackage in that
folder, and the two can be moved together. A temporary one that is to be loaded is saved beside the project, so
that your assessments last.</p>
<p><b>Footprints</b> tie each photo with a position and a heading to a wall.</p>
<p>Open the photos, correct the windows and mark the damage in the Façades tab of the Mansard panel. Set the engine
up there first, or name its Python in the variable MANSARD_PYTHON.</p>
"""
LAYERS = "photos", "facades", "windows"


class FacadeStyler(Styler):
    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        mark(layer, self._role)


class WindowsAlgorithm(QgsProcessingAlgorithm):
    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self._engine = engine

    def createInstance(self) -> WindowsAlgorithm:
        return WindowsAlgorithm(self._engine)

    def name(self) -> str:
        return "windows"

    def displayName(self) -> str:
        return "Find windows in photos"

    def shortHelpString(self) -> str:
        return " ".join(HELP.split())

    def initAlgorithm(self, config: Any = None) -> None:
        polygons, folder = [QgsProcessing.SourceType.TypeVectorPolygon], QgsProcessingParameterFile.Behavior.Folder
        for parameter in (
            QgsProcessingParameterFile("INPUT", "Photos", folder),
            QgsProcessingParameterFeatureSource("FOOTPRINTS", "Footprints", polygons, optional=True),
            QgsProcessingParameterFile("MODEL", "Model, in place of the bundled one", folder, optional=True),
            QgsProcessingParameterBoolean("OVERWRITE", "Replace the outputs if they exist", False),
            QgsProcessingParameterBoolean("LOAD", "Add the styled layers to the project", True),
            QgsProcessingParameterFileDestination("OUTPUT", "Windows", "GeoPackage (*.gpkg)"),
            QgsProcessingParameterFileDestination("REPORT", "Report", "HTML files (*.html)", None, True, False),
        ):
            self.addParameter(parameter)
        for role in LAYERS:
            self.addOutput(QgsProcessingOutputVectorLayer(role.upper(), role.capitalize()))

    def prepareAlgorithm(self, parameters: dict[str, Any], context: Any, feedback: Any) -> bool:
        """Takes what is needed of the layers, on the main thread."""
        photos, model = (self.parameterAsFile(parameters, name, context) for name in ("INPUT", "MODEL"))
        page = self.parameterAsFileOutput(parameters, "REPORT", context)
        self._loads = bool(context.project()) and self.parameterAsBoolean(parameters, "LOAD", context)
        output = lasting_output(self, parameters, context, self._loads)
        if (source := self.parameterAsSource(parameters, "FOOTPRINTS", context)) is not None:
            source.setInvalidGeometryCheck(QgsFeatureRequest.InvalidGeometryCheck.GeometryNoCheck)
        self._request = WindowRequest(
            photos and os.path.abspath(photos),
            output,
            model and os.path.abspath(model),
            None if source is None else Footprints(source, source.fields()),
            page and os.path.abspath(page),
            self.parameterAsBoolean(parameters, "OVERWRITE", context),
        )
        with plain_errors(feedback):
            if self._request.output.suffix.lower() != ".gpkg":
                raise PluginError(f"The output must end in .gpkg, unlike {output}.")
            if is_in_project(self._request.output):
                raise PluginError(f"{output} is open in this project. Remove its layers, or choose another name.")
            for path in output, page:
                if os.path.exists(path) and not self._request.overwrite:
                    raise PluginError(f"{path} exists. Choose another name, or allow replacing it (OVERWRITE).")
        return True

    def processAlgorithm(self, parameters: dict[str, Any], context: Any, feedback: Any) -> dict[str, str]:
        request = self._request
        with plain_errors(feedback):
            feedback.pushInfo(
                request.send(self._engine, lambda share, _: feedback.setProgress(100 * share), feedback.isCanceled)
            )
        layers = {role: f"{request.output}|layername={role}" for role in LAYERS}
        if self._loads:
            for height, role in enumerate(reversed(ON_MAP)):
                details = QgsProcessingContext.LayerDetails(role, context.project(), role.upper())
                details.forceName, details.groupName, details.layerSortKey = True, request.output.stem, height
                details.setPostProcessor(FacadeStyler(role))
                context.addLayerToLoadOnCompletion(layers[role], details)
        files = {"OUTPUT": str(request.output), **({"REPORT": request.page} if request.page else {})}
        return {**files, **{role.upper(): source for role, source in layers.items()}}
