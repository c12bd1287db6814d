"""Area by aspect and length by role, in metres, each with where its figure comes from."""

from typing import NamedTuple

import numpy as np

from ....arrays import Array
from ...measurement.columns import USER, Layers, numbers, words
from ...measurement.roles import ROLES

COMPASS = "N", "NE", "E", "SE", "S", "SW", "W", "NW"
FLAT, UNKNOWN = "flat", "unknown"
LEVEL_ROLES = "eave", "ridge"


class Figure(NamedTuple):
    value: float | None
    """None if it is unknown."""
    is_typed: bool = False
    """Whether it rests on something that a person typed."""
    is_partial: bool = False
    """Whether some of it is unknown, and counts with its size in plan, so that the truth is at least this."""


class Total(NamedTuple):
    name: str
    features: int
    plan: float
    sloped: Figure


def directions(layers: Layers) -> Array:
    """Each face's point of the compass, or `flat` or `unknown`."""
    aspect = numbers(layers["faces"], "aspect")
    is_flat = words(layers["faces"], "aspect_source").astype(bool)
    points = np.array(COMPASS)[(np.nan_to_num(aspect) / 45).round().astype(int) % 8]
    return np.where(np.isfinite(aspect), points, np.where(is_flat, FLAT, UNKNOWN))


def roles(layers: Layers) -> Array:
    role = words(layers["edges"], "role").astype(str)
    return np.where(np.isin(role, ROLES), role, UNKNOWN)


def _totals(order: tuple[str, ...], names: Array, plan: Array, sloped: Array, is_typed: Array) -> list[Total]:
    """For each name that occurs, and last for all."""
    totals, plan = [], np.nan_to_num(plan)
    for name, rows in *((name, names == name) for name in order if name in names), ("total", names != ""):
        known = np.isfinite(sloped[rows])
        value = float(np.where(known, sloped[rows], plan[rows]).sum()) if known.any() else None
        figure = Figure(value, bool(is_typed[rows].any()), not known.all())
        totals.append(Total(name, int(rows.sum()), float(plan[rows].sum()), figure))
    return totals


def _has_typed_pitch(layers: Layers) -> Array:
    """A flat face's pitch of zero is not a guess of the person who typed the others'."""
    faces = layers["faces"]
    return np.asarray((words(faces, "pitch_source") == USER) & (directions(layers) != FLAT))


def areas_by_aspect(layers: Layers) -> list[Total]:
    plan, sloped = (numbers(layers["faces"], name) for name in ("area_m2", "sloped_area_m2"))
    return _totals((*COMPASS, FLAT, UNKNOWN), directions(layers), plan, sloped, _has_typed_pitch(layers))


def lengths_by_role(layers: Layers) -> list[Total]:
    plan, sloped, ids = (numbers(layers["edges"], name) for name in ("length_m", "sloped_length_m", "building_id"))
    sloped = np.where(np.isin(roles(layers), LEVEL_ROLES), plan, sloped)
    is_typed = np.isin(ids, numbers(layers["faces"], "building_id")[_has_typed_pitch(layers)]) & (sloped > plan)
    return _totals((*ROLES, UNKNOWN), roles(layers), plan, sloped, is_typed)
