"""An export as the dock and Processing both put it to the engine."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import QgsFeatureRequest, QgsGeometry, QgsProject

from ...client.engine import Engine, progress_to
from ...client.imagery import Imagery
from ...client.vectors import copy_layers
from ...common import IsCancelled, PluginError, Report
from ...files import is_in_project, open_layer, scratch
from ..layers import PARTS

FORMATS = {
    ".html": "Roof report",
    ".geojson": "GeoJSON",
    ".shp": "Shapefile",
    ".gpkg": "GeoPackage",
    ".csv": "CSV table",
    ".dxf": "DXF drawing",
    ".city.json": "CityJSON 3D model",
}
LAYERS, UNITS = ("buildings", "faces", "edges"), ("metres", "feet")
MOST_PICTURED = 1000
"""A report with no choice of buildings has pages for the first 300 that are not left out."""


@dataclass
class ExportRequest:
    """Make it on the main thread."""

    roofs: Path
    output: Path
    options: dict[str, Any]
    """The keywords of `export_roofs`."""
    imagery: Imagery | None = None
    """For a report's pictures, in place of the imagery that the file names."""

    def __post_init__(self) -> None:
        if is_in_project(self.output):
            raise PluginError(f"{self.output} is open in this project. Remove its layers, or choose another name.")
        self._pictured = self._area(self.imagery) if self.imagery and self.output.suffix.lower() == ".html" else None

    def _area(self, imagery: Imagery) -> QgsGeometry:
        """The boxes of the buildings that may get a page. A web layer is read only there."""
        wanted = QgsFeatureRequest().setDestinationCrs(imagery.crs, QgsProject.instance().transformContext())
        if chosen := self.options.get("buildings"):
            wanted.setFilterExpression(f"building_id IN ({', '.join(str(int(number)) for number in chosen)})")
        else:
            wanted.addOrderBy("building_id").setLimit(MOST_PICTURED)
        boxes = [each.geometry().boundingBox() for each in open_layer(self.roofs, "buildings").getFeatures(wanted)]
        return QgsGeometry.unaryUnion([QgsGeometry.fromRect(box) for box in boxes if not box.isEmpty()])

    def send(self, engine: Engine, report: Report, is_cancelled: IsCancelled) -> str:
        """Returns the outcome in words."""
        with scratch() as folder:
            copy_layers(self.roofs, [*PARTS, "coverage"], copy := folder / self.roofs.name)
            arguments = dict(self.options, roofs=str(copy), folder=str(self.roofs.parent), output=str(self.output))
            if self.imagery and self._pictured:
                raster = self.imagery.file(engine, self._pictured, folder, report, is_cancelled)
                arguments.update(imagery=raster, bands=self.imagery.bands)
            return engine.request("export_roofs", arguments, is_cancelled, progress_to(report))
