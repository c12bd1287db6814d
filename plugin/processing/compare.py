"""`mansard:compare`."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsProcessingOutputVectorLayer,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterNumber,
    QgsProcessingParameterVectorLayer,
)

from ..common import PluginError
from ..files import file_of
from ..roofs.changes.layer import LAYER, mark
from ..roofs.changes.request import ComparisonRequest, results_file
from .base import Algorithm
from .output import Output
from .parameters import POLYGONS, Values

HELP = """
<p>Compares roofs with a reference, and writes the layer <i>changes</i>. Its field <i>change</i> is <i>new</i>,
<i>gone</i>, <i>changed</i>, <i>same</i>, or <i>unseen</i> where there is no imagery. The reference's attributes carry
over.</p>
<p><b>Roofs</b> is the layer <i>buildings</i> that Mansard made from the latest imagery, without footprints. Rejected
buildings do not count.</p>
<p><b>Reference</b> is a layer of footprints, such as a cadastre, or the <i>buildings</i> of an earlier run. A common
shift of up to 5 m is allowed for, and one footprint under a row of houses is no change.</p>
"""
LEAST = "Do not list the unreviewed roofs below this confidence as new"


class CompareAlgorithm(Algorithm):
    key, title, about = "compare", "Compare roofs with a reference", HELP

    def inputs(self) -> list[Any]:
        return [
            QgsProcessingParameterVectorLayer("INPUT", "Roofs", [POLYGONS]),
            QgsProcessingParameterVectorLayer("REFERENCE", "Reference", [POLYGONS]),
            QgsProcessingParameterNumber(
                "MIN_CONFIDENCE", LEAST, QgsProcessingParameterNumber.Type.Double, 0, minValue=0, maxValue=1
            ),
            QgsProcessingParameterBoolean("OVERWRITE", "Replace the GeoPackage if it exists", False),
            QgsProcessingParameterBoolean("LOAD", "Add the styled layer to the project", True),
            QgsProcessingParameterFileDestination("OUTPUT", "Changes", "GeoPackage (*.gpkg)"),
        ]

    def outputs(self) -> list[Any]:
        return [QgsProcessingOutputVectorLayer(LAYER.upper(), "Changes")]

    def take(self, values: Values) -> None:
        layer, reference = (values.get(name, "VectorLayer") for name in ("INPUT", "REFERENCE"))
        if layer is None or not (roofs := results_file(layer)):
            raise PluginError("Roofs must be the layer buildings of a GeoPackage that Mansard made.")
        if reference is None:
            raise PluginError(self.invalidSourceError(values.parameters, "REFERENCE"))
        least = values.get("MIN_CONFIDENCE", "Double")
        self._request, self._output = ComparisonRequest(roofs, reference, least), Output(values)
        if self._output.path in (roofs, file_of(reference)):
            raise PluginError(f"{self._output.path} is also an input. Choose another output.")

    def work(self, context: Any, feedback: Any) -> dict[str, Any]:
        output = self._output
        feedback.pushInfo(self._request.send(self.engine, output.path, output.overwrite, feedback.isCanceled))
        output.load(context, [LAYER], mark)
        return output.results([LAYER])
