"""`mansard:windows`."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsProcessingOutputVectorLayer,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFileDestination,
)

from ..facades.layers import ON_MAP, mark
from ..facades.request import WindowRequest
from .base import Algorithm
from .output import Output
from .parameters import Values, folder, polygons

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


class WindowsAlgorithm(Algorithm):
    key, title, about = "windows", "Find windows in photos", HELP

    def inputs(self) -> list[Any]:
        return [
            folder("INPUT", "Photos", optional=False),
            polygons("FOOTPRINTS", "Footprints"),
            folder("MODEL", "Model, in place of the bundled one"),
            QgsProcessingParameterBoolean("OVERWRITE", "Replace the outputs if they exist", False),
            QgsProcessingParameterBoolean("LOAD", "Add the styled layers to the project", True),
            QgsProcessingParameterFileDestination("OUTPUT", "Windows", "GeoPackage (*.gpkg)"),
            QgsProcessingParameterFileDestination("REPORT", "Report", "HTML files (*.html)", None, True, False),
        ]

    def outputs(self) -> list[Any]:
        return [QgsProcessingOutputVectorLayer(role.upper(), role.capitalize()) for role in LAYERS]

    def take(self, values: Values) -> None:
        output = self._output = Output(values)
        output.check_free(page := values.path("REPORT", "FileOutput"))
        self._request = WindowRequest(
            values.path("INPUT"), output.path, values.path("MODEL"), values.footprints(), page, output.overwrite
        )

    def work(self, context: Any, feedback: Any) -> dict[str, Any]:
        request = self._request
        feedback.pushInfo(
            request.send(self.engine, lambda share, _: feedback.setProgress(100 * share), feedback.isCanceled)
        )
        self._output.load(context, ON_MAP, mark)
        return {**self._output.results(LAYERS), **({"REPORT": request.page} if request.page else {})}
