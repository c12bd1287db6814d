"""Has the model read one roof: at a click, in a box, or within a corrected outline."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsGeometry

from ...files import new_output
from ...geometry import from_hex, metres_per_unit, reprojected, to_hex
from ..controller import RoofController
from ..layers import confidence_of, reveal, verdict_of
from ..request import RoofRequest
from ..store import Store

NEIGHBOURS_M = 50


def _read(
    controller: RoofController,
    request: RoofRequest,
    operation: str,
    arguments: dict[str, Any],
    results: Callable[[], Store],
    **options: Any,
) -> None:
    def place(roof: dict[str, Any]) -> None:
        store, crs = results(), request.imagery.crs
        outline = reprojected(from_hex(roof["buildings"]["geometry"][0]), crs, store.crs)
        controller.edit("place", outline, store, roof=roof, crs=crs.toWkt(), **options)

    controller.ask(
        "Reading a roof",
        lambda task: request.send(controller.engine, operation, task.report, task.isCanceled, **arguments),
        place,
    )


def pick(controller: RoofController, request: RoofRequest) -> None:
    """Adds the roof at the request's area to the current results, or to new ones.

    At a point it keeps clear of all other roofs. In a box it keeps clear only of those that were reviewed.
    """
    store, crs, placed = controller.store, request.imagery.crs, []
    if store:
        area = reprojected(request.area, crs, store.crs)
        box, is_click = area.boundingBox(), area.area() <= 0
        for building in store.buildings(area, hidden=True) if is_click else []:
            reveal(store.path, 1 if verdict_of(building) else confidence_of(building))
        box.grow(NEIGHBOURS_M / min(metres_per_unit(store.crs, box.center())))
        near = store.buildings(QgsGeometry.fromRect(box), hidden=True)
        placed = [to_hex(reprojected(each.geometry(), store.crs, crs)) for each in near if is_click or verdict_of(each)]
    output = store.path if store else new_output()
    arguments = {"placed": placed, "output": None if store else str(output)}
    _read(controller, request, "pick", arguments, lambda: controller.open(output))


def reread(controller: RoofController, store: Store, request: RoofRequest, building_id: int) -> None:
    """Gives a building the faces that the model reads within its outline, which is the request's area."""
    _read(controller, request, "read_outline", {}, lambda: store, building_id=building_id)
