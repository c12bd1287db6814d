import json
import subprocess
import sys

import numpy as np
import pyproj
import pytest
import shapely
from affine import Affine
from mansard.engine.frames import move_shapes
from mansard.engine.io.vector.table import Table
from mansard.engine.roofs.measurement.layers import measure_layers
from mansard.engine.roofs.measurement.planes import face_planes
from mansard.engine.roofs.storage.schema import ROOF_LAYERS
from mansard.training.validation.evaluation import evaluate
from pytest import approx
from roof_plans import CRS, MAP_FROM_GROUND, at, house, lengths_by_role, measured, roof, street, value_at

HIP = 4 * 2**0.5


@pytest.mark.parametrize(
    ("kind", "shape", "lengths"),
    [
        ("gabled", "gabled", {"eave": 32, "rake": 16, "ridge": 16}),
        ("hipped", "hipped", {"eave": 48, "hip": 4 * HIP, "ridge": 8}),
        ("l_shaped", "complex", {"eave": 60.8, "hip": 4 * HIP, "valley": 0.8 * HIP, "ridge": 17.6}),
    ],
)
def test_a_plan_alone_gives_roles_and_shape_but_no_pitch(kind, shape, lengths):
    layers = measured([roof(house(kind).faces)])
    assert lengths_by_role(layers) == approx(lengths, abs=0.05)
    assert layers["buildings"].row(0)["shape"] == shape
    for layer, name in ("faces", "pitch"), ("edges", "sloped_length_m"), ("buildings", "sloped_area_m2"):
        assert np.isnan(layers[layer].columns[name]).all()


def test_turned_roofs_fall_at_right_angles_to_their_eaves():
    houses = [each for each in street(30) if each.kind != "flat"]
    faces = measured([roof(each.faces) for each in houses])["faces"].columns
    true = np.degrees(np.arctan2(*np.concatenate([each.slopes for each in houses]).T))
    assert abs((faces["aspect"] - true + 180) % 360 - 180).max() < 0.2
    assert len(set(faces["face_id"])) == len(true)


@pytest.mark.parametrize(
    ("slopes", "aspect", "source", "shape"),
    [
        (np.nan, None, None, None),
        ([0.1, 0, 0.1], None, None, None),
        ([0, 0, 0.9], None, "imagery", "flat"),
        ([0.2, 0.8, 0.1], 180, "imagery", "shed"),
    ],
)
def test_a_lone_face_has_only_the_aspect_that_the_network_saw(slopes, aspect, source, shape):
    layers = measured([roof(house("flat").faces, slopes)])
    face = layers["faces"].row(0)
    assert (face["aspect"], face["aspect_source"], layers["buildings"].row(0)["shape"]) == (aspect, source, shape)
    assert (set(layers["edges"].columns["role"]) == {None}) == (shape is None)


def test_flat_faces_meet_in_a_step():
    assert lengths_by_role(measured([roof(house("gabled").faces, [0, 0, 1])])) == approx({"eave": 48, "step": 16}, 1e-2)


@pytest.mark.parametrize(("code", "longitude"), [(32631, 5.9), (3857, 20), (4326, 20), (2263, -74)])
def test_aspect_is_from_true_north_and_lengths_are_true_metres(code, longitude):
    local = pyproj.Transformer.from_crs(f"+proj=aeqd +lat_0=41 +lon_0={longitude} +datum=WGS84", code, always_xy=True)
    layers = {
        name: Table(
            shapely.transform(
                move_shapes(Affine.scale(1, -1) @ ~MAP_FROM_GROUND, table.geometry), local.transform, interleaved=False
            ),
            {"building_id": table.columns["building_id"]},
        )
        for name, table in measured([roof(house("gabled").faces)]).items()
        if name != "coverage"
    }
    layers = measure_layers(layers, pyproj.CRS(code))
    assert layers["faces"].columns["aspect"].tolist() == [0, 180]
    assert lengths_by_role(layers) == approx({"eave": 32, "rake": 16, "ridge": 16}, abs=0.01)


def test_a_pitch_gives_sloped_areas_true_lengths_and_planes():
    layers = measure_layers(measured([roof(house("hipped").faces)]), CRS, 45)
    assert value_at(layers, "buildings", "sloped_area_m2", at(0, 0)) == approx(128 * 2**0.5, 1e-3)
    assert lengths_by_role(layers, "sloped_length_m") == approx({"eave": 48, "hip": 16 * 3**0.5, "ridge": 8}, 2e-3)
    assert not face_planes(layers, CRS).known.any()
    places = shapely.get_coordinates([at(8, 0), at(8, 4), at(4, 4), at(15, 4)])
    assert face_planes(layers, CRS, 3).heights(np.arange(4), places) == approx([3, 7, 7, 4], abs=0.01)


def test_features_without_a_shape_or_a_building_stay_null():
    layers = measured([roof(house("gabled").faces)])
    for name in "faces", "edges":
        table = layers[name]
        ids = np.append(table.columns["building_id"], [np.nan, 7])
        layers[name] = Table(np.append(table.geometry, [None, shapely.Polygon()]), {"building_id": ids})
    layers = measure_layers(layers, CRS)
    assert layers["faces"].columns["aspect"] == approx([0, 180, np.nan, np.nan], nan_ok=True)
    assert layers["edges"].columns["role"][-2:].tolist() == [None, None]


@pytest.mark.parametrize("roofs", [[], [roof(house("hipped").faces)]])
def test_the_columns_have_the_schemas_types_even_when_empty(roofs):
    types = {
        layer: {name: own.dtype for name, own in table.columns.items()} for layer, table in measured(roofs).items()
    }
    assert types == {layer: fields for layer, (_, fields) in ROOF_LAYERS.items()}


def test_real_roofs_get_their_aspects_and_roles(data, tmp_path):
    folder = data / "roofs/sga21"
    (tmp_path / "val").symlink_to((folder / "val").resolve())
    (truth := tmp_path / "slopes.jsonl").write_text("\n".join((folder / "val.slopes.jsonl").read_text().split()[:30]))
    names = {json.loads(row)["image"] for row in truth.read_text().split()}
    rows = [row for row in (folder / "val.jsonl").read_text().splitlines() if json.loads(row)["image"] in names]
    (index := tmp_path / "val.jsonl").write_text("\n".join(rows))
    evaluate("roofs", index, save=tmp_path / "found")
    referee = [sys.executable, data / "../tools/score.py", "slopes", truth, tmp_path / "found"]
    scores = json.loads(subprocess.check_output(referee))
    assert scores["aspect"] > 92 and scores["role_f1"] > 85
