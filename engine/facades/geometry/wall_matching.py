"""Finds the wall of a footprint that a ray from the camera meets. Near a camera, x is metres east and y north."""

import math
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
import shapely

from ...arrays import Array
from ...frames import as_complex, rings
from ...io.raster.geodesy import Ruler
from ...io.raster.georeference import DEGREES

REACH_M, STRAIGHT_M, PARTY_WALL_M = 100, 0.3, 0.3
LEAST_DEGREES = 6
"""Along a wall, a compass that is off by so much moves a ray to any house of the street."""
WORLD = shapely.box(-180, -90, 180, 90)
"""For photos so far apart that their box may mean nothing in the footprints' own CRS."""
Position = tuple[float, float]


@cache
def _scale_at(latitude: float) -> Array:
    return np.asarray(abs(Ruler(DEGREES).scales(np.array([[0, min(max(latitude, -89), 89)]]))[0].diagonal()))


def metres_per_degree(latitude: float) -> Array:
    """Eastwards and northwards."""
    return _scale_at(round(latitude, 2))


def box_in_reach(position: Position) -> shapely.Geometry:
    margin = REACH_M / metres_per_degree(position[1])
    return shapely.box(*position - margin, *position + margin)


def ground_in_view(positions: Iterable[Position | None]) -> shapely.Geometry | None:
    """A box in degrees that holds every wall that photos from these places may show."""
    if not (boxes := [box_in_reach(position) for position in positions if position]):
        return None
    west, south, east, north = shapely.total_bounds(boxes)
    return WORLD if max(east - west, north - south) > 1 else shapely.box(west, south, east, north)


class Wall(NamedTuple):
    """As seen from one place. Lengths along it run from left to right, from the middle of its footprint."""

    footprint: int
    line: shapely.Geometry
    length_m: float
    aspect: int
    """The way that it faces, in degrees from true north."""
    view_start_m: float
    view_end_m: float
    """What the field of view takes in, were the wall endless."""


class Hit(NamedTuple):
    wall: Wall
    distance_m: float
    along_m: float | None
    """None where a ray misses the footprint that it was told to take."""


class Walls:
    def __init__(self, footprints: Array) -> None:
        """Valid polygons in degrees."""
        self._footprints, self._tree = footprints, shapely.STRtree(footprints)
        self._centres = shapely.get_coordinates(shapely.centroid(footprints))
        self._ends = cache(self._straightened)

    def _straightened(self, footprint: int) -> Array:
        """(n, 2, 2): the left and right end of each wall, as seen from outside."""
        scale = metres_per_degree((centre := self._centres[footprint])[1])
        shape = shapely.transform(self._footprints[footprint], lambda points: (points - centre) * scale)
        outlines = rings(shapely.orient_polygons(shapely.simplify(shape, STRAIGHT_M)))
        return np.asarray(np.concatenate([np.stack([ring[:-1], ring[1:]], 1) for ring in outlines]) / scale + centre)

    def hits(
        self, position: Position, bearings: Array, field_of_view: tuple[float, float] | None, only: int | None = None
    ) -> list[Hit | None]:
        """For each bearing, the first outside of a wall along it, so that a fix inside the house behind does no harm.

        `field_of_view` is the bearings of a photo's left and right edge, or None for all around. With `only`, the rays
        take that footprint whatever hides it, and those that miss it take its wall that looks widest from here.
        """
        near = self._tree.query(box_in_reach(position)) if only is None else [only]
        if not len(near):
            return [None] * len(bearings)
        ends = np.concatenate(each := [self._ends(footprint) for footprint in near])
        owners, scale = np.repeat(near, list(map(len, each))), metres_per_degree(position[1])
        left, right = as_complex((ends - position) * scale).T
        if not (is_facing := (left.conj() * right).imag < 0).any():
            return [None] * len(bearings)
        ends, owners, left, right = ends[is_facing], owners[is_facing], left[is_facing], right[is_facing]
        rays, lengths = _directions(bearings), abs(right - left)
        distances, shares = _crossings(rays[:, None], left, right)
        is_hit = (distances > 0) & (shares >= 0) & (shares <= 1)
        if only is None:
            ray, at = np.nonzero(is_hit := is_hit & (distances <= REACH_M))
            before = (distances[ray, at] - STRAIGHT_M - PARTY_WALL_M) * rays[ray]
            points = shapely.points(np.c_[before.real, before.imag] / scale + position)
            inside, other = self._tree.query(points, "intersects")
            party = inside[other != owners[at[inside]]]
            is_hit[ray[party], at[party]] = False
        starts = ((left - as_complex((self._centres[owners] - position) * scale)) / (right - left)).real * lengths

        @cache
        def wall(at: int) -> Wall:
            seen = np.array([-np.inf, np.inf])
            if field_of_view:
                ahead, edges = _crossings(_directions(np.array(field_of_view)), left[at], right[at])
                seen = np.where(ahead > 0, starts[at] + edges * lengths[at], seen)
            aspect = round(180 - math.degrees(np.angle(right[at] - left[at]))) % 360
            view = seen.clip(-9999, 9999).round(1).tolist()
            return Wall(int(owners[at]), shapely.LineString(ends[at]), round(float(lengths[at]), 1), aspect, *view)

        def hit(ray: int, at: int) -> Hit | None:
            is_steep = abs(((right[at] - left[at]) / rays[ray]).imag) > lengths[at] * math.sin(
                math.radians(LEAST_DEGREES)
            )
            if is_hit[ray, at] and is_steep:
                along = starts[at] + shares[ray, at] * lengths[at]
                return Hit(wall(at), round(float(distances[ray, at]), 1), round(float(along), 1))
            if only is None:
                return None
            at = int(np.angle(left / right).argmax())
            return Hit(wall(at), round(float(abs(left[at] + right[at])) / 2, 1), None)

        return [hit(*pair) for pair in enumerate(np.where(is_hit, distances, np.inf).argmin(1).tolist())]


def _directions(bearings: Array) -> Array:
    return np.asarray(1j * np.exp(-1j * np.radians(bearings)))


def _crossings(rays: Array, left: Array, right: Array) -> tuple[Array, Array]:
    """How far along each ray it meets each wall's line, and at what share of the way from its left end to its right."""
    start, step = left / rays, (right - left) / rays
    with np.errstate(divide="ignore", invalid="ignore"):
        shares = -start.imag / step.imag
        return start.real + shares * step.real, shares


def distance_to(line: shapely.Geometry, position: Position, heading: float) -> float | None:
    """The metres along a heading to a wall in degrees, if it is in the way."""
    left, right = as_complex((shapely.get_coordinates(line)[[0, -1]] - position) * metres_per_degree(position[1]))
    distance, share = _crossings(_directions(np.array(heading)), left, right)
    return round(float(distance), 1) if 0 < distance <= REACH_M and 0 <= share <= 1 else None
