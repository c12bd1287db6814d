"""Labels as CVAT, Label Studio and Mansard itself export them."""

import json

import numpy as np
import PIL.Image
import pytest
import shapely
from mansard import InputError
from mansard.engine.io.photos.camera import Camera
from mansard.training.labels.windows import read_window_labels
from street import packet, tags

A, B = [20, 30, 40, 60], [120, 30, 60, 50]
BOTH = [[20, 30, 60, 90], [120, 30, 180, 80]]


def picture(path, tone=128, size=(200, 150), **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.new("RGB", size, (tone,) * 3).save(path, **options)
    return path


def export(path, labels, names=("window",), info=None, **image):
    content = {
        "info": info,
        "images": [{"id": 1, "file_name": "a.jpg", "width": 200, "height": 150} | image],
        "categories": [{"id": number, "name": name} for number, name in enumerate(names)],
        "annotations": [{"image_id": 1, "category_id": 0} | label for label in labels],
    }
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(content))
    return path


@pytest.fixture
def read(tmp_path):
    picture(tmp_path / "a.jpg")
    return lambda *labels, **options: read_window_labels([export(tmp_path / "a.json", labels, **options)])


def boxes(facades):
    (facade,) = facades
    return sorted(shapely.bounds(facade.windows).round().tolist())


def runs(*painted):
    mask = np.zeros((150, 200), bool)
    for x, y, width, height in painted:
        mask[y : y + height, x : x + width] = True
    changes = np.flatnonzero(np.diff(mask.ravel("F"))) + 1
    return {"segmentation": {"size": [150, 200], "counts": np.diff([0, *changes, mask.size]).tolist()}, "iscrowd": 1}


@pytest.mark.parametrize(
    "name", ["window_damaged", "Window (boarded)", "BrokenWindow", "WINDOW-2", "shopwindow", "window, no glass"]
)
def test_a_kind_of_window_is_a_window(read, name):
    labels = [{"bbox": box, "category_id": kind} for box, kind in ((A, 0), (B, 1), (A, 1), ([0, 100, 90, 9], 2))]
    found = read(*labels, names=["window", name, "windowsill"])
    assert boxes(found.complete) == BOTH
    assert "1 of the class windowsill, 1 repeated windows" in found.summary()


def test_mansards_own_predictions_count_only_once_reviewed(read):
    found, drawn = ({"bbox": box, "attributes": {"source": source}} for box, source in ((A, "model"), (B, "drawn")))
    assert read(found, reviewed=0).summary() == "0 windows in 0 photos. Skipped: 1 photos that nobody has reviewed."
    assert boxes(read(found, drawn, reviewed=None).partial) == BOTH[1:]
    whole = read(found, drawn, reviewed=1)
    assert boxes(whole.complete) == BOTH and whole.accepted == 1


def test_cvat_subsets_keep_their_own_photos(tmp_path):
    for subset, tone in ("Train", 50), ("Validation", 200):
        picture(tmp_path / "images" / subset / "a.jpg", tone)
        export(tmp_path / "annotations" / f"instances_{subset}.json", [{"bbox": A}])
    for photos in None, tmp_path / "images":
        assert [each.image.mean() for each in read_window_labels([tmp_path], photos).complete] == [50, 200]


def test_cvat_masks_are_windows_but_a_true_crowd_is_unlabelled(read):
    cvat = {"attributes": {"occluded": False}}
    assert boxes(read(runs(A) | cvat, {"bbox": B}).complete) == boxes(read(runs(A, B)).complete) == BOTH
    assert boxes(read(runs([20, 30, 18, 60], [42, 30, 18, 60]) | cvat).complete) == BOTH[:1]
    crowd = read(runs(A), {"bbox": B}).complete
    assert boxes(crowd) == BOTH[1:] and crowd[0].unknown.sum() == 40 * 60
    with pytest.raises(InputError, match="cannot be read"):
        read({"segmentation": {"size": [150, 200], "counts": [10, 10**6]}})


def test_a_box_turns_clockwise_about_its_middle(read):
    (window,) = read({"bbox": [60, 70, 80, 10], "segmentation": [], "attributes": {"rotation": 30}}).complete[0].windows
    assert window.area == pytest.approx(800) and window.contains(shapely.Point(100 + 30, 75 + 17))


def test_label_studio_sizes_that_are_null_or_on_their_side(read, tmp_path):
    assert boxes(read({"bbox": A}, {"bbox": B}, width=None, height=None).complete) == BOTH
    picture(tmp_path / "images" / "b.jpg", size=(150, 200), exif=tags(orientation=6))
    stored = {"file_name": "..\\media\\upload\\4\\b.jpg", "width": 150, "height": 200}
    assert boxes(read({"bbox": A}, {"bbox": B}, **stored).complete) == BOTH
    stretched = {"segmentation": [[15, 40, 45, 40, 45, 120, 15, 120]]}
    assert boxes(read(stretched, {"bbox": B}, info={"contributor": "Label Studio"}, **stored).complete) == BOTH
    assert read({"bbox": [10, 160, 30, 30]}, **stored).skipped.causes == ["photos of another shape than their labels"]


@pytest.mark.parametrize("name", ["job.zip", "annotations.xml", "project-1.json"])
def test_a_tools_own_format_is_refused_with_the_way_out(tmp_path, name):
    (tmp_path / name).write_text('[{"annotations": []}]')
    with pytest.raises(InputError, match="export as COCO"):
        read_window_labels([tmp_path / name])


def test_numbers_as_text_and_numbers_that_are_none(read):
    text = {"image_id": "1", "category_id": "0", "iscrowd": "0"}
    outline = {"segmentation": [["120", "30", "180", "30", "180", "80.0", "120", "80"]]}
    assert boxes(read(text | {"bbox": list(map(str, A))}, text | outline, width="200", height="150.0").complete) == BOTH
    for bad in np.inf, np.nan, None, 1e300:
        for label in {"bbox": [bad, 1, 9, 9]}, {"segmentation": [[0, 0, 9, 0, bad, 9]]}:
            labels = read({"bbox": A}, label)
            assert boxes(labels.partial) == BOTH[:1] and labels.skipped.causes == ["windows with no valid outline"]


def test_masks_go_to_the_photo_in_their_own_folder_and_share_one_meaning_of_255(tmp_path):
    for folder, tone, value in ("a", 50, 1), ("b", 200, 255), ("c", None, 1):
        mask = np.zeros((150, 200), np.uint8)
        mask[30:90, 20:60] = value
        (tmp_path / "masks" / folder).mkdir(parents=True)
        PIL.Image.fromarray(mask).save(tmp_path / "masks" / folder / "1.png")
        if tone:
            picture(tmp_path / "photos" / folder / "1.jpg", tone)
    labels = read_window_labels([tmp_path / "masks"], tmp_path / "photos")
    a, b = labels.complete
    assert a.image.mean() == 50 and boxes([a]) == BOTH[:1] and len(labels.skipped.causes) == 1
    assert b.image.mean() == 200 and not len(b.windows) and b.unknown.sum() == 40 * 60


def test_a_panorama_is_learnt_through_its_views(read, tmp_path):
    picture(tmp_path / "a.jpg", size=(1200, 600), xmp=packet('GPano:ProjectionType="equirectangular"'))
    camera, quad = Camera((1200, 600), 360), np.array([[(170, 200), (170, 260), (210, 260), (210, 200)]], float)
    outline = camera.from_view(camera.views[0], quad)
    assert outline[..., 0].max() > 1200
    facades = read({"segmentation": [outline.ravel().tolist()]}, width=1200, height=600).complete
    assert [len(each.windows) for each in facades] == [1, 0, 0, 0] and boxes(facades[:1]) == [[170, 200, 210, 260]]
