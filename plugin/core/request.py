"""A roofs job as the dock and Processing both put it to the engine."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp
from traceback import clear_frames
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsFeatureRequest,
    QgsFeatureSink,
    QgsFields,
    QgsGeometry,
    QgsRectangle,
    QgsVectorFileWriter,
    QgsWkbTypes,
)

from ..common import CancelledError, PluginError, setting
from .client import Engine, Message
from .geometry import polygons_in, reprojected, to_hex
from .imagery import Imagery

DETAILS = {"outline": "Outline only", "main": "Main faces", "fine": "Fine: dormers and terraces"}


@contextmanager
def scratch() -> Iterator[Path]:
    folder = Path(mkdtemp(prefix="mansard-"))
    try:
        yield folder
    except Exception as error:
        # The traceback's variables hold files open, and Windows cannot delete those.
        clear_frames(error.__traceback__)
        raise
    finally:
        rmtree(folder, ignore_errors=True)


@dataclass
class Footprints:
    source: Any
    """Anything with `getFeatures` that is safe to read in the background."""
    fields: QgsFields

    def save(
        self, folder: Path, crs: QgsCoordinateReferenceSystem, box: QgsRectangle, is_cancelled: Callable[[], bool]
    ) -> tuple[str, int]:
        """Copies those in a box to a file, so that memory layers, databases and filters all work, and counts them."""
        path, context = str(folder / "footprints.gpkg"), QgsCoordinateTransformContext()
        options = QgsVectorFileWriter.SaveVectorOptions()
        # A field named fid or geom is then an attribute like any other.
        options.layerOptions = ["FID=mansard_row", "GEOMETRY_NAME=mansard_shape"]
        writer = QgsVectorFileWriter.create(path, self.fields, QgsWkbTypes.Type.Unknown, crs, context, options)
        wanted = QgsFeatureRequest().setDestinationCrs(crs, context).setFilterRect(box)
        count = 0
        for count, feature in enumerate(self.source.getFeatures(wanted), 1):  # noqa: B007
            if is_cancelled():
                raise CancelledError
            if not writer.addFeature(feature, QgsFeatureSink.Flag.FastInsert):
                raise PluginError(f"The footprints cannot be copied: {writer.errorMessage()}")
        return path, count


@dataclass
class RoofRequest:
    imagery: Imagery
    area: QgsGeometry
    """In the imagery's CRS."""
    detail: str
    model: str
    footprints: Footprints | None = None

    def send(
        self,
        engine: Engine,
        operation: str,
        report: Callable[[float, str], None],
        is_cancelled: Callable[[], bool],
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
                box = self.area.boundingBox()
                arguments["footprints"], count = self.footprints.save(folder, self.imagery.crs, box, is_cancelled)
                if not count:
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
