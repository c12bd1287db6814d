"""What a raster says of the light in each of its bands."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any

RGB = "red", "green", "blue"
OTHER = "other"
"""Infrared, or any other light that is not red, green or blue."""
OTHER_WORDS = {"nir", "ir", "infrared", "edge", "rededge", "swir", "lwir", "thermal", "coastal", "deep", "yellow"}
LETTERS = dict(zip("rgb", RGB, strict=True)) | {"n": OTHER}
NANOMETRES = {"red": (630, 680), "green": (520, 575), "blue": (455, 505)}
MAXAR_ORDERS = {4: "bgrn", 8: "nbgnrnnn"}
"""With n for any other light."""
FALSE_COLOUR = r"(?<![A-Za-z])((NED|CIR|IRC|NIR)(?![A-Za-z])|(cir|irc|nir)$)"
"""In a file's name: Pléiades Neo's near infrared, red edge and deep blue, or colour infrared."""


def _colour(words: Sequence[str]) -> str | None:
    if OTHER_WORDS & set(words):
        return OTHER
    if len(colours := set(RGB) & set(words)) == 1:
        return colours.pop()
    return LETTERS.get(words[0]) if len(words) == 1 else None


def colours_named(names: Sequence[str | None]) -> list[str | None]:
    """By the words in which the names differ, so that "Red River B2" has no colour."""
    words = [re.findall(r"[a-z]+\d*", (name or "").lower()) for name in names]
    shared = set.intersection(*map(set, words)) if len(names) > 1 else set()
    return [_colour([re.sub(r"(?<=..)\d+$", "", word) for word in each if word not in shared]) for each in words]


def _by_imd(dataset: Any) -> list[str | None]:
    """Maxar's .IMD or .XML file, which GDAL reads with the raster."""
    for key, value in dataset.tags(ns="IMD").items():
        if key.lower().endswith("bandid"):
            code = value.strip('"').lower()
            order = code if set(code) <= set(LETTERS) else MAXAR_ORDERS.get(dataset.count, "")
            return [LETTERS[letter] for letter in order] if len(order) == dataset.count else []
    return []


def _by_wavelength(dataset: Any, band: int) -> str | None:
    text = dataset.tags(band).get("wavelength") or dataset.tags(band, ns="IMAGERY").get("CENTRAL_WAVELENGTH_UM", "")
    if not re.fullmatch(r"\d*\.?\d+", text.strip()):
        return None
    length = float(text) * (1000 if float(text) < 100 else 1)
    return next((colour for colour, (low, high) in NANOMETRES.items() if low <= length <= high), OTHER)


def statements(dataset: Any) -> Iterator[list[str | None]]:
    """Each band's colour or None, by each thing that may state it, the most trusted first.

    The tags are last, since GDAL tags any three bands of 8 bits as red, green and blue.
    """
    yield colours_named(dataset.descriptions)
    yield _by_imd(dataset)
    yield [_by_wavelength(dataset, band) for band in dataset.indexes]
    if dataset.count == 3 and re.search(FALSE_COLOUR, PurePath(dataset.name).stem):
        yield [OTHER, None, None]
    yield [_colour([tag.name]) for tag in dataset.colorinterp]
