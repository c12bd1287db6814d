"""Works out all that follows from a survey's photos, windows and buildings. Every run, export and edit ends here."""

from collections.abc import Collection

from ...io.photos.capture import Capture
from ..geometry.quads import ordered
from ..geometry.window_grid import number_windows
from .buildings import address_of
from .counts import count_windows
from .layers import Feature
from .reading import Survey, camera_of, position_of, quads_of
from .ties import Ties


def renumber(photo: Feature, windows: list[Feature]) -> None:
    if windows:
        numbers = number_windows(ordered(quads_of(windows)), camera_of(photo).size, photo["field_of_view"])
        for name, column in numbers._asdict().items():
            for window, number in zip(windows, column.tolist(), strict=True):
                window.set({name: number or None})


def _complete(photo: Feature) -> None:
    """What a photo gains by being placed."""
    if position := position_of(photo):
        photo.set(problem=None)
        if photo["heading"] is None and photo["magnetic_heading"] is not None:
            capture = Capture(photo["taken"], position, magnetic_heading=photo["magnetic_heading"])
            photo.set(heading=capture.with_true_heading().heading)


def derive(survey: Survey, photos: Collection[int] | None = None, reshaped: Collection[int] = ()) -> None:
    """Ties these `photos` to walls again, or all; numbers the windows of the `reshaped` ones again; and counts.

    Windows that were added or deleted with other tools are numbered again too.
    """
    for building in survey.buildings.features:
        building.set(address=building["address"] or address_of(building))
    ties, by_photo = Ties(survey), survey.windows_by_photo()
    for photo in survey.usable_photos():
        number = photo["photo_id"]
        is_stale = photo["windows"] not in (None, len(windows := by_photo[number]))
        if number in reshaped or is_stale or any(window["wall"] is None for window in windows):
            renumber(photo, windows)
        if photos is None or number in photos or photo["copy_of"] in photos or is_stale:
            _complete(photo)
            ties.tie(photo, windows)
    survey.facades.remove(ties.unused)
    count_windows(survey)
