"""A survey as one HTML page that needs no other file and no network."""

import base64
import io
import math
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

import jinja2
import numpy as np
import PIL.Image

from ...io.photos.reading import PhotoError
from ..geometry.wall_matching import METRES_PER_DEGREE
from ..survey.reading import CONDITIONS, Entry, Row, share_damaged

TEMPLATE = Path(__file__).parents[3] / "resources" / "report.html"
PICTURE_PX, PLAN_PX = 1000, (900, 360)


def _picture(entry: Entry) -> Row:
    try:
        image = entry.read(PICTURE_PX).image
    except PhotoError as error:
        return {"problem": error.problem}
    PIL.Image.fromarray(image).save(packed := io.BytesIO(), "JPEG", quality=72)
    return {"jpeg": base64.b64encode(packed.getvalue()).decode()}


def _plan(photos: list[Row]) -> Row | None:
    """The usable photos' places in the pixels of a plan with north up, and a scale bar."""
    if not (placed := [photo for photo in photos if photo["geometry"] and photo["status"] == "ok"]):
        return None
    lon, lat = np.array([(photo["longitude"], photo["latitude"]) for photo in placed]).T
    east = ((lon - lon[0] + 180) % 360) * math.cos(math.radians(lat.mean()))
    metres = np.c_[east, -lat] * METRES_PER_DEGREE
    scale = (np.subtract(PLAN_PX, 110) / np.maximum(np.ptp(metres, axis=0), 40)).min()
    places = (metres - (metres.min(0) + metres.max(0)) / 2) * scale + np.divide(PLAN_PX, 2)
    bar = 10 ** math.floor(math.log10(250 / scale))
    return {"places": zip(placed, places.round(1).tolist(), strict=True), "bar_m": bar, "bar_px": round(bar * scale)}


def write_report(photos: list[Row], entries: Iterable[Entry], draft: Path) -> None:
    """`photos` are the entries' own, for the summary. Each picture is read as the page reaches it."""
    totals = {name: sum(photo[name] or 0 for photo in photos) for name in ("windows", *CONDITIONS)}
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    page = environment.from_string(TEMPLATE.read_text("utf-8")).stream(
        name=draft.stem,
        written=f"{datetime.now():%Y-%m-%d %H:%M}",
        photos=photos,
        totals=totals | {"share_damaged": share_damaged(totals)},
        conditions=CONDITIONS,
        plan=_plan(photos),
        entries=entries,
        picture=_picture,
    )
    page.dump(str(draft), "utf-8", "replace")
