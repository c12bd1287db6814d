"""What a person says about the current photo's windows: their condition, their corners, and which there are."""

from __future__ import annotations

from qgis.core import QgsFeature

from ..core.writing import Features
from .desk import Desk
from .quads import Quad, polygon_of, quad_of
from .survey import Survey, value


def assess(desk: Desk, ids: set[int], condition: str) -> None:
    def change(survey: Survey, features: Features) -> None:
        for window in features["windows"]:
            if window.id() in ids:
                window["condition"] = condition

    desk.edit(change)


def set_reviewed(desk: Desk, is_reviewed: bool) -> None:
    desk.edit(lambda survey, features: features["photos"][0].setAttribute("reviewed", int(is_reviewed)))


def reshape(desk: Desk, window_id: int, corners: Quad) -> None:
    def change(survey: Survey, features: Features) -> None:
        for window in features["windows"]:
            if window.id() == window_id:
                window.setGeometry(polygon_of(corners))
                window["source"] = "drawn" if window["source"] == "drawn" else "edited"

    desk.edit(change, _renumber)


def draw(desk: Desk, corners: Quad) -> None:
    values = {"photo_id": desk.number(), "confidence": 1.0, "condition": "unassessed", "source": "drawn"}
    desk.edit(
        lambda survey, features: features["windows"].append(survey.feature("windows", polygon_of(corners), **values)),
        _renumber,
    )


def delete(desk: Desk, ids: set[int]) -> None:
    desk.edit(
        lambda survey, features: features.update(windows=[w for w in features["windows"] if w.id() not in ids]),
        _renumber,
    )


def undo(desk: Desk, back: bool = True) -> None:
    if desk.survey:
        source, other = (desk.survey.done, desk.survey.undone)[:: 1 if back else -1]
        with desk.guard():
            if source:
                desk.go(desk.survey.restore(source, other))
                _renumber(desk)


def _renumber(desk: Desk) -> None:
    def quads_in(windows: list[QgsFeature]) -> dict[int, Quad]:
        return {window.id(): quad for window in windows if len(quad := quad_of(window)) == 4}

    if not desk.survey or desk.photo is None or not (quads := quads_in(desk.windows)):
        return
    path, photo = desk.survey.path, desk.photo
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

    desk.ask(
        "Numbering windows",
        lambda task: desk.engine.request("number_windows", arguments, task.isCanceled),
        lambda numbers: desk.complete(path, photo["photo_id"], lambda _, features: change(numbers, features)),
    )
