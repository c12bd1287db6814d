"""Window labels from any source, with their photos, as the façades that the network is taught."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import shapely
from affine import Affine
from rasterio.features import rasterize

from ...engine.arrays import Array
from ...engine.errors import InputError
from ...engine.formatting import counted, remarks
from ...engine.frames import move_shapes, polygons_in
from ...engine.io.photos.reading import PhotoError, read_photo
from ..datasets.facades import SMALLEST_PX2, Facade
from .annotations import Annotation, is_window
from .coco import from_coco
from .labelme import from_labelme
from .masks import from_masks
from .skipped import Skipped
from .viewer import from_viewer

LONGEST_PX, MOST_PHOTOS = 900, 2000
RIM_PX = 6
"""A window also says that it ends where it does."""


@dataclass
class WindowLabels:
    complete: list[Facade] = field(default_factory=list)
    partial: list[Facade] = field(default_factory=list)
    """Photos of which only some windows are known."""
    accepted: int = 0
    """How many of the windows are as a model drew them."""
    skipped: Skipped = field(default_factory=Skipped)

    def summary(self) -> str:
        facades = self.complete + self.partial
        parts = [
            f"{counted(sum(len(each.windows) for each in facades), 'window')} in {counted(len(facades), 'photo')}.",
            *remarks({"Of {} not marked as reviewed, only your own windows count.": len(self.partial)}),
            self.skipped.summary(),
        ]
        return " ".join(filter(None, parts))


def _from_json(paths: list[Path], photos: Path | None, skipped: Skipped) -> Iterator[Annotation]:
    """COCO files, and LabelMe's with one photo each."""
    contents, names = {}, set()
    try:
        for path in paths:
            contents[path] = json.loads(path.read_bytes())
            if "shapes" in contents[path]:
                names |= {each["label"] for each in contents[path]["shapes"]}
        if names and not any(is_window(name, names) for name in names):
            raise InputError(f"No shape in {path.parent} is labelled window. There are: {', '.join(sorted(names))}.")
        for path, content in contents.items():
            if "shapes" in content:
                yield from_labelme(content, path, photos, names, skipped)
            elif "annotations" in content or len(paths) == 1:
                yield from from_coco(content, path, photos, skipped)
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} cannot be read as COCO or LabelMe: {cause}.") from error


def _annotations(source: Path, photos: Path | None, skipped: Skipped) -> Iterator[Annotation]:
    if not source.exists():
        raise InputError(f"There is no file or folder {source}.")
    if source.is_dir():
        files = sorted(path for path in source.rglob("[!.]*") if path.suffix.lower() == ".json")
        return _from_json(files, photos, skipped) if files else from_masks(source, photos, skipped)
    return from_viewer(source, photos) if source.suffix.lower() == ".gpkg" else _from_json([source], photos, skipped)


def _image(photo: Path | bytes) -> Array:
    if isinstance(photo, Path):
        return read_photo(photo, LONGEST_PX).image
    with TemporaryDirectory() as folder:
        Path(folder, "photo").write_bytes(photo)
        return _image(Path(folder, "photo"))


def _facade(annotation: Annotation, skipped: Skipped) -> Facade | None:
    try:
        image = _image(annotation.photo)
    except PhotoError:
        skipped.add("missing or unreadable photos", None)
        return None
    scale = np.divide(image.shape[1::-1], np.maximum(annotation.size, 1))
    if abs(scale[0] / scale[1] - 1) > 0.03:
        skipped.add("photos of another shape than their labels", None)
        return None
    frame, windows = shapely.box(0, 0, *image.shape[1::-1]), []
    drawn, unknown = (
        shapely.make_valid(move_shapes(Affine.scale(*scale), np.array(shapes, object)), method="structure")
        for shapes in (annotation.windows, annotation.unknown)
    )
    for window in shapely.intersection(drawn, frame):
        # The parts of a window that something hides in the middle are still one window.
        parts = polygons_in(window)
        if shapely.area(parts).sum() >= SMALLEST_PX2:
            windows.append(parts[0].simplify(0.4) if len(parts) == 1 else window.convex_hull)
        else:
            skipped.add("windows too small or outside their photo", None)
    if not annotation.is_complete:
        unknown = [frame.difference(shapely.union_all(windows).buffer(RIM_PX))]
    mask = rasterize(parts, image.shape[:2]) > 0 if len(parts := polygons_in(unknown)) else None
    return Facade(image, np.array(windows, object), mask)


def read_window_labels(sources: Sequence[Path], photos: Path | None = None) -> WindowLabels:
    """A source is a GeoPackage from the viewer, a COCO or LabelMe file, or a folder of those or of masks."""
    labels = WindowLabels()
    annotations = [each for source in sources for each in _annotations(source, photos, labels.skipped)]
    if len(annotations) > MOST_PHOTOS:
        raise InputError(f"The labels are for {len(annotations):,} photos, and a run takes at most {MOST_PHOTOS:,}.")
    seen = set()
    for annotation in annotations:
        if (key := annotation.photo.resolve() if isinstance(annotation.photo, Path) else annotation.photo) in seen:
            labels.skipped.add("repeated photos", None)
        elif facade := _facade(annotation, labels.skipped):
            (labels.complete if annotation.is_complete else labels.partial).append(facade)
            labels.accepted += annotation.accepted
        seen.add(key)
    return labels
