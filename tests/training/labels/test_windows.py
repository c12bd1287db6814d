import base64
import json

import geopandas
import numpy as np
import PIL.Image
import pytest
import shapely
from mansard import InputError
from mansard.training.labels.windows import read_window_labels

BOXES = [[100, 200, 300, 500], [1000, 200, 1400, 600]]
"""In a photo of 1800 x 1200, which training halves."""


@pytest.fixture
def photo(tmp_path):
    """Stored on its side, as a phone does."""
    exif = PIL.Image.Exif()
    exif[274] = 6
    (tmp_path / "photos").mkdir()
    PIL.Image.new("RGB", (1200, 1800), "grey").save(tmp_path / "photos" / "façade.JPG", exif=exif)
    return tmp_path / "photos" / "façade.JPG"


def boxes(facade):
    return sorted((2 * shapely.bounds(facade.windows)).round().tolist())


def write(path, content):
    path.write_text(json.dumps(content), encoding="utf-8-sig")
    return path


def coco(path, *annotations, size=(1800, 1200), name="Window"):
    image = {"id": 7, "file_name": "C:\\survey\\façade.JPG", "width": size[0], "height": size[1]}
    return write(
        path,
        {
            "images": [image, image | {"id": 8, "file_name": "bare.jpg"}],
            "categories": [{"id": 1, "name": name}, {"id": 2, "name": "window sill"}],
            "annotations": [{"image_id": 7, "category_id": 1} | each for each in annotations],
        },
    )


def test_coco_polygons_and_boxes(photo, tmp_path):
    outline = {"segmentation": [[100, 200, 300, 200, 300, 500, 100, 500]]}
    others = {"bbox": [0, 0, 50, 50], "category_id": 2}, {"bbox": [0, 900, 1800, 300], "iscrowd": 1}
    labels = read_window_labels(
        [coco(tmp_path / "a.json", outline, {"bbox": [1000, 200, 400, 400]}, *others)], photo.parent
    )
    (facade,) = labels.complete
    assert (
        boxes(facade) == BOXES
        and facade.unknown.mean() == 0.25
        and labels.skipped.causes == ["of the class window sill", "photos with no label"]
    )


@pytest.mark.parametrize("counts", [[41, 3, 17, 3, 17, 2, 517], "Y13a000Od?"])
def test_coco_run_lengths(photo, tmp_path, counts):
    path = coco(tmp_path / "a.json", {"segmentation": {"size": [20, 30], "counts": counts}}, size=(30, 20))
    (window,) = read_window_labels([path], photo.parent).complete[0].windows
    assert window.bounds == (60, 30, 150, 120) and window.area == 8 * 30**2


def test_labelme_with_its_photo_beside_it_or_inside(photo):
    shapes = [
        {"label": "window", "shape_type": "rectangle", "points": [[300, 500], [100, 200]]},
        {"label": "window", "points": [[1000, 200], [1400, 200], [1400, 600], [1000, 600]]},
        {"label": "door", "points": [[0, 0], [90, 0], [90, 90]]},
    ]
    content = {"shapes": shapes, "imagePath": photo.name, "imageWidth": 1800, "imageHeight": 1200}
    inside = {"imagePath": "gone.jpg", "imageData": base64.b64encode(photo.read_bytes()).decode()}
    for name, change in {"a": {}, "b": inside, "c": {"imagePath": "gone.jpg"}}.items():
        write(photo.with_name(f"{name}.json"), content | change)
    labels = read_window_labels([photo.parent])
    assert list(map(boxes, labels.complete)) == [BOXES] * 2 and labels.skipped.causes == [
        *["of the class door"] * 3,
        "missing or unreadable photos",
    ]


@pytest.mark.parametrize(("tone", "mode"), [(1, "L"), (255, "L"), (255, "RGB"), (255, "1")])
def test_masks(photo, tmp_path, tone, mode):
    mask = np.zeros((1200, 1800), np.uint8)
    mask[900:] = 255 * (tone == 1)
    for left, top, right, bottom in BOXES:
        mask[top:bottom, left:right] = tone
    (tmp_path / "masks").mkdir()
    PIL.Image.fromarray(mask).convert(mode).save(tmp_path / "masks" / "façade_mask.png")
    (facade,) = read_window_labels([tmp_path / "masks"], photo.parent).complete
    assert boxes(facade) == BOXES and (facade.unknown is not None) == (tone == 1)


@pytest.mark.parametrize("reviewed", [0, 1])
def test_of_a_photo_that_is_not_reviewed_only_the_users_windows_count(photo, tmp_path, reviewed):
    path = tmp_path / "w.gpkg"
    row = {"photo_id": 1, "path": f"photos/{photo.name}", "width": 1800, "height": 1200, "reviewed": reviewed}
    geopandas.GeoDataFrame([row], geometry=[shapely.Point(0, 0)], crs=4326).to_file(path, layer="photos")
    columns, windows = {"photo_id": 1, "source": ["drawn", "model"]}, [shapely.box(*box) for box in BOXES]
    geopandas.GeoDataFrame(columns, geometry=windows, crs=3857).to_file(path, layer="windows")
    labels = read_window_labels([path])
    (facade,) = labels.complete if reviewed else labels.partial
    assert boxes(facade) == BOXES[: 1 + reviewed] and labels.accepted == reviewed
    assert facade.unknown is None if reviewed else facade.unknown[200, 600] and not facade.unknown[150, 100]


def test_what_is_no_window_label_is_refused(photo, tmp_path):
    coco(tmp_path / "doors.json", {}, {"category_id": 2}, name="door")
    write(tmp_path / "other.json", {"images": []})
    causes = {"doors.json": "no category named window", "other.json": "lacks 'categories'", "photos": "their photos"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            read_window_labels([tmp_path / name])
