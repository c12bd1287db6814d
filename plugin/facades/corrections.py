"""What a person says about the current photo's windows: their condition, their corners, and which there are."""

from __future__ import annotations

from ..editing.features import Features
from .controller import SurveyController
from .quads import Quad, polygon_of
from .survey import Survey


def assess(controller: SurveyController, ids: set[int], condition: str) -> None:
    def change(survey: Survey, features: Features) -> None:
        for window in features["windows"]:
            if window.id() in ids:
                window["condition"] = condition

    controller.edit(change)


def set_photo_value(controller: SurveyController, name: str, content: int | str | None) -> None:
    controller.edit(lambda survey, features: features["photos"][0].setAttribute(name, content))


def reshape(controller: SurveyController, window_id: int, corners: Quad) -> None:
    def change(survey: Survey, features: Features) -> None:
        for window in features["windows"]:
            if window.id() == window_id:
                window.setGeometry(polygon_of(corners))
                window["source"] = "edited" if window["source"] in ("model", "edited") else "drawn"

    controller.edit(change, is_reshaping=True)


def draw(controller: SurveyController, corners: Quad) -> None:
    values = {"photo_id": controller.number(), "confidence": 1.0, "condition": "unassessed", "source": "drawn"}
    controller.edit(
        lambda survey, features: features["windows"].append(survey.feature("windows", polygon_of(corners), **values)),
        is_reshaping=True,
    )


def delete(controller: SurveyController, ids: set[int]) -> None:
    controller.edit(
        lambda survey, features: features.update(windows=[w for w in features["windows"] if w.id() not in ids]),
        is_reshaping=True,
    )
