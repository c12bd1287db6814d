import sqlite3
from contextlib import closing
from shutil import copyfile

import numpy as np
import pytest
from mansard import InputError, vectorize_roofs
from mansard.engine.roofs.editing.measuring import measure_roofs
from mansard.engine.synthetic.heights import render_surface
from support import assert_clean, layer, run


@pytest.fixture(scope="module")
def dsm(scene):
    render_surface(scene.folder / "dsm.tif", scene.houses, [30] * len(scene.houses))
    return scene.folder / "dsm.tif"


@pytest.fixture
def roofs(scene, tmp_path):
    return copyfile(scene.roofs, tmp_path / "roofs.gpkg")


def test_a_run_with_elevation(scene, dsm, tmp_path):
    result = vectorize_roofs(scene.raster, path := tmp_path / "roofs.gpkg", elevation=dsm)
    assert_clean(path)
    faces = layer(path, "faces")
    assert f"Pitch measured for {faces.pitch.count()} of {len(faces)} faces." in result.outcome()
    assert (abs(faces.pitch - 30 * faces.aspect.notna()) < 1).mean() > 0.9
    assert layer(path, "buildings").eave_height_m.between(2.5, 6.5).all()


def test_heights_leave_shapes_and_typed_pitches_alone(roofs, dsm, tmp_path):
    before = layer(roofs, "faces")
    typed = int(before.face_id[before.aspect.notna()].iloc[0])
    assert run("measure", roofs, "--pitch", "12/12", "--face", typed) == 0
    copy = tmp_path / "copy.gpkg"
    assert run("measure", roofs, "--elevation", dsm, "-o", copy) == 0
    assert layer(roofs, "faces").pitch.count() == 1
    faces = layer(copy, "faces")
    assert faces.geometry.equals(before.geometry) and (faces.pitch_source == "elevation").mean() > 0.9
    assert faces[faces.pitch_source == "user"][["face_id", "pitch"]].to_numpy().tolist() == [[typed, 45]]


def test_a_pitch_for_all_replaces_others_only_if_asked(roofs):
    measure_roofs(roofs, pitch=20)
    measure_roofs(roofs, pitch=50, buildings=[int(layer(roofs, "faces").dropna(subset="aspect").building_id.min())])
    assert measure_roofs(roofs, pitch=30).endswith("typed, 0 unknown.")
    assert set(layer(roofs, "faces").pitch) - {0} == {20, 50}
    measure_roofs(roofs, pitch=30, replace=True)
    assert set(layer(roofs, "faces").pitch) - {0} == {30}


@pytest.mark.parametrize(
    "options", [{"pitch": "steep"}, {"pitch": 30, "faces": [5]}, {"buildings": [1]}, {"elevation": "none.tif"}]
)
def test_a_refusal_changes_nothing(roofs, options):
    before = roofs.read_bytes()
    with pytest.raises(InputError):
        measure_roofs(roofs, **options)
    assert roofs.read_bytes() == before and not list(roofs.parent.glob(".mansard*"))


def test_a_file_of_the_first_release_gains_the_fields_and_keeps_its_own(data, tmp_path):
    path = copyfile(data / "stored/0.3.0/roofs.gpkg", tmp_path / "roofs.gpkg")
    with closing(sqlite3.connect(path)) as database:
        database.executescript("ALTER TABLE buildings ADD COLUMN shape TEXT DEFAULT 'round'")
    before = layer(path, "buildings")
    assert "user_shape" in measure_roofs(path, pitch=60)
    after = layer(path, "buildings")
    assert after.review.equals(before.review) and set(after.user_shape) == {"round"}
    assert np.allclose(after.sloped_area_m2, 2 * before.area_m2, rtol=0.01) and after["shape"].notna().any()
