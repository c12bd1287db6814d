"""A roofs job as the dock and Processing both put it to the engine."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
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
OnFeatures = Callable[[dict[str, Any]], None]


def ask(
    engine: Engine,
    operation: str,
    arguments: dict[str, Any],
    report: Report,
    is_cancelled: IsCancelled,
    on_features: OnFeatures = lambda layers: None,
) -> Any:
    def on_message(message: Message) -> None:
        if message["type"] == "progress":
            report(message["share"], message["text"])
        else:
            on_features(message["layers"])

    return engine.request(operation, arguments, is_cancelled, on_message)


@dataclass
class RoofRequest:
    imagery: Imagery
    area: QgsGeometry
    """In the imagery's CRS."""
    detail: str
    model: str
    footprints: Vectors | None = None
    elevation: list[str] = field(default_factory=list)

    @contextmanager
    def arguments(self, engine: Engine, report: Report, is_cancelled: IsCancelled) -> Iterator[dict[str, Any]]:
        """With the copies of layers that the engine needs."""
        with scratch() as folder:
            path, box = folder / "footprints.gpkg", self.area.boundingBox()
            if self.footprints and not self.footprints.save(path, "footprints", self.imagery.crs, box, is_cancelled):
                raise PluginError("The footprint layer has no feature in the area.")
            yield {
                "raster": self.imagery.file(engine, self.area, folder, report, is_cancelled),
                "bands": self.imagery.bands,
                "stretch": self.imagery.stretch,
                "area": to_hex(self.area),
                "footprints": str(path) if self.footprints else None,
                "elevation": self.elevation,
                "detail": self.detail,
                "model": self.model or None,
                "device": setting("device", "auto"),
            }

    def send(
        self,
        engine: Engine,
        operation: str,
        report: Report,
        is_cancelled: IsCancelled,
        on_features: OnFeatures = lambda layers: None,
        **more: Any,
    ) -> Any:
        with self.arguments(engine, report, is_cancelled) as arguments:
            return ask(engine, operation, {**arguments, **more}, report, is_cancelled, on_features)
