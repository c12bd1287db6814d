"""Counts the windows of each photo and of each building. A wall that is in several photos counts once.

A phone's fix is metres off, so a window cannot be recognised in another photo by its place. On each side of a
building, the photo with the most windows counts whole, and any other adds only those beyond what earlier ones take in.
The assessed, the damaged and the missing are each counted in this way, so damage marked in any photo shows.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from .layers import Feature
from .reading import Row, Survey, grouped
from .schema import CONDITIONS

SAME_SIDE_DEGREES = 40
Stretch = tuple[float, float]
ENDLESS = (-float("inf"), float("inf"))


def condition_counts(windows: list[Feature]) -> Row:
    counts = Counter(window["condition"] for window in windows)
    return {"windows": len(windows)} | {condition: counts[condition] for condition in CONDITIONS}


def totals(rows: Iterable[Row]) -> Row:
    listed = list(rows)
    return {name: sum(row[name] or 0 for row in listed) for name in ("windows", *CONDITIONS)}


def damage_in_words(counts: Row) -> str | None:
    """The damaged and missing windows among all, such as "3 of 46, 43 not assessed"."""
    if not counts["windows"]:
        return None
    rest = f", {counts['unassessed']:,} not assessed" if counts["unassessed"] else ""
    return f"{counts['damaged'] + counts['missing']:,} of {counts['windows']:,}{rest}"


def _distinct(windows: list[Feature], stretches: dict[int, Stretch]) -> int:
    count, covered = 0, list[Stretch]()
    for number, own in sorted(grouped(windows, "photo_id").items(), key=lambda group: (-len(group[1]), group[0])):
        places = [window["along_m"] for window in own]
        count += sum(not any(at is None or start <= at <= end for start, end in covered) for at in places)
        covered.append(ENDLESS if None in places else stretches.get(number, ENDLESS))
    return count


def _side_counts(windows: list[Feature], facades: list[Feature]) -> Row:
    aspects = {(window["photo_id"], window["aspect"]) for window in windows}
    stretches = {
        facade["photo_id"]: (facade["view_start_m"], facade["view_end_m"])
        for facade in facades
        if (facade["photo_id"], facade["aspect"]) in aspects and facade["view_start_m"] is not None
    }
    counts, worse = {}, 0
    for at in reversed(range(len(CONDITIONS))):
        as_bad = max(worse, _distinct([each for each in windows if each["condition"] in CONDITIONS[at:]], stretches))
        counts[CONDITIONS[at]], worse = as_bad - worse, as_bad
    return counts | {"windows": worse}


def _sides(windows: list[Feature], photos: dict[int, Feature]) -> list[list[Feature]]:
    """By the way that their wall faces; failing that by their photo's `side` or heading; else on the fullest side."""
    sides: dict[Any, list[Feature]] = defaultdict(list)
    for window in windows:
        photo, side = photos[window["photo_id"]], window["aspect"]
        if side is None:
            told = photos.get(photo["copy_of"], photo)
            named, heading = photo["side"] or told["side"], told["heading"]
            side = str(named).strip().lower() if named else None if heading is None else heading + 180
        if isinstance(side, int | float):
            known = (each for each in sides if isinstance(each, int | float))
            side = next((each for each in known if abs((each - side + 180) % 360 - 180) < SAME_SIDE_DEGREES), side)
        sides[side].append(window)
    unknown = sides.pop(None, [])
    fullest, *others = sorted(sides.values(), key=len, reverse=True) or [[]]
    return [fullest + unknown, *others]


def photos_by_building(survey: Survey) -> defaultdict[int | None, list[Feature]]:
    """The usable photos that show each building, each once."""
    photos = {photo["photo_id"]: photo for photo in survey.usable_photos()}
    faced = (facade for facade in survey.facades.features if facade["distance_m"] is not None)
    pairs = {(each["photo_id"], each["building_id"]) for each in (*photos.values(), *survey.windows.features, *faced)}
    shown = defaultdict[int | None, list[Feature]](list)
    for number, building in sorted((pair for pair in pairs if pair[0] in photos), key=lambda pair: pair[0]):
        shown[building].append(photos[number])
    return shown


def count_windows(survey: Survey) -> None:
    photos, windows = {photo["photo_id"]: photo for photo in survey.usable_photos()}, survey.windows_by_photo()
    for number, photo in photos.items():
        storeys = max(filter(None, (window["storey"] for window in windows[number])), default=None)
        photo.set(condition_counts(windows[number]), storeys=storeys if windows[number] else 0)
    own = grouped([window for number in photos for window in windows[number]], "building_id")
    facades, shown = grouped(survey.facades.features, "building_id"), photos_by_building(survey)
    for building in survey.buildings.features:
        number = building["building_id"]
        building.set(totals(_side_counts(side, facades[number]) for side in _sides(own[number], photos) if side))
        building.set(photos=len({photo["copy_of"] or photo["photo_id"] for photo in shown[number]}))
