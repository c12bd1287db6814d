"""`mansard:windows`."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsProcessingOutputVectorLayer,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterString,
)

from ..editing.layers import shown_layers
from ..editing.planned_update import PlannedUpdate
from ..facades.layers import ON_MAP, ROLE, mark
from ..facades.request import SIDES, WindowRequest
from ..facades.survey import Survey
from .base import Algorithm
from .output import Output
from .parameters import Values, folder, polygons

HELP = """
<p>Finds the windows in a folder of street photos. The GeoPackage gets the layers <i>photos</i> (a point for each,
from its GPS tags), <i>windows</i> (quadrangles in the photo's pixels), <i>facades</i> (the walls that a photo shows)
and <i>buildings</i> (with their counts of windows, and a grade for you to give).</p>
<p><b>Photos</b> are JPEG, PNG, TIFF, WebP or HEIC files, at any depth in the folder. Save the GeoPackage in that
folder, and the two can be moved together. A temporary one that is to be loaded is saved beside the project, so
that your assessments last.</p>
<p><b>Footprints</b>, your own or Mansard's roofs, become the buildings.</p>
<p>A GPX <b>track</b> places the photos that have no position by their times. The <b>clock offset</b> is how far the
camera's clock is ahead of UTC, such as +02:00.</p>
<p><b>Update</b> adds late photos, footprints or a new model's windows to an existing survey, even an open one. All
that a person did there stays.</p>
<p>Open the photos, correct the windows and mark the damage in the Façades tab of the Mansard panel. Set the engine
up there first, or name its Python in the variable MANSARD_PYTHON.</p>
"""
LAYERS = "photos", "facades", "windows", "buildings"


class WindowsAlgorithm(Algorithm):
    key, title, about = "windows", "Find windows in photos", HELP

    def inputs(self) -> list[Any]:
        return [
            folder("INPUT", "Photos", optional=False),
            polygons("FOOTPRINTS", "Footprints"),
            QgsProcessingParameterFile("TRACK", "GPS track", extension="gpx", optional=True),
            QgsProcessingParameterString("CLOCK_OFFSET", "Clock offset of the camera, for the track", optional=True),
            QgsProcessingParameterEnum(
                "CAMERA_SIDE",
                "Side that the camera faces, for the track",
                list(SIDES)[1:],
                optional=True,
                usesStaticStrings=True,
            ),
            folder("MODEL", "Model, in place of the bundled one"),
            QgsProcessingParameterBoolean("UPDATE", "Update the survey if it exists", False),
            QgsProcessingParameterBoolean("OVERWRITE", "Replace the outputs if they exist", False),
            QgsProcessingParameterBoolean("LOAD", "Add the styled layers to the project", True),
            QgsProcessingParameterFileDestination("OUTPUT", "Windows", "GeoPackage (*.gpkg)"),
            QgsProcessingParameterFileDestination("REPORT", "Report", "HTML files (*.html)", None, True, False),
        ]

    def outputs(self) -> list[Any]:
        return [QgsProcessingOutputVectorLayer(role.upper(), role.capitalize()) for role in LAYERS]

    def take(self, values: Values) -> None:
        output = self._output = Output(values)
        page = values.path("REPORT", "FileOutput")
        if not output.update:
            output.check_free(page)
        track = {"track": values.path("TRACK"), "clock_offset": values.get("CLOCK_OFFSET", "String")}
        track["camera_side"] = values.get("CAMERA_SIDE", "String")
        inputs = values.path("INPUT"), output.path, values.path("MODEL"), values.footprints()
        self._request = WindowRequest(*inputs, page, output.overwrite, output.update, track)
        self._update = PlannedUpdate(Survey(output.path)) if output.is_open else None

    def work(self, context: Any, feedback: Any) -> dict[str, Any]:
        request, job = (
            self._request,
            (self.engine, lambda share, _: feedback.setProgress(100 * share), feedback.isCanceled),
        )
        if self._update:
            request.plan(self._update, *job)
        else:
            feedback.pushInfo(request.send(*job))
        self._output.load(context, ON_MAP, mark)
        return {**self._output.results(LAYERS), **({"REPORT": request.page} if request.page else {})}

    def finish(self, feedback: Any) -> None:
        if self._update:
            feedback.pushInfo(self._update.apply())
            # The panel takes this up as it does an edit with QGIS's own tools.
            for layer in shown_layers(ROLE, self._output.path)[:1]:
                layer.afterCommitChanges.emit()
