"""Window labels from any source, with their photos, as the façades that the network is trained on."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...engine.errors import InputError
from ...engine.formatting import counted, remarks
from ..datasets.facades import Facade
from .annotations import Annotation, window_classes
from .coco import from_coco
from .labelme import from_labelme, labelme_photos
from .masks import from_masks
from .pictures import facades_of
from .skipped import Skipped
from .viewer import from_viewer

MOST_PHOTOS = 2000
AS_COCO = "From CVAT or Label Studio, export as COCO with the images, unzip that, and name the folder."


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
            *remarks({"Of {} not reviewed or not fully labelled, only your own windows count.": len(self.partial)}),
            self.skipped.summary(),
        ]
        return " ".join(filter(None, parts))


def _from_json(paths: list[Path], photos: Path | None, skipped: Skipped) -> Iterator[Annotation]:
    """COCO files, and LabelMe's with one photo each."""
    labelme, names = {}, []
    try:
        for path in paths:
            if "shapes" in (content := json.loads(path.read_bytes())):
                labelme[path] = content
                names += [str(each["label"]) for each in content["shapes"]]
            elif len(paths) == 1 and not isinstance(content, dict):
                raise InputError(f"{path} is no COCO or LabelMe file. {AS_COCO}")
            elif "annotations" in content or len(paths) == 1:
                yield from from_coco(content, path, photos, skipped)
        classes, files = window_classes(names, path.parent, skipped), labelme_photos(labelme, photos)
        for path, content in labelme.items():
            yield from_labelme(content, files.get(path), classes)
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} cannot be read as COCO or LabelMe: {cause}.") from error


def _annotations(source: Path, photos: Path | None, skipped: Skipped) -> Iterable[Annotation]:
    if not source.exists():
        raise InputError(f"There is no file or folder {source}.")
    if source.is_dir():
        files = sorted(path for path in source.rglob("[!.]*") if path.suffix.lower() == ".json")
        return _from_json(files, photos, skipped) if files else from_masks(source, photos, skipped)
    if source.suffix.lower() == ".gpkg":
        return from_viewer(source, photos, skipped)
    if source.suffix.lower() in (".zip", ".xml"):
        raise InputError(f"{source} is no COCO or LabelMe file. {AS_COCO}")
    return _from_json([source], photos, skipped)


def read_window_labels(sources: Sequence[Path], photos: Path | None = None) -> WindowLabels:
    """A source is a GeoPackage from the viewer, a COCO or LabelMe file, or a folder of those or of masks."""
    labels = WindowLabels()
    annotations = [each for source in sources for each in _annotations(source, photos, labels.skipped)]
    if len(annotations) > MOST_PHOTOS:
        raise InputError(f"The labels are for {len(annotations):,} photos, and a run takes at most {MOST_PHOTOS:,}.")
    seen = set()
    for annotation in annotations:
        key = annotation.photo.resolve() if isinstance(annotation.photo, Path) else annotation.photo
        if key and key in seen:
            labels.skipped.add("repeated photos", None)
            continue
        seen.add(key)
        if unplaced := [shape for shape in annotation.windows if shape is None]:
            # Such a window is somewhere, so the rest of its photo cannot count as wall.
            labels.skipped.add("windows with no valid outline", *unplaced)
            annotation.windows, annotation.is_complete = list(filter(None, annotation.windows)), False
        facades = facades_of(annotation, labels.skipped)
        (labels.complete if annotation.is_complete else labels.partial).extend(facades)
        labels.accepted += annotation.accepted * bool(facades)
    return labels
