"""What a person says about buildings: their grade, their note, and which photos and walls are theirs."""

from __future__ import annotations

import math
from collections.abc import Callable

from qgis.core import QgsFeature, QgsFeatureRequest, QgsGeometry, QgsPointXY, QgsProject, QgsRectangle

from ..common import PluginError
from ..editing.features import Features, value
from ..geometry import metres_per_unit, polygons_in, ruler
from .controller import SurveyController
from .placing import place_of
from .survey import Survey

MARKER_M, AHEAD_M = 8, 14
"""A building with no footprint is a square of this side. Until it is placed, it stands so far ahead of its photo."""


def title_of(building: QgsFeature) -> str:
    return str(value(building, "address") or f"Building {building['building_id']}")


def damage_in_words(feature: QgsFeature) -> str:
    """Of a photo or a building, such as "3 of 46, 43 not assessed"."""
    windows, intact, damaged, missing = (
        value(feature, name) or 0 for name in ("windows", "intact", "damaged", "missing")
    )
    rest = windows - intact - damaged - missing
    return f"{damaged + missing:,} of {windows:,}" + f", {rest:,} not assessed" * (rest > 0) if windows else ""


def _edit(
    controller: SurveyController, change: Callable[[Survey, Features], None], near: QgsPointXY | None = None
) -> bool:
    if controller.survey and not controller.survey.has_buildings:
        controller.failed.emit(PluginError("This survey is of 0.3.0, and the engine has yet to add buildings to it."))
        return False
    return controller.edit(change, near=near)


def _marker(controller: SurveyController, at: QgsPointXY) -> QgsGeometry:
    sides = (MARKER_M / metres for metres in metres_per_unit(controller.crs, at))
    return controller.in_layer("buildings", QgsGeometry.fromRect(QgsRectangle.fromCenterAndSize(at, *sides)))


def _ahead(controller: SurveyController) -> QgsGeometry:
    if (start := place_of(controller)) is None or (heading := value(controller.photo, "heading")) is None:
        return QgsGeometry()
    return _marker(controller, ruler(controller.crs).computeSpheroidProject(start, AHEAD_M, math.radians(heading)))


def _footprint_at(controller: SurveyController, point: QgsPointXY) -> QgsGeometry | None:
    if (layer := controller.footprint_layer()) is None:
        return None
    request = QgsFeatureRequest().setDestinationCrs(controller.crs, QgsProject.instance().transformContext())
    near = layer.getFeatures(request.setFilterRect(QgsRectangle.fromCenterAndSize(point, 1e-6, 1e-6)))
    parts = (part for footprint in near for part in polygons_in(footprint.geometry()))
    return next((controller.in_layer("buildings", part) for part in parts if part.contains(point)), None)


def _add(survey: Survey, features: Features, outline: QgsGeometry) -> QgsFeature:
    """Its id is above any that is mentioned, also by what a deleted building left behind."""
    mentions = ("buildings", "building_id"), ("photos", "assigned_building"), ("windows", "assigned_building")
    highest = (survey.highest(role, name) for role, name in mentions)
    building = survey.feature("buildings", outline, building_id=max(highest) + 1, by_hand=1)
    features["buildings"].append(building)
    return building


def _assign(features: Features, selection: set[int], number: int | None) -> None:
    """One selected window stands for its wall, and none for the whole photo."""
    moved = [window for window in features["windows"] if window.id() in selection]
    if len(moved) == 1:
        wall = [value(moved[0], name) for name in ("wall", "building_id")]
        moved = [each for each in features["windows"] if [value(each, "wall"), value(each, "building_id")] == wall]
    if not moved:
        features["photos"][0]["assigned_building"] = features["photos"][0]["building_id"] = number
    for window in moved or features["windows"]:
        window["assigned_building"], window["building_id"] = number if moved else None, number


def move(controller: SurveyController, selection: set[int], number: int | None) -> None:
    """With None, the rays decide again."""
    _edit(controller, lambda survey, features: _assign(features, selection, number))
    controller.go(controller.number(), number)


def move_to_new(controller: SurveyController, selection: set[int]) -> None:
    def change(survey: Survey, features: Features) -> None:
        _assign(features, selection, _add(survey, features, _ahead(controller))["building_id"])

    _edit(controller, change)


def move_to_point(controller: SurveyController, selection: set[int], point: QgsPointXY) -> None:
    """To the building at a point in degrees. On open ground the current one is put there if it has no place yet."""

    def change(survey: Survey, features: Features) -> None:
        building = survey.building_at(controller.in_layer("buildings", QgsGeometry.fromPointXY(point)))
        if building is None:
            footprint = _footprint_at(controller, point)
            outline = footprint or _marker(controller, point)
            building = next((each for each in features["buildings"] if not each.hasGeometry()), None)
            if building is None:
                building = _add(survey, features, outline)
            building.setGeometry(outline)
            building["by_hand"] = int(footprint is None)
        _assign(features, selection, building["building_id"])

    _edit(controller, change, near=point)


def describe(controller: SurveyController, name: str, content: str | None) -> bool:
    """Sets the `grade`, `note` or `address` of the current building. In a survey with no footprints it may be new."""

    def change(survey: Survey, features: Features) -> None:
        if not features["buildings"]:
            if survey.find("buildings", "by_hand IS NOT 1"):
                raise PluginError("This photo has no building yet. Aim it, or pick its building on the map.")
            _assign(features, set(), _add(survey, features, _ahead(controller))["building_id"])
        features["buildings"][0][name] = content

    return _edit(controller, change)
