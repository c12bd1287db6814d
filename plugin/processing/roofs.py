"""`mansard:roofs`."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsProcessingOutputVectorLayer,
    QgsProcessingParameterBand,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)

from ..client.imagery import WEB_METRES
from ..geometry import area_on
from ..roofs.layers import TOP_TO_BOTTOM, mark
from ..roofs.request import RoofRequest
from ..roofs.store import Store
from ..roofs.updating import RoofUpdate
from ..widgets.band_picker import parse_stretch
from .base import Algorithm
from .measure import elevation_of, elevation_parameter
from .output import Output
from .parameters import Values, detail, folder, polygons

HELP = """
<p>Finds the buildings in aerial, drone or satellite imagery and draws each roof. The GeoPackage gets the layers
<i>buildings</i>, <i>faces</i>, <i>edges</i>, <i>corners</i> and <i>coverage</i> (the ground that was read). A
temporary one that is to be loaded is saved beside the project, so that your corrections last.</p>
<p><b>Imagery</b> is any raster layer of 1.25 m a pixel or finer; ridges need 0.5 m. A web layer needs an extent
or an area, and is fetched at the given resolution.</p>
<p><b>Extent</b> and <b>Area</b> limit the work to the buildings whose middle is inside.</p>
<p><b>Footprints</b> say which buildings exist, and their attributes carry over. The shapes still come from the
image, and a common shift of up to 5 m is allowed for.</p>
<p><b>Elevation</b> is a surface model or a point cloud. It gives pitches and heights.</p>
<p><b>Update</b> runs again into a GeoPackage that exists, even one that is open. Unreviewed roofs are replaced.
Your verdicts, drawings, corrections and columns stay.</p>
<p>Set the engine up first, in the Mansard panel, or name its Python in the variable MANSARD_PYTHON. The bundled
models are for non-commercial use.</p>
"""


class RoofsAlgorithm(Algorithm):
    key, title, about = "roofs", "Vectorize roofs", HELP

    def inputs(self) -> list[Any]:
        decimal = QgsProcessingParameterNumber.Type.Double
        return [
            QgsProcessingParameterRasterLayer("INPUT", "Imagery"),
            QgsProcessingParameterExtent("EXTENT", "Extent", optional=True),
            polygons("AREA", "Area"),
            polygons("FOOTPRINTS", "Footprints"),
            elevation_parameter(),
            detail(),
            QgsProcessingParameterBand("BANDS", "Bands: red, green and blue, or one grey", None, "INPUT", True, True),
            QgsProcessingParameterString("STRETCH", "Values of black and white, such as 120,1600", optional=True),
            folder("MODEL", "Model, in place of the bundled one"),
            QgsProcessingParameterNumber(
                "RESOLUTION", "Metres a pixel, for web layers", decimal, WEB_METRES, False, 0.05, 1
            ),
            QgsProcessingParameterBoolean("UPDATE", "Update the GeoPackage if it exists, and keep my work", False),
            QgsProcessingParameterBoolean("OVERWRITE", "Replace the GeoPackage if it exists", False),
            QgsProcessingParameterBoolean("LOAD", "Add the styled layers to the project", True),
            QgsProcessingParameterFileDestination("OUTPUT", "Roofs", "GeoPackage (*.gpkg)"),
        ]

    def outputs(self) -> list[Any]:
        return [QgsProcessingOutputVectorLayer(role.upper(), role.capitalize()) for role in TOP_TO_BOTTOM]

    def take(self, values: Values) -> None:
        imagery = values.imagery(values.get("RESOLUTION", "Double"))
        imagery.bands = values.get("BANDS", "Ints") or imagery.bands
        imagery.stretch = parse_stretch(values.get("STRETCH", "String"))
        area = area_on(imagery.extent, imagery.crs, values.area(imagery), imagery.crs)
        chosen = values.get("DETAIL", "EnumString"), values.path("MODEL"), values.footprints(), elevation_of(values)
        self._request = RoofRequest(imagery, area, *chosen)
        self._output = Output(values)
        self._update = RoofUpdate(Store(self._output.path), self._request) if self._output.is_open else None

    def work(self, context: Any, feedback: Any) -> dict[str, Any]:
        output, said = self._output, set()

        def report(share: float, text: str) -> None:
            feedback.setProgress(100 * share)
            if text not in said:
                said.add(text)
                feedback.pushInfo(text)

        if self._update:
            self._update.run(self.engine, report, feedback.isCanceled)
        else:
            options: dict[str, Any] = {
                "output": str(output.path),
                "overwrite": output.overwrite,
                "update": output.update,
            }
            feedback.pushInfo(self._request.send(self.engine, "write_roofs", report, feedback.isCanceled, **options))
        output.load(context, TOP_TO_BOTTOM, mark)
        return output.results(TOP_TO_BOTTOM)

    def finish(self, feedback: Any) -> None:
        if self._update:
            feedback.pushInfo(self._update.apply())
