import json

import cv2
import numpy as np
import PIL.Image
import pytest
import shapely
from mansard.engine.facades.geometry.quads import is_convex, ordered
from mansard.engine.facades.predictor import load_window_predictor
from mansard.engine.io.photos.camera import Camera, View
from mansard.engine.io.photos.capture import Capture
from mansard.engine.io.photos.reading import Photo
from mansard.engine.synthetic.facades import paint_photo, random_walls
from mansard.training.transforms.corruptions import damage
from mansard.training.validation.window_metrics import window_counts
from support import run


def photo(storeys, columns, slant, size=(1000, 750)):
    rng = np.random.default_rng(1)
    walls = random_walls(rng, storeys, [columns], size, slant)
    return paint_photo(walls, size, rng), walls[0].quads().reshape(-1, 4, 2)


def f1(image, true):
    quads = load_window_predictor().detect(image).quads
    assert is_convex(quads).all() and np.array_equal(ordered(quads), quads)
    assert (quads >= 0).all() and (quads <= image.shape[1::-1]).all()
    hits, found, wanted = window_counts(shapely.polygons(true), np.zeros(image.shape[:2]), quads)[1]
    return 2 * hits / (found + wanted)


@pytest.mark.parametrize(("storeys", "columns", "size"), [(4, 6, (1000, 750)), (20, 18, (1600, 1600))])
def test_a_house_and_a_tower_block_give_each_window_once(storeys, columns, size):
    assert f1(*photo(storeys, columns, 20, size)) > 0.95


def test_a_house_across_the_ends_of_a_panorama_gives_each_window_once():
    (image, true), camera = photo(3, 6, 5), Camera((3000, 1500), 360)
    behind, grid = View((1000, 750), 600, 180, 15), np.mgrid[:1500, :3000][::-1].transpose(1, 2, 0) + 0.5
    places = np.nan_to_num(behind.pixels(camera.rays(grid)) - 0.5, nan=-9).clip(-9, 2000).astype(np.float32)
    sphere = Photo(cv2.remap(image, places, None, cv2.INTER_LINEAR), camera.size, Capture(field_of_view=360))
    quads = camera.to_view(behind, load_window_predictor().windows_of(sphere).quads)
    assert window_counts(shapely.polygons(true), np.zeros(image.shape[:2]), quads)[1].tolist() == [18, 18, 18]


def test_a_close_up_gives_its_one_window():
    image, quads = photo(2, 3, 15)
    middle, reach = quads[1].mean(0).astype(int), int(0.75 * np.ptp(quads[1], axis=0).max())
    close = image[middle[1] - reach : middle[1] + reach, middle[0] - reach : middle[0] + reach]
    assert f1(cv2.resize(close, None, fx=6, fy=6), (quads[1:2] - middle + reach) * 6) == 1


def test_windows_painted_as_damaged_are_still_found():
    image, quads = photo(4, 6, 20)
    damage(image, shapely.polygons(quads[::2]), np.random.default_rng(0))
    assert f1(image, quads) > 0.9


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (600, 800)])
def test_a_blank_photo_of_any_shape_has_none(shape):
    assert load_window_predictor().detect(np.full((*shape, 3), 128, np.uint8)).quads.shape == (0, 4, 2)


def test_evaluate_scores_masks_and_forgives_unlabelled_places(tmp_path, capsys):
    image, quads = photo(3, 4, 10)
    mask = cv2.fillPoly(np.zeros(image.shape[:2], np.uint8), list(quads.round().astype(np.int32)), 1)
    mask[:, : int(quads[:, :, 0].mean())] = 255
    PIL.Image.fromarray(image).save(tmp_path / "a.png")
    PIL.Image.fromarray(mask).save(tmp_path / "b.png")
    (tmp_path / "val.jsonl").write_text(json.dumps({"image": "a.png", "mask": "b.png", "width": 1000, "height": 750}))
    assert run("evaluate", "windows", tmp_path / "val.jsonl", "--save", tmp_path / "found.jsonl") == 0
    scores = json.loads(capsys.readouterr().out)
    assert scores["window_f1"] == 100 and scores["pixel_f1"] > 85
    assert len(json.loads((tmp_path / "found.jsonl").read_text())["quads"]) == 12
