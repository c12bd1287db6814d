"""What every export says of a survey. Exports are passed on, so they name no folder above the photos' own."""

import os
from collections import defaultdict
from pathlib import Path

from ...io.provenance import version
from ..survey.layers import Feature
from ..survey.reading import Row, Survey, position_of
from ..survey.schema import GRADES


def photo_names(survey: Survey, beside: Path | None = None) -> dict[int, str]:
    """Each photo's path from the highest folder above it that holds photos itself.

    That folder's name comes first if there are several, or if it lies in the folder `beside`. Names that would be
    alike start further up.
    """
    files = {photo["photo_id"]: Path(os.path.abspath(survey.file(photo))) for photo in survey.photos.features}
    folders = {file.parent for file in files.values()}
    tops = {folder: [each for each in (folder, *folder.parents) if each in folders][-1] for folder in folders}
    starts = {top: top for top in tops.values()}
    if len(starts) > 1 or (beside and Path(os.path.abspath(beside)) in {top.parent for top in starts}):
        starts = {top: top.parent for top in starts}
    while True:
        names = {number: file.relative_to(starts[tops[file.parent]]).as_posix() for number, file in files.items()}
        owners = defaultdict(set)
        for number, name in names.items():
            owners[name].add(tops[files[number].parent])
        alike = {top for some in owners.values() if len(some) > 1 for top in some if starts[top] != starts[top].parent}
        if not alike:
            return names
        starts |= {top: starts[top].parent for top in alike}


def degrees_of(position: tuple[float, float] | None) -> Row:
    return dict(
        zip(("longitude", "latitude"), (round(each, 7) for each in position) if position else (None, None), strict=True)
    )


def shared_photo(photo: Feature, names: dict[int, str]) -> Feature:
    return Feature(photo | degrees_of(position_of(photo)) | {"path": names[photo["photo_id"]]})


def models_of(survey: Survey) -> str:
    """Those that found the windows, each with the release that ran it."""
    models = (photo["model"] or "not recorded (Mansard 0.3.0 or earlier)" for photo in survey.usable_photos())
    return "; ".join(dict.fromkeys(models))


def made_by(survey: Survey) -> Row:
    return {"model": models_of(survey), "mansard_version": version()}


def worst_first(buildings: list[Feature]) -> list[Feature]:
    """By grade, with those not graded between the damaged and the undamaged, and those that nobody has seen last."""

    def rank(building: Feature) -> tuple[float, ...]:
        grade = GRADES.index(building["grade"]) if building["grade"] else 0.5 if is_surveyed(building) else -1
        return -grade, -building["damaged"] - building["missing"], building["building_id"]

    return sorted(buildings, key=rank)


def is_surveyed(building: Feature) -> bool:
    return bool(building["photos"] or building["grade"] or building["note"])
