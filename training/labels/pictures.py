"""Joins a photo's labels to its pixels, as the pictures that the window network is trained on."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import shapely
from affine import Affine
from rasterio.features import rasterize

from ...engine.arrays import Array, Image
from ...engine.frames import move_shapes, polygons_in
from ...engine.io.photos.camera import Camera
from ...engine.io.photos.reading import Photo, PhotoError, read_photo
from ..datasets.facades import SMALLEST_PX2, Facade
from .annotations import Annotation
from .repair import repeated
from .skipped import Skipped

LONGEST_PX = 900
RIM_PX = 6
"""A window also says that it ends where it does."""


def _read(photo: Path | bytes) -> Photo:
    if isinstance(photo, Path):
        return read_photo(photo, LONGEST_PX)
    with TemporaryDirectory() as folder:
        Path(folder, "photo").write_bytes(photo)
        return _read(Path(folder, "photo"))


def _clipped(shapes: Array, image: Image) -> list[shapely.Polygon]:
    """The windows that show in a picture. The parts of one that something hides in the middle are still one."""
    windows = []
    for window in shapely.intersection(shapes, shapely.box(0, 0, *image.shape[1::-1])):
        if shapely.area(parts := polygons_in(window)).sum() >= SMALLEST_PX2:
            windows.append(parts[0].simplify(0.4) if len(parts) == 1 else window.convex_hull)
    return windows


def _mask(shapes: Array, image: Image) -> Array | None:
    return rasterize(parts, image.shape[:2]) > 0 if len(parts := polygons_in(shapes)) else None


def _views(image: Image, shapes: Array, unknown: Array | None) -> Iterator[Facade]:
    """Every other view of a panorama. Those do not overlap, so one can be held out from the rest."""
    camera = Camera((image.shape[1], image.shape[0]), 360)
    for view in camera.views[::2]:
        ahead = [shape for shape in shapes if np.isfinite(camera.to_view(view, shapely.get_coordinates(shape))).all()]
        seen = shapely.make_valid(shapely.transform(np.array(ahead, object), partial(camera.to_view, view)))
        picture = camera.picture(image, view)
        mask = None if unknown is None else camera.picture(unknown.astype(np.uint8), view) > 0
        yield Facade(picture, np.array(_clipped(seen, picture), object), mask)


def _windows_only(facade: Facade) -> Facade:
    rest = shapely.box(0, 0, *facade.image.shape[1::-1]).difference(shapely.union_all(facade.windows).buffer(RIM_PX))
    return Facade(facade.image, facade.windows, _mask(rest, facade.image))


def facades_of(annotation: Annotation, skipped: Skipped) -> list[Facade]:
    try:
        photo = _read(annotation.photo) if annotation.photo else None
    except PhotoError:
        photo = None
    if photo is None:
        skipped.add("missing or unreadable photos", None)
        return []
    scale = np.divide(photo.image.shape[1::-1], annotation.size or photo.size)
    if abs(scale[0] / scale[1] - 1) > 0.03:
        skipped.add("photos of another shape than their labels", None)
        return []
    drawn, unknown = (
        shapely.make_valid(move_shapes(Affine.scale(*scale), np.array(shapes, object)), method="structure")
        for shapes in (annotation.windows, annotation.unknown)
    )
    drawn = np.delete(drawn, twice := repeated(drawn))
    skipped.add("repeated windows", *[None] * len(twice))
    if photo.camera.is_panorama:
        facades = list(_views(photo.image, drawn, _mask(unknown, photo.image)))
    else:
        facades = [
            Facade(photo.image, np.array(windows := _clipped(drawn, photo.image), object), _mask(unknown, photo.image))
        ]
        skipped.add("windows too small or outside their photo", *[None] * (len(drawn) - len(windows)))
    return facades if annotation.is_complete else [_windows_only(each) for each in facades if len(each.windows)]
