"""What a person says about the current photo's windows: their condition, their corners, and which there are."""

from __future__ import annotations

from qgis.core import QgsFeature

from ..editing.writer import Features
from .controller import SurveyController
from .quads import Quad, polygon_of, quad_of
from .survey import Survey, value


def assess(controller: SurveyController, ids: set[int], condition: str) -> None:
    def change(survey: Survey, features: Features) -> None:
        for window in features["windows"]:
            if window.id() in ids:
                window["condition"] = condition

    controller.edit(change)


def set_reviewed(controller: SurveyController, is_reviewed: bool) -> None:
    controller.edit(lambda survey, features: features["photos"][0].setAttribute("reviewed", int(is_reviewed)))


def reshape(controller: SurveyController, window_id: int, corners: Quad) -> None:
    def change(survey: Survey, features: Features) -> None:
        for window in features["windows"]:
            if window.id() == window_id:
                window.setGeometry(polygon_of(corners))
                window["source"] = "drawn" if window["source"] == "drawn" else "edited"

    controller.edit(change, _renumber)


def draw(controller: SurveyController, corners: Quad) -> None:
    values = {"photo_id": controller.number(), "confidence": 1.0, "condition": "unassessed", "source": "drawn"}
    controller.edit(
        lambda survey, features: features["windows"].append(survey.feature("windows", polygon_of(corners), **values)),
        _renumber,
    )


def delete(controller: SurveyController, ids: set[int]) -> None:
    controller.edit(
        lambda survey, features: features.update(windows=[w for w in features["windows"] if w.id() not in ids]),
        _renumber,
    )


def undo(controller: SurveyController, back: bool = True) -> None:
    if controller.survey:
        source, other = (controller.survey.done, controller.survey.undone)[:: 1 if back else -1]
        with controller.guard():
            if source:
                controller.go(controller.survey.restore(source, other))
                _renumber(controller)


def _renumber(controller: SurveyController) -> None:
    def quads_in(windows: list[QgsFeature]) -> dict[int, Quad]:
        return {window.id(): quad for window in windows if len(quad := quad_of(window)) == 4}

    if not controller.survey or controller.photo is None or not (quads := quads_in(controller.windows)):
        return
    path, photo = controller.survey.path, controller.photo
    arguments = {
        "quads": list(quads.values()),
        "size": (photo["width"], photo["height"]),
        "field_of_view": value(photo, "field_of_view"),
    }

    def change(numbers: dict[str, list[int]], features: Features) -> None:
        if quads_in(features["windows"]) == quads:
            windows = {window.id(): window for window in features["windows"]}
            for name, column in numbers.items():
                for window_id, number in zip(quads, column):
                    windows[window_id][name] = number

    controller.ask(
        "Numbering windows",
        lambda task: controller.engine.request("number_windows", arguments, task.isCanceled),
        lambda numbers: controller.complete(path, photo["photo_id"], lambda _, features: change(numbers, features)),
    )
