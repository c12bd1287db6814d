"""Ties each window to the wall that its own ray meets, and keeps a row of `facades` for each wall in a photo."""

from collections import Counter

import numpy as np
import shapely

from ...io.photos.camera import bearings_of
from ..geometry.levelling import level_rays
from ..geometry.quads import ordered
from ..geometry.wall_matching import Hit, Walls, distance_to
from .buildings import facade_fields, shapes_of
from .layers import GEOMETRY, Feature
from .reading import SAME_DEGREES, Survey, camera_of, grouped, position_of, quads_of


class Ties:
    def __init__(self, survey: Survey) -> None:
        self._survey, self._facades = survey, grouped(survey.facades.features, "photo_id")
        self._photos = {photo["photo_id"]: photo for photo in survey.photos.features}
        self._buildings = {building["building_id"]: building for building in survey.buildings.features}
        shapes = shapes_of(outlined := [each for each in survey.buildings.features if not each["by_hand"]])
        self._ids = [outlined[at]["building_id"] for at in np.flatnonzero(shapely.area(shapes) > 0)]
        self._rows = {number: row for row, number in enumerate(self._ids)}
        self._walls = Walls(shapes[shapely.area(shapes) > 0])
        self._inherited = {
            name: own for name, ours in facade_fields(survey).items() if (own := survey.facades.field_named(ours))
        }
        self.unused: list[Feature] = []
        """Rows of `facades` to remove."""

    def _assigned(self, *features: Feature) -> int | None:
        return next(
            (each["assigned_building"] for each in features if each["assigned_building"] in self._buildings), None
        )

    def _hits(self, photo: Feature, windows: list[Feature], assigned: list[int | None]) -> list[Hit | None]:
        """Of each window, and then of the photo's middle or a panorama's two sides."""
        hits: list[Hit | None] = [None] * len(assigned)
        if not (position := position_of(photo)):
            return hits
        camera, heading, edges = camera_of(photo), photo["heading"], None
        bearings = np.full(len(assigned), np.nan)
        if heading is not None:
            own = bearings_of(level_rays(ordered(quads_of(windows)), camera).sum(1)) if windows else np.empty(0)
            bearings = heading + np.r_[own, [-90, 90] if camera.is_panorama else [0]]
            half = float(bearings_of(camera.rays(np.multiply(camera.size, (1, 0.5)))))
            edges = None if camera.is_panorama else (heading - half, heading + half)
        for building in set(assigned):
            if building is None or building in self._rows:
                some = [at for at, each in enumerate(assigned) if each == building]
                found = self._walls.hits(position, bearings[some], edges, self._rows.get(building))
                for at, hit in zip(some, found, strict=True):
                    hits[at] = hit
        return hits

    def tie(self, photo: Feature, windows: list[Feature]) -> None:
        """A person's `assigned_building` outranks the rays. A copy that has no place stands where its original does."""
        original = self._photos.get(photo["copy_of"], photo)
        located = Feature(photo | ({} if photo.geometry else {name: original[name] for name in (GEOMETRY, "heading")}))
        assigned = [self._assigned(window, photo, original) for window in windows]
        assigned += [self._assigned(photo, original)] * (2 if camera_of(photo).is_panorama else 1)
        hits = self._hits(located, windows, assigned)
        buildings = [self._ids[hit.wall.footprint] if hit else own for hit, own in zip(hits, assigned, strict=True)]
        own, middles = hits[: len(windows)], hits[len(windows) :]
        # Where all that the middle of a photo shows has been moved to another building, the middle goes with it.
        if any(assigned[: len(windows)]):
            middles = [hit for hit in middles if hit and self._ids[hit.wall.footprint] in buildings[: len(windows)]]
            buildings = buildings[: len(windows)]
        for window, hit, building in zip(windows, own, buildings, strict=False):
            window.set(building_id=building, aspect=hit and hit.wall.aspect, along_m=hit and hit.along_m)
        photo.set(building_id=next(iter(Counter(filter(None, buildings)).most_common(1)), [None])[0])
        walls: dict[tuple[int, bytes], Hit] = {}
        for hit in filter(None, [*middles, *own]):
            walls.setdefault((hit.wall.footprint, hit.wall.line.wkb), hit)
        self._keep_rows(located, list(walls.values()))

    def _keep_rows(self, photo: Feature, hits: list[Hit]) -> None:
        """Rows are used again, the same wall's first, so that what the user has put in them stays."""
        spare, rows = list(self._facades[photo["photo_id"]]), {}
        for is_exact in True, False:
            for at, hit in enumerate(hits):
                fitting = (row for row, each in enumerate(spare) if not is_exact or _is_same(each, hit))
                if at not in rows and (row := next(fitting, None)) is not None:
                    rows[at] = spare.pop(row)
        for at, hit in enumerate(hits):
            self._fill(rows.get(at) or self._survey.facades.add({"photo_id": photo["photo_id"]}), hit)
        for facade in spare:
            self._release(facade, photo)

    def _is_inherited(self, facade: Feature, name: str) -> bool:
        """Whether a value is still that of the row's building. A row of 0.3.0 names no building, and is taken to be."""
        building = self._buildings.get(facade["building_id"])
        return building is None or facade[self._inherited[name]] in (None, building[name])

    def _fill(self, facade: Feature, hit: Hit) -> None:
        wall, building = hit.wall, self._buildings[self._ids[hit.wall.footprint]]
        is_same = _is_same(facade, hit)
        for name, own in self._inherited.items():
            is_replaced = not is_same and self._is_inherited(facade, name)
            if facade[own] is None or (is_replaced and (facade["building_id"] or building[name] is not None)):
                facade.set({own: building[name]})
        facade.set({} if is_same else {GEOMETRY: wall.line}, building_id=building["building_id"])
        facade.set(distance_m=hit.distance_m, length_m=wall.length_m, aspect=wall.aspect)
        facade.set(view_start_m=wall.view_start_m, view_end_m=wall.view_end_m)

    def _release(self, facade: Feature, photo: Feature) -> None:
        """A row that may hold the user's values stays, with no distance. So does a wall whose footprint is unknown."""
        position, distance = position_of(photo), None
        if facade["building_id"] is None:
            if facade.geometry and position and photo["heading"] is not None:
                distance = distance_to(facade.geometry, position, photo["heading"])
        else:
            inherited = {own for name, own in self._inherited.items() if self._is_inherited(facade, name)}
            if all(facade[name] is None for name in set(self._survey.other_fields("facades")) - inherited):
                self.unused.append(facade)
        facade.set(distance_m=distance)


def _is_same(facade: Feature, hit: Hit) -> bool:
    return bool(facade.geometry and shapely.hausdorff_distance(facade.geometry, hit.wall.line) < SAME_DEGREES)
