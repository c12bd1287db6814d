"""The roofs of a made-up neighbourhood, in ground metres."""

from dataclasses import dataclass

import numpy as np
import shapely
from affine import Affine
from numpy.random import Generator
from shapely import Polygon

from ..arrays import Array
from ..frames import move_points, move_shapes

Face = tuple[list[tuple[float, float]], tuple[int, int]]
"""A face's corners, and the way in which it slopes down."""
UP, DOWN, LEFT, RIGHT, LEVEL = (0, -1), (0, 1), (-1, 0), (1, 0), (0, 0)


@dataclass(frozen=True)
class House:
    kind: str
    faces: Array
    slopes: Array
    """(faces, 2) unit vectors downhill, zero where level."""
    height: float

    @property
    def outline(self) -> Polygon:
        return shapely.union_all(self.faces)


def _flat(length: float, width: float) -> list[Face]:
    return [([(0, 0), (length, 0), (length, width), (0, width)], LEVEL)]


def _gabled(length: float, width: float) -> list[Face]:
    ridge = [(length, width / 2), (0, width / 2)]
    return [([(0, 0), (length, 0), *ridge], UP), ([(0, width), (length, width), *ridge], DOWN)]


def _hipped(length: float, width: float) -> list[Face]:
    near, far = (width / 2, width / 2), (length - width / 2, width / 2)
    return [
        ([(0, 0), (length, 0), far, near], UP),
        ([(0, width), (length, width), far, near], DOWN),
        ([(0, 0), near, (0, width)], LEFT),
        ([(length, 0), far, (length, width)], RIGHT),
    ]


def _l_shaped(length: float, width: float) -> list[Face]:
    """Two hipped wings that meet in a valley."""
    width, depth = 0.8 * width, 0.9 * length
    knee, far, low = (width / 2, width / 2), (length - width / 2, width / 2), (width / 2, depth - width / 2)
    return [
        ([(0, 0), (length, 0), far, knee], UP),
        ([(length, 0), (length, width), far], RIGHT),
        ([(length, width), (width, width), knee, far], DOWN),
        ([(width, width), (width, depth), low, knee], RIGHT),
        ([(width, depth), (0, depth), low], DOWN),
        ([(0, depth), (0, 0), knee, low], LEFT),
    ]


KINDS = {"flat": _flat, "gabled": _gabled, "hipped": _hipped, "l_shaped": _l_shaped}


def random_house(centre: Array, rng: Generator) -> House:
    """A house that stays within 12 m of `centre`."""
    kind = str(rng.choice(list(KINDS), p=[0.15, 0.3, 0.3, 0.25]))
    plan = KINDS[kind](rng.uniform(13, 17), rng.uniform(8, 10.5))
    faces = np.array([Polygon(corners) for corners, _ in plan])
    middle = np.reshape(shapely.total_bounds(faces), (2, 2)).mean(0)
    turn = Affine.rotation(90 * rng.integers(4) + (rng.uniform(0, 90) if rng.random() < 0.4 else rng.normal(0, 4)))
    ground_from_plan = Affine.translation(*centre) @ turn @ Affine.translation(*-middle)
    slopes = move_points(turn, np.array([slope for _, slope in plan], float))
    return House(kind, move_shapes(ground_from_plan, faces), slopes, rng.uniform(3, 6))
