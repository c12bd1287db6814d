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
from ..layers import TOP_TO_BOTTOM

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
        self._context = QgsProject.instance().transformContext()

    def _pictures(
        self, engine: Engine, copy: Path, imagery: Imagery, report: Report, is_cancelled: IsCancelled
    ) -> dict[str, Any]:
        """A web layer is read only round the buildings."""
        wanted = QgsFeatureRequest().setDestinationCrs(imagery.crs, self._context)
        if chosen := self.options.get("buildings"):
            wanted.setFilterExpression(f"building_id IN ({', '.join(str(int(number)) for number in chosen)})")
        boxes = [each.geometry().boundingBox() for each in open_layer(copy, "buildings").getFeatures(wanted)]
        if not (shapes := [QgsGeometry.fromRect(box) for box in boxes if not box.isEmpty()]):
            return {}
        raster = imagery.file(engine, QgsGeometry.unaryUnion(shapes), copy.parent, report, is_cancelled)
        return {"imagery": raster, "bands": imagery.bands}

    def send(self, engine: Engine, report: Report, is_cancelled: IsCancelled) -> str:
        """Returns the outcome in words."""
        with scratch() as folder:
            copy_layers(self.roofs, TOP_TO_BOTTOM, copy := folder / self.roofs.name)
            arguments = {"roofs": str(copy), "folder": str(self.roofs.parent), "output": str(self.output)}
            if self.imagery and self.output.suffix.lower() == ".html":
                arguments |= self._pictures(engine, copy, self.imagery, report, is_cancelled)
            return engine.request("export_roofs", arguments | self.options, is_cancelled, progress_to(report))
