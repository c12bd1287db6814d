"""Accept or reject buildings with a click or a box."""

from __future__ import annotations

from qgis.core import QgsFeature, QgsGeometry
from qgis.gui import QgsMapCanvas

from ...common import PluginError
from ...editing.box_tool import BoxTool
from ...editing.map_tool import Tool
from ...geometry import reprojected
from ..controller import RoofController
from ..layers import verdict_of
from ..review import judge
from ..store import Store
from .shapes import NO_ROOF


def _chosen(store: Store, shape: QgsGeometry) -> list[QgsFeature]:
    """The building at a point, or the unreviewed ones whose middle is in a box."""
    if shape.area() <= 0:
        return (store.buildings(shape) or store.buildings(shape, rejected=True))[:1]
    unreviewed = [each for each in store.buildings(shape) if not verdict_of(each)]
    return [each for each in unreviewed if shape.intersects(each.geometry().pointOnSurface())]


def verdict_tool(canvas: QgsMapCanvas, controller: RoofController, verdict: str) -> Tool:
    """A click on a rejected building restores it, whichever the verdict."""
    tool = BoxTool(canvas)

    def give(store: Store, shape: QgsGeometry) -> None:
        if not (chosen := _chosen(store, reprojected(shape, tool.map_crs(), store.crs))):
            raise PluginError("No roof in that box waits for a verdict." if shape.area() > 0 else NO_ROOF)
        judge(store, chosen, "accepted" if verdict_of(chosen[0]) == "rejected" else verdict)

    def picked(shape: QgsGeometry) -> None:
        kept = QgsGeometry(shape)
        controller.in_turn(lambda store: give(store, kept))

    tool.picked.connect(picked)
    return tool
