"""Puts what a model found into a survey. What a person did there stays."""

import numpy as np
import shapely

from ...io.photos.capture import Capture
from ..geometry.quads import SHARED
from .layers import GEOMETRY, Feature
from .reading import SAME_DEGREES, Row, Survey, corners_of, position_of


def locate(photo: Feature, capture: Capture) -> None:
    """A position or a heading that is not the recorded one any more was set by a person, with whatever tool."""
    now, recorded = position_of(photo), (photo["recorded_longitude"], photo["recorded_latitude"])
    is_as_recorded = now is None if None in recorded else bool(now and np.allclose(now, recorded, 0, SAME_DEGREES))
    if capture.position and is_as_recorded and capture.position != recorded:
        longitude, latitude = capture.position
        photo.set({GEOMETRY: shapely.Point(capture.position)}, recorded_longitude=longitude, recorded_latitude=latitude)
    if capture.heading is not None and photo["heading"] == photo["recorded_heading"]:
        photo.set(heading=capture.heading, recorded_heading=capture.heading)
    for name in "taken", "magnetic_heading", "field_of_view":
        if photo[name] is None:
            photo.set({name: getattr(capture, name)})
    if photo["status"] == "ok":
        photo.set(problem=None if photo.geometry else capture.problem)


def is_persons(window: Feature) -> bool:
    """A model's corners are rounded, so others were moved with QGIS's own tools."""
    is_as_found = window["source"] == "model" and np.array_equal((corners := corners_of(window)).round(2), corners)
    return not is_as_found or window["condition"] != "unassessed" or window["assigned_building"] is not None


def deletions(photo: Feature, windows: list[Feature]) -> int | None:
    """How many of the model's windows a person has deleted. None for a photo of 0.3.0, which did not record it."""
    if photo["detected"] is None:
        return None if photo["width"] else 0
    return max(int(photo["detected"]) - sum(window["source"] in ("model", "edited") for window in windows), 0)


def replace_windows(
    survey: Survey, photo: Feature, windows: list[Feature], found: list[Row]
) -> tuple[list[Feature], list[Feature]]:
    """Returns the photo's windows as they now are, and those to remove from the layer.

    A window that nobody has touched takes the outline of the one found in its place, and so keeps its id and the
    user's columns. No window is added where a person may have deleted one.
    """
    deleted, fields = deletions(photo, windows), survey.other_fields("windows")
    old = shapely.make_valid(np.array([window[GEOMETRY] for window in windows], object))
    new = shapely.make_valid(np.array([each["geometry"] for each in found], object))[:, None]
    shared = shapely.area(shapely.intersection(new, old)) / np.minimum(shapely.area(new), shapely.area(old))
    persons = np.array(list(map(is_persons, windows)), bool)
    is_free, now = ~persons, [windows[at] for at in np.flatnonzero(persons)]
    for values, overlaps in zip(found, shared, strict=True):
        shape = values.pop("geometry")
        if (overlaps[persons] > SHARED).any():
            continue
        if (overlaps[is_free] > SHARED).any():
            is_free[at := (overlaps * is_free).argmax()] = False
            windows[at].set({GEOMETRY: shape}, confidence=values["confidence"])
            now.append(windows[at])
        elif deleted == 0:
            now.append(survey.windows.add(values | {GEOMETRY: shape, "photo_id": photo["photo_id"]}))
    unmatched = [windows[at] for at in np.flatnonzero(is_free)]
    now += [window for window in unmatched if any(window[name] is not None for name in fields)]
    if deleted is not None:
        photo.set(detected=deleted + sum(window["source"] in ("model", "edited") for window in now))
    return now, [window for window in unmatched if all(window[name] is None for name in fields)]
