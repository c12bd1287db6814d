"""Places and aims the current photo by hand. Points are in degrees."""

from __future__ import annotations

import math

from qgis.core import QgsGeometry, QgsPointXY

from ..common import PluginError
from ..editing.features import Features
from ..geometry import ruler
from .controller import SurveyController
from .survey import Survey, is_placed


def place_of(controller: SurveyController) -> QgsPointXY | None:
    photo = controller.photo
    if photo is None or not is_placed(photo):
        return None
    return controller.in_degrees("photos", photo.geometry()).centroid().asPoint()


def place(controller: SurveyController, point: QgsPointXY) -> None:
    def change(survey: Survey, features: Features) -> None:
        if abs(point.x()) > 180 or abs(point.y()) > 90:
            raise PluginError("That place is not on Earth. Is the project's CRS right?")
        features["photos"][0].setGeometry(controller.in_layer("photos", QgsGeometry.fromPointXY(point)))

    controller.edit(change, near=point)


def aim(controller: SurveyController, point: QgsPointXY) -> None:
    start = place_of(controller)

    def change(survey: Survey, features: Features) -> None:
        if start is None:
            raise PluginError("Place the photo first.")
        bearing = math.degrees(ruler(controller.crs).bearing(start, point))
        features["photos"][0]["heading"] = round(bearing % 360, 1) % 360

    controller.edit(change, near=start)
