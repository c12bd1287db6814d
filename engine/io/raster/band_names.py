"""What a raster says of the light in each of its bands."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any

from ..archives import located

RGB = "red", "green", "blue"
OTHER = "other"
"""Infrared, or any other light that is not red, green or blue."""
OTHER_WORDS = {
    *("nir", "ir", "infra", "infrared", "edge", "rededge", "re", "swir", "lwir", "thermal"),
    *("coastal", "deep", "yellow", "pan", "panchro", "panchromatic"),
}
LETTERS = dict(zip("rgb", RGB, strict=True)) | {"n": OTHER}
NANOMETRES = {"red": (630, 680), "green": (520, 575), "blue": (455, 505)}
MAXAR_ORDERS = {4: "bgrn", 8: "nbgnrnnn"}
"""With n for any other light."""
FALSE_COLOUR = {"ned", "cir", "irc", "nir", "nrg", "ngb", "rgn", "infrared"}
"""In a file's name: Pléiades Neo's near infrared, red edge and deep blue, and the kinds of colour infrared."""


def _words(name: str | None) -> list[str]:
    """In lower case, each with the digits that follow it. `sceneBlue` is two."""
    return [word.lower() for word in re.findall(r"(?:[A-Z]?[a-z]+|[A-Z]+(?![a-z]))\d*", name or "")]


def _bare(word: str) -> str:
    """`nir2` is `nir`, but `b2` is a band's number and not blue."""
    return re.sub(r"(?<=..)\d+$", "", word)


def _colour(words: Sequence[str]) -> str | None:
    if OTHER_WORDS & set(words):
        return OTHER
    if len(colours := set(RGB) & set(words)) == 1:
        return colours.pop()
    return LETTERS.get(words[0]) if len(words) == 1 else None


def colours_named(names: Sequence[str | None]) -> list[str | None]:
    """By the words in which the names differ, so that "Red River B2" has no colour."""
    words = list(map(_words, names))
    shared = set.intersection(*map(set, words)) if len(names) > 1 else set()
    return [_colour([_bare(word) for word in each if word not in shared]) for each in words]


def _band_id(dataset: Any) -> str:
    """From Maxar's .IMD or .XML file. GDAL finds it beside a whole scene, but not beside its tiles, such as _R1C2."""
    for key, value in dataset.tags(ns="IMD").items():
        if key.lower().endswith("bandid"):
            return str(value)
    scene = re.sub(r"_R\d+C\d+(?=[^/\\]*$)", "", os.path.splitext(dataset.name)[0])
    stated = (file := located(f"{scene}.IMD")).is_file() and re.search(rb"bandId *= *(.*);", file.read_bytes())
    return stated[1].decode("latin-1") if stated else ""


def _by_imd(dataset: Any) -> list[str | None]:
    code = _band_id(dataset).strip('"').lower()
    order = code if set(code) <= set(LETTERS) else MAXAR_ORDERS.get(dataset.count, "")
    return [LETTERS[letter] for letter in order] if len(order) == dataset.count else []


def _by_wavelength(dataset: Any, band: int) -> str | None:
    text = dataset.tags(band).get("wavelength") or dataset.tags(band, ns="IMAGERY").get("CENTRAL_WAVELENGTH_UM", "")
    described = re.search(r"(\d{3,4}(?:\.\d+)?) ?nm\b", dataset.descriptions[band - 1] or "")
    if not (number := re.fullmatch(r"(\d*\.?\d+)", text.strip()) or described):
        return None
    length = float(number[1]) * (1000 if float(number[1]) < 100 else 1)
    return next((colour for colour, (low, high) in NANOMETRES.items() if low <= length <= high), OTHER)


def statements(dataset: Any) -> Iterator[list[str | None]]:
    """Each band's colour or None, by each thing that may state it, the most trusted first.

    The tags are last, since GDAL tags any three bands of 8 bits as red, green and blue.
    """
    yield colours_named(dataset.descriptions)
    yield _by_imd(dataset)
    yield [_by_wavelength(dataset, band) for band in dataset.indexes]
    words = set(map(_bare, _words(PurePath(dataset.name).stem)))
    if dataset.count == 3 and words & FALSE_COLOUR and "rgb" not in words:
        yield [OTHER, None, None]
    yield [_colour([tag.name]) for tag in dataset.colorinterp]
