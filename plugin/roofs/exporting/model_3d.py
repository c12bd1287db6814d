"""The buildings in a box of the map as a 3D layer, which follows the edits."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from osgeo import gdal
from qgis.core import QgsCoordinateReferenceSystem, QgsFeature, QgsFeatureRequest, QgsRectangle, QgsVectorLayer
from qgis.PyQt import sip

from ...client.engine import Engine
from ...client.tasks import Task
from ...common import PluginError
from ...files import scratch
from ...geometry import from_hex, reprojected
from ..layers import PARTS, threshold_of
from ..store import Store
from .canvas_3d import new_layer

MOST_BUILDINGS = 3000
Snapshot = dict[int, list[Any]]
"""By `building_id`, all that a building's solid depends on."""


class Model3D:
    def __init__(self, store: Store, box: QgsRectangle, options: dict[str, Any]) -> None:
        """`box` is in the store's CRS. `options` are the `pitch` and `eave_height` for the roofs that have none."""
        self.store, self._box, self._options = store, box, options
        self.layer: QgsVectorLayer | None = None
        self._built: Snapshot = {}

    def is_shown(self) -> bool:
        return self.layer is not None and not sip.isdeleted(self.layer)

    def _snapshot(self) -> Snapshot:
        least, reach = threshold_of(self.store.path), QgsRectangle(self._box)
        wanted = QgsFeatureRequest(self._box).setFilterExpression("building_id IS NOT NULL")
        buildings = list(self.store.layers["buildings"].getFeatures(wanted.setLimit(MOST_BUILDINGS + 1)))
        if len(buildings) > MOST_BUILDINGS:
            raise PluginError(f"The 3D view takes up to {MOST_BUILDINGS:,} buildings. Zoom in, or export CityJSON.")
        for building in buildings:
            reach.combineExtentWith(building.geometry().boundingBox())
        parts = defaultdict(list)
        for role in PARTS[:3]:
            for feature in self.store.layers[role].getFeatures(QgsFeatureRequest(reach)):
                parts[feature["building_id"] or 0].append((feature.geometry().asWkb(), feature.attributes()))
        return {
            each["building_id"]: [parts[each["building_id"]], (each["confidence"] or 0) < least] for each in buildings
        }

    def work(self, engine: Engine) -> Any:
        """What a task must do to bring the layer up to date, for `take`; or None if it is."""
        now, built, path = self._snapshot(), self._built, self.store.path
        stale = {number for number in {*now, *built} if now.get(number) != built.get(number)}
        options = {**self._options, "min_confidence": threshold_of(path)}

        def build(task: Task) -> tuple[Snapshot, set[int], dict[str, Any]]:
            with scratch() as folder:
                _copy_buildings(path, stale & set(now), copy := folder / "roofs.gpkg")
                return now, stale, engine.request("roof_surfaces", {"roofs": str(copy), **options}, task.isCanceled)

        return build if stale else None

    def take(self, snapshot: Snapshot, stale: set[int], answer: dict[str, Any]) -> None:
        crs, table = QgsCoordinateReferenceSystem(f"WKT:{answer['crs']}"), answer["layers"].get("surfaces")
        if self.layer is None:
            self.layer = new_layer(f"{self.store.path.stem} 3D", crs)
        features = []
        for shape, *values in zip(table["geometry"], *table["columns"].values()) if table else ():
            features.append(feature := QgsFeature(self.layer.fields()))
            feature.setGeometry(reprojected(from_hex(shape), crs, self.layer.crs()))
            feature.setAttributes(values)
        provider, self._built = self.layer.dataProvider(), snapshot
        provider.deleteFeatures([each.id() for each in self.layer.getFeatures() if each["building_id"] in stale])
        provider.addFeatures(features)
        self.layer.updateExtents()
        self.layer.trigger3DUpdate()


def _copy_buildings(source: Path, numbers: set[int], target: Path) -> None:
    """If it fails, the engine says that it cannot read the copy."""
    chosen = f"building_id IN ({', '.join(str(int(number)) for number in numbers)})" if numbers else "0"
    with suppress(RuntimeError):
        gdal.VectorTranslate(str(target), str(source), format="GPKG", layers=list(PARTS), where=chosen)
