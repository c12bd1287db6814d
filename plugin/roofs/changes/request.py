"""A comparison as the panel and Processing both put it to the engine, which gets copies of the layers."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProviderRegistry, QgsVectorLayer

from ....limits import REFERENCE_REACH_M
from ...client.engine import Engine
from ...client.vectors import Vectors
from ...common import IsCancelled, PluginError
from ...editing.snapshots import snapshot
from ...files import file_of, open_layer, scratch
from ...geometry import metres_per_unit


def results_file(layer: QgsVectorLayer) -> Path | None:
    """The GeoPackage of roofs whose `buildings` a layer is."""
    if layer.providerType() != "ogr" or (path := file_of(layer)).suffix.lower() != ".gpkg":
        return None
    is_buildings = QgsProviderRegistry.instance().decodeUri("ogr", layer.source()).get("layerName") in (
        "buildings",
        None,
    )
    return path if is_buildings and QgsVectorLayer(f"{path}|layername=coverage", "", "ogr").isValid() else None


class ComparisonRequest:
    """Make it on the main thread. An earlier run is copied whole, since its coverage counts too."""

    def __init__(self, roofs: Path, reference: QgsVectorLayer, min_confidence: float) -> None:
        self._min_confidence = min_confidence
        self._roofs, self._earlier, self._reference = roofs, results_file(reference), Vectors(reference)
        if self._earlier == roofs:
            raise PluginError("Choose another layer than these roofs themselves as the reference.")
        buildings = open_layer(roofs, "buildings")
        self._crs, self._box = buildings.crs(), buildings.extent()
        self._box.combineExtentWith(open_layer(roofs, "coverage").extent())
        self._box.grow(REFERENCE_REACH_M / min(metres_per_unit(self._crs, self._box.center())))

    def send(self, engine: Engine, output: Path, overwrite: bool, is_cancelled: IsCancelled) -> str:
        """Returns the outcome in words."""
        with scratch() as one, scratch() as other:
            reference = other / "reference.gpkg"
            if self._earlier:
                snapshot(self._earlier, reference)
            elif not self._reference.save(reference, "reference", self._crs, self._box, is_cancelled):
                raise PluginError("The reference has no feature near the roofs. Is its CRS right?")
            paths = {"roofs": snapshot(self._roofs, one / self._roofs.name), "reference": reference, "output": output}
            arguments = {name: str(path) for name, path in paths.items()}
            options = {"min_confidence": self._min_confidence, "overwrite": overwrite}
            return str(engine.request("compare", {**arguments, **options}, is_cancelled))
