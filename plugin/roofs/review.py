"""Verdicts on buildings, kept in the `review` field: accepted, rejected or edited. NULL is not yet reviewed."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from osgeo import ogr
from qgis.core import QgsFeature, QgsGeometry

from ..common import PluginError
from ..editing.features import value
from ..editing.layers import shown_layers
from ..editing.transaction import Edit, opened
from ..geometry import from_hex, metres_per_unit, polygons_in, to_hex
from .layers import ROLE, verdict_of
from .store import Store

COMPLETE = "mansard/complete"


def judge(store: Store, buildings: list[QgsFeature], verdict: str) -> None:
    """As one step. Accepting a roof that a person made does not make it the model's work."""
    edits = []
    for building in buildings:
        outline = building.geometry()
        if verdict == "accepted" and verdict_of(building) == "rejected":
            others = store.buildings(outline, hidden=True)
            if sum(other.geometry().intersection(outline).area() for other in others) > outline.area() / 20:
                raise PluginError("Another roof has taken that one's place. Reject it first.")
        is_own = verdict_of(building) == "edited" or value(building, "source") == "drawn"
        kept = "edited" if verdict == "accepted" and is_own else verdict
        edits += [Edit("buildings", building.id(), {}, {"review": kept})] * (kept != verdict_of(building))
    store.allow_verdicts()
    store.edit(edits)


def complete_area(store: Store) -> QgsGeometry | None:
    """Where reviews have been finished. It is kept in the project."""
    stored = [layer.customProperty(COMPLETE) for layer in shown_layers(ROLE, store.path)]
    return next((from_hex(area) for area in stored if area), None)


def add_complete_area(store: Store, area: QgsGeometry) -> None:
    """Less the ground that no run has read, where buildings would be missing."""
    covered = [each.geometry() for each in store.layers["coverage"].getFeatures(area.boundingBox())]
    parts = polygons_in(area.intersection(QgsGeometry.unaryUnion(covered)))
    if parts and (earlier := complete_area(store)):
        parts.append(earlier)
    for layer in shown_layers(ROLE, store.path) if parts else []:
        layer.setCustomProperty(COMPLETE, to_hex(QgsGeometry.unaryUnion(parts)))


class Review:
    """A walk through the unreviewed buildings: nearest next in an `area`, or else the least confident first."""

    def __init__(self, store: Store, area: QgsGeometry | None, least: float) -> None:
        self.store, self.area, self._least = store, area, least
        self.visited: list[int] = []
        self.position = -1
        self._here: complex | None = None
        self._waiting: dict[int, tuple[float, complex]] = {}

    @contextmanager
    def _unreviewed(self) -> Iterator[ogr.Layer]:
        with opened(self.store.path) as file:
            layer = file.GetLayerByName("buildings")
            has_verdicts = layer.FindFieldIndex("review", True) >= 0
            unreviewed = " AND coalesce(trim(review), '') = ''" * has_verdicts
            layer.SetAttributeFilter(f"confidence >= {self._least:.2f}{unreviewed}")
            layer.SetSpatialFilter(ogr.CreateGeometryFromWkb(bytes(self.area.asWkb())) if self.area else None)
            yield layer

    def left(self) -> int:
        with self._unreviewed() as layer:
            # In a rectangle, GDAL's own count takes in each building whose box reaches it.
            return sum(1 for _ in layer) if self.area else int(layer.GetFeatureCount())

    def current(self) -> QgsFeature | None:
        """None if it has been merged or deleted meanwhile."""
        building = self.store.layers["buildings"].getFeature(self.visited[self.position])
        return building if building.isValid() and building.hasGeometry() else None

    def _look(self) -> None:
        """Notes each waiting building's confidence and, in an area, its place in metres."""
        x, y = metres_per_unit(self.store.crs, self.area.boundingBox().center()) if self.area else (0, 0)
        with self._unreviewed() as layer:
            for each in layer:
                west, east, south, north = each.GetGeometryRef().GetEnvelope() if self.area else (0, 0, 0, 0)
                place = complex(x * (west + east) / 2, y * (south + north) / 2)
                self._waiting[each.GetFID()] = each["confidence"], place
        if self.visited and len(self._waiting) > 1:
            self._waiting.pop(self.visited[-1], None)

    def _best(self) -> int:
        """A walk through an area starts in its north-west."""
        waiting, here = self._waiting, self._here
        if not self.area:
            return min(waiting, key=lambda fid: waiting[fid][0])
        if here is None:
            return min(waiting, key=lambda fid: waiting[fid][1].real - waiting[fid][1].imag)
        return min(waiting, key=lambda fid: abs(waiting[fid][1] - here))

    def forward(self) -> bool:
        """Returns whether there was a building to go on to. Those that were skipped come round again at the end."""
        while self.position + 1 == len(self.visited):
            if not self._waiting:
                self._look()
            if not self._waiting:
                return False
            _, place = self._waiting.pop(fid := self._best())
            building = self.store.layers["buildings"].getFeature(fid)
            if building.isValid() and not verdict_of(building):
                self.visited.append(fid)
                self._here = place
        self.position += 1
        return True

    def back(self) -> None:
        self.position = max(self.position - 1, 0)
