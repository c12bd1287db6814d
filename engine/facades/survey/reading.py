"""A survey as its user left it: of an earlier release, edited in QGIS, or rewritten by ogr2ogr."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ...arrays import Array
from ...errors import InputError
from ...io.photos.camera import Camera
from ...io.raster.georeference import DEGREES
from ...io.vector.reading import VectorFile
from .layers import GEOMETRY, Feature, Layer, read_layer
from .schema import CONDITIONS, FIELDS, GRADES, KINDS, LATER_FIELDS

Row = dict[str, Any]
GRADE_SPELLINGS = (
    {
        spelling: grade
        for at, grade in enumerate(GRADES)
        for spelling in (grade, f"{grade} damage", f"{at}", f"grade {at}")
    }
    | {"none": GRADES[0], "negligible to slight": GRADES[1], "substantial to heavy": GRADES[3]}
    | {"destruction": GRADES[5], "": None}
)
CONDITION_SPELLINGS = {condition: condition for condition in CONDITIONS} | {"": CONDITIONS[0]}
SAME_DEGREES = 1e-7
"""Places this close, about a centimetre, differ only by rounding or reprojection."""
MARKS_OF_LATER_RELEASES = {"recorded_heading", "along_m", "view_start_m"}
"""A survey with none of these fields is of 0.3.0."""


def camera_of(photo: Feature) -> Camera:
    return Camera((photo["width"], photo["height"]), photo["field_of_view"])


def position_of(photo: Feature) -> tuple[float, float] | None:
    return tuple(shapely.get_coordinates(photo.geometry)[0].tolist()) if photo.geometry else None


def corners_of(window: Feature) -> Array:
    """(n, 2): four, unless it was reshaped with QGIS's own tools. Several parts count as their hull."""
    shape = window[GEOMETRY]
    if not isinstance(shape, shapely.Polygon):
        shape = shape.geoms[0] if shapely.get_num_geometries(shape) == 1 else shape.convex_hull
    return np.asarray(shapely.get_coordinates(shape.exterior)[:-1])


def quads_of(windows: list[Feature]) -> Array:
    """(n, 4, 2), with its box in place of a window that has other than four corners."""
    shapes = np.array([window[GEOMETRY] for window in windows], object)
    shapes = np.where(shapely.get_num_coordinates(shapes) == 5, shapes, shapely.envelope(shapes))
    return np.asarray(shapely.get_coordinates(shapes).reshape(-1, 5, 2)[:, :4])


def grouped(features: list[Feature], name: str) -> defaultdict[Any, list[Feature]]:
    groups = defaultdict(list)
    for feature in features:
        groups[feature[name]].append(feature)
    return groups


def _stored_layers(path: Path) -> dict[str, Layer]:
    names = {name.lower(): name for name in VectorFile(path).kinds}
    if lacking := [name for name in ("photos", "windows") if name not in names]:
        raise InputError(f"{path} is not a GeoPackage of windows: it has no layer {lacking[0]}.")
    layers = {
        name: read_layer(path, names[name], None if name == "windows" else DEGREES) for name in KINDS & names.keys()
    }
    for name, needed in ("photos", "photo_id"), ("photos", "path"), ("windows", "photo_id"):
        if needed not in layers[name].fields:
            raise InputError(f"The layer {name} of {path} lacks the field {needed}, without which it cannot be used.")
    return layers


def _clear_names(layer: Layer, name: str) -> None:
    """In a survey of 0.3.0, a field that has the name of a later one is a footprint's or the user's."""
    for ours in LATER_FIELDS[name]:
        if ours != "address" and (old := layer.field_named(ours)):
            free = old
            while layer.field_named(free):
                free = f"{'user' if name in ('photos', 'windows') else 'footprint'}_{free}"
            layer.rename_field(old, free)


class Survey:
    """All four layers in memory, with every field of the schema, and the map's shapes in degrees."""

    def __init__(self, path: Path | None, folder: Path, name: str = "") -> None:
        """With no `path` it is empty. The photos' paths start from `folder`. `name` is for messages."""
        self.folder, self.name = folder, name or (path.name if path else "")
        stored = _stored_layers(path) if path else {}
        is_first = not any(MARKS_OF_LATER_RELEASES.intersection(layer.fields) for layer in stored.values())
        self.layers = {
            name: stored.get(name) or Layer(name, None if name == "windows" else DEGREES, kind)
            for name, kind in KINDS.items()
        }
        for name, layer in self.layers.items():
            if is_first:
                _clear_names(layer, name)
            for field, kind in FIELDS[name].items():
                if layer.add_field(field, kind) != field:
                    for feature in layer.features:
                        feature[field] = feature[layer.add_field(field, kind)]
        self.photos, self.windows, self.facades, self.buildings = self.layers.values()
        self._check_ids()
        self._check_places()
        self._respell(self.windows, "condition", CONDITION_SPELLINGS)
        self._respell(self.buildings, "grade", GRADE_SPELLINGS)

    def _check_ids(self) -> None:
        """A building that was drawn or split with QGIS's own tools gets an id of its own."""
        self.photos.features = [photo for photo in self.photos.features if photo["photo_id"] is not None]
        counts = Counter(photo["photo_id"] for photo in self.photos.features)
        if doubled := [number for number in counts if counts[number] > 1]:
            raise InputError(
                f"{self.name} has several photos with the photo_id {doubled[0]}, so its windows cannot be told apart. "
                "Were two surveys appended? Add the second one's photos to the first with --update, or make the ids "
                "of one of them differ in every layer before you append it."
            )
        free, taken = self.next_id("building_id"), {None}
        for building in self.buildings.features:
            if building["building_id"] in taken:
                building.set(building_id=free)
                free += 1
            taken.add(building["building_id"])

    def _check_places(self) -> None:
        places = shapely.get_coordinates([photo[GEOMETRY] for photo in self.photos.features])
        if not (abs(places) <= (180, 90)).all():
            raise InputError(f"Some photos of {self.name} are not on Earth. Has their layer been given a wrong CRS?")
        sizes = {photo["photo_id"]: (photo["width"], photo["height"]) for photo in self.usable_photos()}
        for number, windows in self.windows_by_photo().items():
            if number in sizes:
                corners = shapely.get_coordinates([window[GEOMETRY] for window in windows])
                if not (abs(corners / sizes[number] - 0.5) < 1.5).all():
                    raise InputError(
                        f"Windows of photo {number} in {self.name} lie far outside it. They are in the photo's pixels, "
                        "so the layer windows must not be reprojected."
                    )

    def _respell(self, layer: Layer, field: str, spellings: dict[str, Any]) -> None:
        for typed, features in grouped(layer.features, field).items():
            if (key := " ".join(str("" if typed is None else typed).lower().split())) not in spellings:
                known = ", ".join(dict.fromkeys(filter(None, spellings.values())))
                raise InputError(f"{self.name} has the {field} {typed!r} (fid {features[0].fid}). Use one of: {known}.")
            if typed != spellings[key]:
                for feature in features:
                    feature.set({field: spellings[key]})

    def next_id(self, field: str) -> int:
        """Above every one that is mentioned, so that what a deleted feature left behind is not given to a new one."""
        features = (feature for layer in self.layers.values() for feature in layer.features)
        names = [field, "assigned_building"] if field == "building_id" else [field]
        return 1 + int(max((feature.get(name) or 0 for feature in features for name in names), default=0))

    def usable_photos(self) -> list[Feature]:
        return [
            each for each in self.photos.features if each["status"] in ("ok", None) and each["width"] and each["height"]
        ]

    def windows_by_photo(self) -> defaultdict[int, list[Feature]]:
        has_area = shapely.area([window[GEOMETRY] for window in self.windows.features]) > 0
        return grouped([self.windows.features[at] for at in np.flatnonzero(has_area)], "photo_id")

    def other_fields(self, layer: str) -> list[str]:
        """The footprints' and the user's."""
        return [name for name in self.layers[layer].fields if name.lower() not in FIELDS[layer]]

    def file(self, photo: Feature) -> Path:
        return self.folder / str(photo["path"] or "").replace("\\", "/")
