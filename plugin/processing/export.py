"""`mansard:export`."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)

from ...limits import HIGHEST_EAVE_M
from ..client.imagery import Imagery
from ..common import PluginError
from ..roofs.exporting.request import FORMATS, LAYERS, UNITS, ExportRequest
from .base import Algorithm
from .parameters import Values

HELP = """
<p>Writes a GeoPackage of roofs, with your edits and columns and without the rejected buildings. The ending of the
output chooses the format: a report (.html), GeoJSON, Shapefile, GeoPackage, CSV, DXF, or a 3D model (.city.json).</p>
<p><b>Layer</b> is for GeoJSON, Shapefile, GeoPackage and CSV. Without it they get the buildings, and a GeoPackage every
layer. <b>Buildings</b> are values of building_id, such as 3,7,12.</p>
<p><b>Pitch</b> and <b>eave height</b> go to the roofs that have none, and are marked as typed. A 3D model needs
pitches, measured or typed.</p>
<p>A report's pictures come from the files that the roofs were read from, unless you choose <b>imagery</b>.</p>
"""
NUMBERS = {
    "MIN_CONFIDENCE": ("Leave out the unreviewed buildings below this confidence", 1),
    "EAVE_HEIGHT": ("Eave height in metres, where there is none", HIGHEST_EAVE_M),
}


class ExportAlgorithm(Algorithm):
    key, title, about = "export", "Export roofs", HELP

    def inputs(self) -> list[Any]:
        decimal, kinds = QgsProcessingParameterNumber.Type.Double, [f"{name} (*{end})" for end, name in FORMATS.items()]
        return [
            QgsProcessingParameterFile("INPUT", "Roofs", fileFilter="GeoPackage (*.gpkg)"),
            QgsProcessingParameterEnum("LAYER", "Layer", LAYERS, optional=True, usesStaticStrings=True),
            QgsProcessingParameterString("BUILDINGS", "Only these buildings", optional=True),
            QgsProcessingParameterString("PITCH", "Pitch where there is none, such as 30 or 6/12", optional=True),
            *(
                QgsProcessingParameterNumber(name, title, decimal, None, True, 0, most)
                for name, (title, most) in NUMBERS.items()
            ),
            QgsProcessingParameterEnum("UNITS", "A report's units", UNITS, False, UNITS[0], usesStaticStrings=True),
            QgsProcessingParameterRasterLayer("IMAGERY", "Imagery for a report's pictures", optional=True),
            QgsProcessingParameterBoolean("OVERWRITE", "Replace the output if it exists", False),
            QgsProcessingParameterFileDestination("OUTPUT", "Export", ";;".join(kinds)),
        ]

    def outputs(self) -> list[Any]:
        return []

    def take(self, values: Values) -> None:
        roofs, output = Path(values.path("INPUT").split("|")[0]), Path(values.path("OUTPUT", "FileOutput"))
        if not roofs.is_file():
            raise PluginError(f"There is no file {roofs}.")
        if output.exists() and os.path.samefile(roofs, output):
            raise PluginError(f"{output} is also the input. Choose another output.")
        if output.exists() and not values.get("OVERWRITE", "Boolean"):
            raise PluginError(f"{output} exists. Choose another name, or allow replacing it (OVERWRITE).")
        if not re.fullmatch(r"[\d,\s]*", ids := values.get("BUILDINGS", "String")):
            raise PluginError(f"The buildings are values of building_id, such as 3,7,12, not {ids!r}.")
        given = {name for name, value in values.parameters.items() if value == 0 or value}
        options = {name.lower(): values.get(name, "Double") for name in given & set(NUMBERS)}
        options |= {name.lower(): values.get(name, "EnumString") for name in given & {"LAYER", "UNITS"}}
        options["buildings"] = list(map(int, re.findall(r"\d+", ids))) or None
        options["pitch"] = values.get("PITCH", "String") or None
        options["overwrite"] = values.get("OVERWRITE", "Boolean")
        layer = values.get("IMAGERY", "RasterLayer")
        self._request = ExportRequest(roofs, output, options, layer and Imagery(layer))

    def work(self, context: Any, feedback: Any) -> dict[str, Any]:
        request = self._request
        feedback.pushInfo(
            request.send(self.engine, lambda share, _: feedback.setProgress(100 * share), feedback.isCanceled)
        )
        return {"OUTPUT": str(request.output)}
