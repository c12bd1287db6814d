import geopandas
import pytest
import shapely
from mansard.engine.errors import InputError
from mansard.engine.roofs.editing.reconcile import reconciled
from mansard.engine.roofs.storage.reading import StoredRoofs
from shapely import LineString, Polygon, box
from shapely.affinity import rotate, translate

LAYERS = "buildings", "faces", "edges", "corners"


def append(street, shift):
    for name in LAYERS:
        table = geopandas.read_file(street.path, layer=name)
        table.set_geometry(table.translate(0, shift)).to_file(street.path, layer=name, mode="a")


def test_a_file_in_order_is_left_alone_also_if_promoted_to_multi(street):
    for name in LAYERS:
        geopandas.read_file(street.path, layer=name).to_file(street.path, layer=name, promote_to_multi=True)
    before = street.rows()
    assert street.reconcile() == "" and street.rows() == before
    street.correct("split", LineString([(30, -1), (30, 9)]))
    assert set(street["faces"].geom_type) == {"MultiPolygon"}


def test_both_halves_of_a_split_building_get_their_parts_and_notes(street):
    notes = street.notes()
    street.tamper("buildings", 1, box(0, 0, 8, 8))
    street.tamper("buildings", None, box(8, 0, 14, 8), building_id=1, source="graph", note="b1")
    street.reconcile()
    halves = street["buildings"].query("note == 'b1'")
    assert halves[["building_id", "faces", "review"]].values.tolist() == [[1, 3, "edited"], [5, 3, "edited"]]
    assert halves.area_m2.round().tolist() == [64, 48] and street.notes() == notes


def test_buildings_merged_in_qgis_keep_the_faces_of_both(street):
    street.tamper("buildings", 1, box(0, 0, 24, 8))
    street.tamper("buildings", 2, delete=True)
    street.reconcile()
    assert street["faces"].query("building_id == 1").note.tolist() == [f"f{n}" for n in range(1, 7)]


def test_the_parts_of_a_deleted_building_go(street):
    street.tamper("buildings", 2, delete=True)
    assert "went too: 1" in street.reconcile()
    assert all(set(street[name].building_id) == {1, 3, 4} for name in LAYERS)


@pytest.mark.parametrize(
    "outline", [rotate(translate(box(0, 0, 14, 8), 0, 40), 30), Polygon([(-1, -2), (14, 0), (14, 8), (0, 8)])]
)
def test_the_parts_follow_an_outline_that_was_moved_or_reshaped(street, outline):
    notes = street.notes()
    street.tamper("buildings", 1, outline)
    street.reconcile()
    assert [len(street[name].query("building_id == 1")) for name in LAYERS] == [1, 4, 9, 6]
    assert street.outline(1).symmetric_difference(outline).area < 0.01 and street.notes() == notes


def test_edits_to_faces_and_edges_rebuild_the_other_layers(street):
    street.tamper("faces", 6, delete=True)
    street.tamper("edges", None, LineString([(29, 0.1), (29, 7.9)]), note="drawn")
    street.tamper("faces", None, box(42, 2, 44, 4), note="dormer")
    street.tamper("faces", None, box(70, 0, 75, 5), note="shed")
    street.reconcile()
    assert street.outline(2).equals(box(14, 0, 24, 4)) and street["buildings"].faces.tolist() == [4, 1, 2, 2, 1]
    assert {"drawn", "dormer", "shed"} <= street.notes()


def test_appended_results_get_ids_of_their_own_and_stay_unreviewed(street):
    append(street, 100)
    with reconciled(StoredRoofs(street.path)) as roofs:
        assert roofs.layer("buildings").columns["building_id"].tolist() == list(range(1, 9))
    assert "id of their own: 4" in street.reconcile() and street["buildings"].review.isna().all()
    faces = street["faces"]
    assert shapely.union_all(faces.geometry[faces.building_id == 5]).equals(box(0, 100, 14, 108))


def test_what_cannot_be_reconciled_is_refused_with_its_cause(street):
    street.tamper("buildings", 1, review="maybe")
    with pytest.raises(InputError, match="'maybe'"):
        street.reconcile()
    street.tamper("buildings", 1, review="Accepted")
    append(street, 0.3)
    with pytest.raises(InputError, match="4 buildings twice"):
        street.reconcile()
