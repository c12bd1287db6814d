import pytest
from mansard.engine.errors import InputError
from mansard.engine.roofs.editing.api import InconsistentLayersError
from shapely import LineString, MultiPoint, Point, Polygon, box


def same(first, second):
    return first.symmetric_difference(second).area < 0.05


@pytest.mark.parametrize("street", ["EPSG:32631", "EPSG:4326", "EPSG:3857"], indirect=True)
def test_a_shared_corner_moves_for_both_and_every_feature_keeps_its_id_and_note(street):
    notes = {name: street[name].note.to_dict() for name in ("buildings", "faces", "edges", "corners")}
    street.correct("drag", LineString([(14, 8), (15, 9)]), building_id=1, is_corner=True)
    assert all(street.outline(number).boundary.distance(Point(15, 9)) < 1e-3 for number in (1, 2))
    assert street.outline(1).intersection(street.outline(2)).area < 1e-2
    assert all(own.items() <= street[name].note.to_dict().items() for name, own in notes.items())
    buildings = street["buildings"]
    assert buildings.review.fillna("").tolist() == ["edited", "", "", ""] and buildings["shape"][1] == "hipped"
    assert buildings.area_m2[1] == pytest.approx(street.outline(1).area, rel=0.002)


def test_a_wall_moves_at_right_angles_for_both_or_for_one(street):
    street.correct("drag", LineString([(14, 2), (13, 5)]), building_id=2, is_corner=False)
    assert same(street.outline(1), box(0, 0, 13, 8)) and same(street.outline(2), box(13, 0, 24, 8))
    street.correct("drag", LineString([(13, 2), (15, 2)]), building_id=2, is_corner=False, alone=True)
    assert same(street.outline(1), box(0, 0, 13, 8)) and same(street.outline(2), box(15, 0, 24, 8))


def test_a_corner_dragged_across_the_roof_is_refused(street):
    with pytest.raises(InputError, match="cross itself"):
        street.correct("drag", LineString([(33, 8), (22, 4)]), building_id=3, is_corner=True)


def test_deleting_an_edge_of_the_outline_never_takes_the_house_along(street):
    street.correct("delete_edge", Point(46, 9.5), building_id=4)
    assert street.outline(4).area == pytest.approx(114) and len(street.outline(4).exterior.coords) == 6
    with pytest.raises(InputError, match="lose a face of 40 m²"):
        street.correct("delete_edge", Point(7, 0), building_id=1)
    assert "removed a face of 16.0 m²" in street.correct("delete_edge", Point(0, 4), building_id=1)


def test_faces_merge_and_part_again_and_their_notes_go_along(street):
    remarks = street.correct("merge_faces", MultiPoint([(20, 2), (20, 6)]))
    (note,) = street["faces"].query("building_id == 2").note
    assert set(note.split("; ")) == {"f5", "f6"} and "went with the old edges" in remarks
    street.correct("add_line", LineString([(19, 0), (19, 8)]), building_id=2)
    assert street["faces"].query("building_id == 2").note.tolist() == [note, note]


def test_buildings_merge_across_a_wall_or_a_gap_and_say_what_did_not_fit(street):
    assert "storeys '3'" in street.correct("merge", MultiPoint([(30, 4), (20, 2)]))
    assert same(street.outline(2), box(14, 0, 33, 8)) and street["buildings"].note[2] == "b2; b3"
    street.correct("merge", MultiPoint([(7, 2), (20, 2)]))
    assert same(street.outline(2), box(0, 0, 33, 8)) and street["buildings"].faces[2] == 7
    with pytest.raises(InputError, match="not side by side"):
        street.correct("merge", MultiPoint([(7, 2), (45, 2)]))


def test_a_split_runs_on_to_the_outline_and_both_parts_have_the_users_values(street):
    street.correct("split", LineString([(8, 1), (8, 7)]))
    assert same(street.outline(1), box(0, 0, 8, 8)) and same(street.outline(5), box(8, 0, 14, 8))
    parts = street["buildings"].query("note == 'b1'")
    assert parts[["storeys", "faces", "review"]].values.tolist() == [[1, 3, "edited"]] * 2
    with pytest.raises(InputError, match="still numbering"):
        street.correct("split", LineString([(30, -1), (30, 9)]), may_add=False)


def test_squaring_makes_right_angles(street):
    street.correct("draw", Polygon([(60, 0), (70, 0.6), (70.5, 8), (59.7, 7.5)]))
    street.correct("square", Point(65, 4))
    assert same(street.outline(5), street.outline(5).minimum_rotated_rectangle)
    assert street.outline(5).area == pytest.approx(77.5, abs=1)


def test_a_drawn_roof_outranks_unreviewed_neighbours_and_yields_to_reviewed_ones(street):
    assert "replaces 1" in street.correct("draw", drawn := box(22, -0.5, 32.5, 8))
    assert same(street.outline(3), drawn) and same(street.outline(2), box(14, 0, 22, 8))
    assert street["buildings"].loc[3, ["source", "note", "storeys"]].tolist() == ["drawn", "b3", 3]
    assert "cut off" in street.correct("draw", box(30, 0, 38, 8))
    assert same(street.outline(3), drawn) and same(street.outline(5), box(32.5, 0, 38, 8))
    with pytest.raises(InputError, match="reviewed"):
        street.correct("draw", box(24, 1, 30, 7))


def test_a_users_column_with_one_of_the_new_names_is_kept_under_another(street):
    street["faces"].assign(pitch="steep", geometry=lambda t: t.geometry.map(street.on_map)).to_file(
        street.path, layer="faces"
    )
    assert "pitch of faces is now user_pitch" in street.correct("split", LineString([(30, -1), (30, 9)]))
    assert set(street["faces"].user_pitch) == {"steep"}


def test_a_roof_that_was_split_elsewhere_is_not_corrected_before_that_is_reconciled(street):
    street.tamper("buildings", 1, box(0, 0, 8, 8))
    with pytest.raises(InconsistentLayersError):
        street.correct("drag", LineString([(0, 0), (-1, 0)]), building_id=1, is_corner=True)
