import json

import geopandas
import numpy as np
import PIL.Image
import pytest
import shapely
import torch
from affine import Affine
from mansard.engine.frames import move_shapes
from mansard.engine.io.raster.mosaic import open_mosaic
from mansard.engine.modeling.cards import read_card
from mansard.engine.modeling.model_files import load_network, save_model
from mansard.engine.roofs.detail import Detail
from mansard.engine.runtime.devices import choose_device
from mansard.engine.synthetic.scene import CRS
from mansard.training.labels.roofs import Label, RoofLabels
from mansard.training.plans.roofs import roof_plan
from mansard.training.trainer import Schedule, State
from mansard.training.validation import validator
from mansard.training.validation.spatial_split import spatial_split
from mansard.training.validation.types import Result, ValidationSet
from street import facade
from support import run


def test_held_out_places_hold_their_own_points_and_no_others():
    points = np.random.default_rng(0).uniform(0, 1000, (640, 2))
    places = spatial_split(points, 150, 20)
    assert sum(len(members) for members, _ in places) == 120
    assert all(set(np.flatnonzero(shapely.contains_xy(box, points))) == set(members) for members, box in places)


@pytest.mark.parametrize("is_complete", [False, True])
def test_only_the_complete_area_and_rejections_label_open_ground(scene, is_complete):
    with open_mosaic([scene.raster]) as mosaic:
        *outlines, rejected, unreviewed = move_shapes(mosaic.ground_from_map, np.array(scene.outlines))
        complete = mosaic.extent if is_complete else shapely.Polygon()
        labels = RoofLabels("", list(map(Label, outlines)), [rejected], [unreviewed], complete)
        plan = roof_plan(mosaic, labels, Detail.MAIN, None, choose_device("cpu"))
    held_out = [roof.outline for roof in plan.validation.evaluate.roofs]
    every = plan.task.tasks[0].tiles.values()

    def weights(shape):
        """As labels and as unlabelled imagery, in any tile."""
        places = [
            (each, np.array(~each.ground_from_pixels @ shape.point_on_surface().coords[0], int)) for each in every
        ]
        return np.max(
            [each.weights[y, x, :2] for each, (x, y) in places if 0 <= min(x, y) <= max(x, y) < 480], 0
        ).tolist()

    assert len(held_out) == 4
    assert weights(rejected) == [255, 0] and weights(unreviewed) == [0, 255]
    assert weights(shapely.Point(190, 94)) == ([255, 0] if is_complete else [0, 255])
    assert all(weights(outline) == ([0, 0] if outline in held_out else [255, 0]) for outline in outlines)
    assert len(plan.task.tasks[1].examples) == 12


def test_the_best_state_is_kept_also_across_a_restart(tmp_path):
    network, schedule = torch.nn.Linear(1, 1), Schedule(1, 5, 0, 1, True)
    validation = ValidationSet("", lambda networks: Result(networks["only"].bias.item(), lambda bias: {"f1": bias}, []))
    for marks in [50, 60, 70, 55], [50, 62, 61]:
        network.bias.data.fill_(50)
        judge = validator.Validator(validation, {"only": network}, network, schedule, tmp_path / "best.safetensors")
        for step, mark in enumerate(marks, 1):
            network.bias.data.fill_(mark)
            judge.follow(State(step))
    result, step = judge.finish(State(5))
    assert (judge.before.score, result.score, step, network.bias.item()) == (50, 70, 3, 70)


def test_footprints_train_a_segmenter_that_saw_nothing(scene, tmp_path, capsys):
    segmenter = load_network("finder")
    segmenter.head.bias.data[:4] -= 12
    save_model(tmp_path / "blind", {"finder": segmenter}, {"name": "Blind"})
    tiny = move_shapes(Affine.translation(*scene.bounds[:2]), shapely.box(1, 1, 2, 2))
    geopandas.GeoSeries([*scene.outlines, tiny], crs=CRS).to_file(labels := tmp_path / "labels.gpkg")
    saved, area = labels.read_bytes(), ",".join(map(str, scene.bounds))
    options = "--area", area, "--model", tmp_path / "blind", "--steps", 20, "-o", tmp_path / "new"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(validator, "MOST_VALIDATIONS", 2)
        assert run("train", "roofs", "--raster", scene.raster, "--labels", labels, *options) == 0
    card, said = read_card(tmp_path / "new"), capsys.readouterr().err
    assert (
        "1 under 2 m²" in said and "is better than its base" in said and set(card["networks"]) == {"finder", "reader"}
    )
    assert card["verdict"]["before"]["f1"] < 50 and card["verdict"]["after"]["f1"] > 80
    assert PIL.Image.open(tmp_path / "new" / "comparison.jpg").width > 1200 and labels.read_bytes() == saved
    assert geopandas.read_file(tmp_path / "new" / "skipped.gpkg").contains(tiny).all()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("option", ["--crs", "--pixel-size"])
def test_labels_are_placed_on_imagery_that_has_no_crs(scene, tmp_path, capsys, option):
    outlines, labels = np.array(scene.outlines[:7]), tmp_path / "labels.shp"
    if option == "--crs":
        raster, value = scene.save(tmp_path / "bare.tif", crs=None), CRS
        geopandas.GeoSeries(outlines, crs=CRS).to_crs(4326).to_file(labels)
    else:
        raster, value = scene.save(tmp_path / "bare.tif", crs=None, transform=None), 0.2
        geopandas.GeoSeries(move_shapes(Affine.scale(1, -1) @ ~scene.transform, outlines)).to_file(labels)
    run("train", "roofs", "--raster", raster, "--labels", labels, option, value, "-o", tmp_path / "new")
    assert "7 roofs from footprints. No area" in capsys.readouterr().err


def test_windows_are_tuned_on_an_index_with_photos_held_out(tmp_path):
    rows = []
    for seed in range(4):
        photo, quads = facade(seed, size=(400, 300))
        photo.save(tmp_path / f"{seed}.png")
        PIL.Image.new("L", photo.size).save(tmp_path / "mask.png")
        rows.append(
            {"image": f"{seed}.png", "mask": "mask.png", "width": 400, "height": 300, "polygons": quads.tolist()}
        )
    (tmp_path / "index.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert run("train", "windows", "--dataset", tmp_path / "index.jsonl", "-o", tmp_path / "new", "--steps", 1) == 0
    assert "On 1 photo, held out" in (text := read_card(tmp_path / "new")["verdict"]["text"]) and "more photos" in text


def test_too_few_labels_and_options_that_do_not_fit_are_refused(scene, tmp_path, capsys):
    geopandas.GeoSeries(scene.outlines[:7], crs=CRS).to_file(labels := tmp_path / "few.gpkg")
    refusals = {
        ("roofs", "--raster", scene.raster, "--labels", labels): "at least 10 labelled roofs, and has 7. Label 3 more",
        ("roofs", "--raster", scene.raster, "--labels", labels, "--stretch", "200,10"): "stretch",
        ("roofs", "--labels", labels): "with --raster",
        ("roofs",): "either --labels or --dataset",
        ("windows", "--labels", labels): "not a result of mansard windows",
        ("windows", "--labels", labels, "--area", labels): "--area does not go with",
        ("roofs", "--dataset", labels, "--pixel-size", 0): "--pixel-size does not go with",
    }
    for arguments, cause in refusals.items():
        assert run("train", *arguments, "-o", tmp_path / "new") == 2
        assert cause in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [labels]
