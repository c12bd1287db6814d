"""Places and aims the current photo by hand, and ties it to the wall that it then faces."""

from __future__ import annotations

import math
from typing import Any

from qgis.core import QgsGeometry, QgsPointXY, QgsRectangle

from ..client.tasks import Task
from ..common import PluginError
from ..editing.writer import Features
from ..files import scratch
from ..geometry import metres_per_unit, ruler
from .controller import SurveyController
from .survey import Survey, is_placed, value

NEAR_M = 110


def place(controller: SurveyController, point: QgsPointXY) -> None:
    """`point` is in degrees."""

    def change(survey: Survey, features: Features) -> None:
        if abs(point.x()) > 180 or abs(point.y()) > 90:
            raise PluginError("That place is not on Earth. Is the project's CRS right?")
        features["photos"][0].setGeometry(QgsGeometry.fromPointXY(point))
        features["facades"] = []

    controller.edit(change, _tie)


def aim(controller: SurveyController, point: QgsPointXY) -> None:
    def change(survey: Survey, features: Features) -> None:
        photo = features["photos"][0]
        if not is_placed(photo):
            raise PluginError("Place the photo first.")
        photo["heading"] = (
            round(math.degrees(ruler(controller.crs).bearing(photo.geometry().asPoint(), point)) % 360, 1) % 360
        )
        features["facades"] = []

    controller.edit(change, _tie)


def _tie(controller: SurveyController) -> None:
    photo, footprints = controller.photo, controller.footprints()
    if not controller.survey or photo is None or not footprints or value(photo, "heading") is None:
        return
    path, at = controller.survey.path, photo.geometry().asPoint()
    box = QgsRectangle.fromCenterAndSize(at, *(2 * NEAR_M / metres for metres in metres_per_unit(controller.crs, at)))
    arguments = {"photo_id": photo["photo_id"], "position": (at.x(), at.y()), "heading": photo["heading"]}

    def work(task: Task) -> Any:
        with scratch() as folder:
            footprints.save(file := folder / "footprints.gpkg", "footprints", controller.crs, box, task.isCanceled)
            return controller.engine.request("face", {"footprints": str(file), **arguments}, task.isCanceled)

    def change(layers: dict[str, Any], survey: Survey, features: Features) -> None:
        now = features["photos"][0]
        if layers and now.geometry().equals(photo.geometry()) and now["heading"] == photo["heading"]:
            survey.add_footprint_fields(layers["facades"]["columns"], footprints.fields)
            features.update(survey.unpack(layers))

    controller.ask(
        "Finding the wall",
        work,
        lambda layers: controller.complete(path, photo["photo_id"], lambda *edited: change(layers, *edited)),
    )
