"""A survey as one HTML page that needs no other file and no network."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

import jinja2

from ..survey.counts import condition_counts, damage_in_words, photos_by_building, totals
from ..survey.layers import Feature
from ..survey.reading import Row, Survey
from ..survey.schema import CONDITIONS, GRADES
from .pictures import Picture, longest_px, pictures_of
from .plan import plan_of
from .sharing import is_surveyed, made_by, photo_names, shared_photo, worst_first

TEMPLATE = Path(__file__).parents[3] / "resources" / "report.html"


def _figures(photo: Feature, pictures: list[Picture], building: int | None) -> list[Row]:
    """The pictures of a photo that show a building, or that show windows of none."""
    own = [(each, [pair for pair in each.windows if pair[0]["building_id"] == building]) for each in pictures]
    if any(windows for _, windows in own):
        own = [pair for pair in own if pair[1]]
    elif building is None and photo["building_id"] is not None:
        return []
    return [
        {"photo": photo, "picture": picture, "windows": some, "counts": condition_counts([pair[0] for pair in some])}
        for picture, some in own
    ]


def write_report(survey: Survey, photos: Iterable[Feature], draft: Path) -> int:
    """`photos` are all of the survey's. Returns how many of them could not be shown."""
    names, windows, shown = photo_names(survey), survey.windows_by_photo(), photos_by_building(survey)
    usable = {photo["photo_id"]: shared_photo(photo, names) for photo in survey.usable_photos()}
    pictures = {
        number: pictures_of(survey.file(photo), photo, windows[number], longest_px(len(usable)))
        for photo in photos
        if (number := photo["photo_id"]) in usable
    }

    def is_repeat(photo: Feature) -> bool:
        """A copy is shown only if somebody has assessed it."""
        return photo["copy_of"] in usable and photo["unassessed"] == photo["windows"]

    def figures(building: int | None) -> list[Row]:
        numbers = [photo["photo_id"] for photo in shown[building] if not is_repeat(photo)]
        return [figure for number in numbers for figure in _figures(usable[number], pictures[number], building)]

    buildings = worst_first(survey.buildings.features)
    listed, loose = list(filter(is_surveyed, buildings)), figures(None)
    lacking = sum(bool(some[0].problem) for some in pictures.values())
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    page = environment.from_string(TEMPLATE.read_text("utf-8")).stream(
        made_by(survey),
        name=draft.stem,
        written=f"{datetime.now():%Y-%m-%d %H:%M}",
        photos=[shared_photo(photo, names) for photo in survey.photos.features],
        lacking=lacking,
        grades=GRADES,
        conditions=CONDITIONS,
        graded=Counter(building["grade"] for building in listed),
        buildings=[(building, figures(building["building_id"])) for building in listed],
        unseen=len(buildings) - len(listed),
        attributes=survey.other_fields("buildings"),
        totals=totals(listed),
        loose=loose,
        loose_totals=totals(figure["counts"] for figure in loose),
        plan=plan_of(buildings, list(usable.values())),
        damage=damage_in_words,
        embedded=set(),
    )
    page.dump(str(draft), "utf-8", "replace")
    return lacking
