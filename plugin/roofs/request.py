"""A roofs job as the dock and Processing both put it to the engine."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from qgis.core import QgsGeometry

from ..client.engine import Engine, Message
from ..client.imagery import Imagery
from ..client.vectors import Vectors
from ..common import IsCancelled, PluginError, Report, setting
from ..files import scratch
from ..geometry import to_hex

DETAILS = {"outline": "Outline only", "main": "Main faces", "fine": "Fine: dormers and terraces"}


@dataclass
class RoofRequest:
    imagery: Imagery
    area: QgsGeometry
    """In the imagery's CRS."""
    detail: str
    model: str
    footprints: Vectors | None = None
    elevation: list[str] = field(default_factory=list)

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
                elevation=self.elevation,
                detail=self.detail,
                model=self.model or None,
                device=setting("device", "auto"),
            )
            return engine.request(operation, arguments, is_cancelled, on_message)
