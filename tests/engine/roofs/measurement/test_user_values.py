import numpy as np
import pytest
import shapely
from mansard import InputError
from mansard.engine.roofs.measurement.corrections import correct, reconciled
from mansard.engine.roofs.measurement.layers import has_corrections, remeasure
from mansard.engine.roofs.measurement.pitch import parse_pitch
from pytest import approx
from roof_plans import CRS, at, house, lengths_by_role, measured, roof, value_at

NORTH, SOUTH = at(8, 1), at(8, 7)


def gable(west_ridge=4, slopes=np.nan):
    ridge = [at(16, 4), at(0, west_ridge)]
    faces = [shapely.Polygon([at(0, y), at(16, y), *ridge]) for y in (0, 8)]
    return measured([roof(faces, slopes)])


@pytest.mark.parametrize("typed", [45, "45", " 45° ", "45,0 deg", "12/12", "12:12", "12 in 12"])
def test_a_pitch_is_degrees_or_a_rise_in_12(typed):
    assert parse_pitch(typed) == 45


@pytest.mark.parametrize("typed", ["", "1/2", "30%", "-5", "90", "nan", np.nan, -1])
def test_any_other_pitch_is_refused(typed):
    with pytest.raises(InputError, match="pitch"):
        parse_pitch(typed)


def test_a_click_turns_a_face_towards_the_nearest_side_and_the_roles_follow():
    layers = correct(gable(), CRS, at(15.5, 2), aspect="down")
    assert [value_at(layers, "faces", name, NORTH) for name in ("aspect", "aspect_source")] == [90, "user"]
    roles = [value_at(layers, "edges", "role", place) for place in (at(16, 2), at(8, 0), at(8, 4))]
    assert roles == ["eave", "rake", "step"]
    assert has_corrections(layers).tolist() == [True] and has_corrections(gable()).tolist() == [False]


def test_a_typed_pitch_goes_to_a_face_or_a_building_and_can_be_cleared():
    layers = correct(gable(), CRS, NORTH, pitch="12/12")
    assert layers["faces"].columns["pitch"] == approx([45, np.nan], nan_ok=True)
    assert layers["buildings"].row(0)["sloped_area_m2"] is None
    layers = correct(correct(layers, CRS, SOUTH, aspect="flat"), CRS, NORTH, pitch=60, scope="building")
    assert layers["faces"].columns["pitch"].tolist() == [60, 0]
    assert layers["buildings"].row(0)["sloped_area_m2"] == approx(192, 1e-3)
    assert np.isnan(correct(layers, CRS, NORTH, scope="building")["faces"].columns["sloped_area_m2"]).all()


def test_a_pitch_for_a_flat_roof_makes_it_slope():
    layers = correct(gable(slopes=[0, 0, 1]), CRS, NORTH, pitch=30, scope="building")
    assert layers["faces"].columns["aspect"].tolist() == [0, 180] and layers["buildings"].row(0)["shape"] == "gabled"


def test_values_typed_in_the_table_stay_as_typed():
    layers = gable(slopes=[0, 0, 1])
    layers["faces"].columns |= {
        "aspect": np.array([12.34, np.nan]),
        "aspect_source": np.array([None, "imagery"]),
        "pitch": np.array([0, 30.0]),
    }
    faces = reconciled(layers, CRS)["faces"].columns
    assert faces["aspect"].tolist() == [12.34, 180] and faces["pitch_source"].tolist() == ["user", "user"]


def test_a_corrected_role_stays_until_it_is_released():
    layers = correct(correct(gable(), CRS, at(8, 4), role="valley"), CRS, NORTH, pitch=30)
    assert lengths_by_role(layers)["valley"] == approx(16, 1e-2)
    assert "valley" not in lengths_by_role(correct(layers, CRS, at(8, 4), role="auto"))


def test_corrections_follow_a_moved_corner():
    before = correct(correct(gable(), CRS, at(8, 4), role="step"), CRS, NORTH, pitch=30)
    layers = remeasure(gable(west_ridge=5), correct(before, CRS, SOUTH, aspect="flat"), CRS)
    north, south = map(layers["faces"].row, (0, 1))
    assert (north["aspect"], north["pitch"], north["pitch_source"], north["face_id"]) == (0, 30, "user", 1001)
    assert north["sloped_area_m2"] == approx(72 / np.cos(np.radians(30)), 1e-3)
    assert (south["aspect"], south["aspect_source"], south["pitch"]) == (None, "user", None)
    assert layers["edges"].columns["role_source"].tolist().count("user") == 1
    assert value_at(layers, "edges", "role_source", at(8, 4.5)) == "user"


def test_new_hips_take_over_the_typed_pitch_and_get_aspects_of_their_own():
    before = correct(gable(), CRS, NORTH, pitch=30, scope="building")
    faces = remeasure(measured([roof(house("hipped").faces)]), before, CRS)["faces"].columns
    assert faces["aspect"].tolist() == [0, 180, 270, 90] and faces["pitch"].tolist() == [30] * 4
    assert faces["face_id"].tolist() == [1001, 1002, 1003, 1004]


def test_a_flat_roof_stays_flat_when_it_is_reshaped():
    layers = remeasure(gable(west_ridge=5), gable(slopes=[0, 0, 1]), CRS)
    assert layers["buildings"].row(0)["shape"] == "flat"
