"""A roofs job as the dock and Processing both put it to the engine."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsGeometry,
)

from ..common import IsCancelled, PluginError, Report, setting
from .client import Engine, Message
from .files import scratch
from .geometry import polygons_in, reprojected, to_hex
from .imagery import Imagery
from .vectors import Vectors

DETAILS = {"outline": "Outline only", "main": "Main faces", "fine": "Fine: dormers and terraces"}


@dataclass
class RoofRequest:
    imagery: Imagery
    area: QgsGeometry
    """In the imagery's CRS."""
    detail: str
    model: str
    footprints: Vectors | None = None

    def send(
        self,
        engine: Engine,
        operation: str,
        report: Report,
        is_cancelled: IsCancelled,
        on_features: Callable[[dict[str, Any]], None] = lambda layers: None,
        **arguments: Any,
    ) -> Any:
        def on_message(message: Message) -> None:
            if message["type"] == "progress":
                report(message["share"], message["text"])
            else:
                on_features(message["layers"])

        with scratch() as folder:
            if self.footprints:
                arguments["footprints"] = str(path := folder / "footprints.gpkg")
                if not self.footprints.save(
                    path, "footprints", self.imagery.crs, self.area.boundingBox(), is_cancelled
                ):
                    raise PluginError("The footprint layer has no feature in the area.")
            arguments.update(
                raster=self.imagery.file(engine, self.area, folder, report, is_cancelled),
                bands=self.imagery.bands,
                area=to_hex(self.area),
                detail=self.detail,
                model=self.model or None,
                device=setting("device", "auto"),
            )
            return engine.request(operation, arguments, is_cancelled, on_message)


def area_on(
    imagery_extent: Any,
    imagery_crs: QgsCoordinateReferenceSystem,
    area: QgsGeometry | None,
    crs: QgsCoordinateReferenceSystem,
) -> QgsGeometry:
    """The part of an area that the imagery spans, in the imagery's CRS. No area means all of it."""
    whole = QgsGeometry.fromRect(imagery_extent)
    if area is None:
        return whole
    parts = polygons_in(reprojected(area.densifyByCount(4), crs, imagery_crs).makeValid().intersection(whole))
    if not parts:
        raise PluginError("The area is outside the imagery.")
    return QgsGeometry.collectGeometry(parts)
