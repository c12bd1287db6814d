"""A pitch as people type it."""

import re

import numpy as np

from ...errors import InputError

STEEPEST = 85
NUMBER = r"(\d+(?:[.,]\d+)?)"
TYPED = re.compile(rf"{NUMBER}\s*(?:°|deg(?:rees)?|(?:/|:|in)\s*(12))?", re.IGNORECASE)


def check_pitch(degrees: float, where: str = "") -> None:
    if not 0 <= degrees <= STEEPEST:
        raise InputError(f"A pitch must be between 0 and {STEEPEST} degrees, unlike {degrees:g}{where}.")


def parse_pitch(typed: str | float) -> float:
    """Degrees, from `30`, `30°`, or a rise in 12 such as `6/12`, `6:12` or `6 in 12`."""
    if isinstance(typed, str):
        if not (match := TYPED.fullmatch(typed.strip())):
            raise InputError(f"Type a pitch in degrees, such as 30, or as a rise in 12, such as 6/12, not {typed!r}.")
        number = float(match[1].replace(",", "."))
        typed = round(float(np.degrees(np.arctan(number / 12))), 2) if match[2] else number
    check_pitch(typed)
    return float(typed)
