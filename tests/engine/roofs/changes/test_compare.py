import shutil

import geopandas
import numpy as np
import pytest
import shapely
from mansard import InputError
from mansard.engine.io.provenance import read_provenance
from mansard.engine.roofs.changes.api import compare_roofs
from mansard.engine.roofs.changes.classification import Buildings, classify
from shapely import box
from shapely.affinity import translate
from support import CRS, layer, run

EAST, NORTH = 500_000, 5_700_000
HOUSES = [box(x, y, x + 9 + x % 4, y + 8 + y % 5) for x in (0, 27, 58, 83) for y in (0, 31)]
ROW = [box(x, 60, x + 6, 70) for x in (0, 6, 12, 18)]


def frame(shapes, shift=(0, 0), **columns):
    placed = [translate(shape, EAST + shift[0], NORTH + shift[1]) for shape in shapes]
    return geopandas.GeoDataFrame(columns, geometry=placed, crs=CRS)


def write_roofs(path, shapes, coverage=box(-10, -10, 150, 100), crs=CRS, **columns):  # noqa: B008
    frame(shapes, building_id=np.arange(len(shapes)) + 1, **columns).to_crs(crs).to_file(path, layer="buildings")
    frame([coverage]).to_crs(crs).to_file(path, layer="coverage")
    return path


@pytest.mark.parametrize(("shift", "crs"), [((0, 0), CRS), ((-4, 3), CRS), ((2, 0), 4326), ((0, -5), 3857)])
def test_each_kind_of_change_is_told_despite_a_shift(tmp_path, shift, crs):
    new, extended, rejected = box(120, 0, 130, 8), box(120, 30, 140, 40), box(120, 60, 128, 68)
    shapes = [*HOUSES, *ROW, box(50, 60, 70, 70), new, extended, rejected]
    roofs = write_roofs(tmp_path / "roofs.gpkg", shapes, crs=crs, review=[None] * 15 + ["rejected"])
    known = {f"house {at}": house.buffer(-0.5, join_style="mitre") for at, house in enumerate(HOUSES)} | {
        "row": shapely.union_all(ROW),
        "left half": box(50, 60, 60, 70),
        "right half": box(60, 60, 70, 70),
        "extended": box(120, 30, 130, 40),
        "razed": box(90, 60, 100, 70),
        "beyond": box(400, 0, 410, 10),
    }
    cadastre = frame(known.values(), shift, name=list(known), change="theirs", floors=range(14))
    cadastre.to_crs(4326).to_file(tmp_path / "cadastre.geojson")
    result = compare_roofs(roofs, tmp_path / "cadastre.geojson", tmp_path / "changes.gpkg")
    assert (result.new, result.gone, result.changed, result.same, result.unseen) == (1, 1, 1, 11, 1)
    assert result.shift_m == pytest.approx(np.negative(shift), abs=0.4)
    assert ("were moved" in result.outcome()) == any(shift)
    changes = layer(tmp_path / "changes.gpkg", "changes").set_index("change")
    assert changes.crs == crs and list(changes.name[["gone", "changed", "unseen"]]) == ["razed", "extended", "beyond"]
    assert list(changes.building_id[["new", "changed"]]) == [14, 15] and np.isnan(changes.building_id["gone"])
    assert changes.area_m2["changed"] == pytest.approx(200, rel=0.01) and changes.floors["gone"] == 12
    assert changes.footprint_change["gone"] == "theirs" and np.isnan(changes.floors["new"])


@pytest.mark.parametrize(("shape", "kinds"), [("flat", ["same", "new"]), ("gabled", ["changed"])])
def test_a_large_part_of_a_flat_roof_is_a_new_building_and_no_extension(tmp_path, shape, kinds):
    frame([box(0, 0, 10, 10)]).to_file(tmp_path / "cadastre.gpkg")
    roofs = write_roofs(tmp_path / "roofs.gpkg", [box(0, 0, 18, 10)], shape=shape, sloped_area_m2=180.0)
    compare_roofs(roofs, tmp_path / "cadastre.gpkg", tmp_path / "changes.gpkg")
    changes = layer(tmp_path / "changes.gpkg", "changes")
    assert (
        list(changes.change) == kinds and changes.area.sum() == pytest.approx(180) and set(changes.building_id) == {1}
    )


def test_an_earlier_run_knows_nothing_beyond_its_coverage_or_of_what_it_rejected(tmp_path):
    review = ["rejected", *[None] * 3]
    earlier = write_roofs(tmp_path / "2020.gpkg", HOUSES[:4], box(-10, -10, 50, 100), review=review)
    result = compare_roofs(write_roofs(tmp_path / "2025.gpkg", HOUSES), earlier, tmp_path / "changes.gpkg")
    assert (result.new, result.gone, result.same, result.unseen) == (1, 0, 3, 4)


def test_a_doubtful_roof_is_not_new_and_does_not_make_its_footprint_gone(tmp_path):
    frame(HOUSES[:1]).to_file(cadastre := tmp_path / "cadastre.gpkg")
    columns = {"confidence": [0.1, 0.1, 0.1, 0.9], "review": [None, None, "accepted", None]}
    roofs = write_roofs(tmp_path / "roofs.gpkg", HOUSES[:4], **columns)
    assert run("compare", roofs, cadastre, "-o", tmp_path / "changes.gpkg", "--min-confidence", 0.5) == 0
    changes = layer(tmp_path / "changes.gpkg", "changes")
    assert list(zip(changes.change, changes.building_id, strict=True)) == [("same", 1), ("new", 3), ("new", 4)]


def test_a_sliver_with_repeated_corners_keeps_its_outline():
    tip = [(-2.622373964110415, 159.1430847772993), (-2.622373964110412, 159.1430847772993)]
    tip += [(-2.622373964110428, 159.14308477729932), (-1.7998131979256868, 158.18399376329035)]
    side = [(3.9441865868866444, 146.2826195601374), (3.94418658688664, 146.2826195601374)]
    sliver = shapely.Polygon(
        [(3.7110000383108854, 145.5449999999255), *tip, *side, (4.192063045381571, 145.76902788200036)]
    )
    roofs, reference = (Buildings(np.array([shape]), None) for shape in (sliver, box(-5, 140, 10, 165)))
    changes = classify(roofs, reference, np.array([False]), np.array([True]))
    assert list(changes.kinds) == ["changed"] and changes.shapes[0].area == pytest.approx(sliver.area)


def test_one_new_house_beside_a_razed_one_is_no_shift(tmp_path):
    frame([translate(box(0, 0, 5, 9), 5.2)]).to_file(tmp_path / "cadastre.gpkg")
    roofs = write_roofs(tmp_path / "roofs.gpkg", [box(0, 0, 5, 9)])
    result = compare_roofs(roofs, tmp_path / "cadastre.gpkg", tmp_path / "changes.gpkg")
    assert (result.new, result.gone, result.shift_m) == (1, 1, (0, 0))


def test_with_no_roof_on_one_side_all_is_gone_or_new(tmp_path):
    frame(HOUSES).to_file(tmp_path / "cadastre.gpkg")
    roofs = write_roofs(tmp_path / "roofs.gpkg", HOUSES[:1], review="rejected")
    assert compare_roofs(roofs, tmp_path / "cadastre.gpkg", tmp_path / "changes.gpkg").gone == len(HOUSES)
    assert compare_roofs(write_roofs(tmp_path / "later.gpkg", HOUSES), roofs, tmp_path / "new.gpkg").new == len(HOUSES)


def test_a_run_is_the_same_as_itself_and_passes_its_provenance_on(scene, tmp_path):
    result = compare_roofs(scene.roofs, shutil.copy(scene.roofs, tmp_path), tmp_path / "changes.gpkg")
    assert result.outcome() == f"0 new, 0 gone, 0 changed, {len(layer(scene.roofs, 'buildings'))} the same."
    assert read_provenance(tmp_path / "changes.gpkg") == read_provenance(scene.roofs)


@pytest.mark.parametrize(
    ("roofs", "reference", "output", "cause"),
    [
        ("roofs.gpkg", "far.gpkg", "out.gpkg", "no polygon near the roofs"),
        ("far.gpkg", "roofs.gpkg", "out.gpkg", "not a GeoPackage of roofs"),
        ("roofs.gpkg", "far.gpkg", "far.gpkg", "also an input"),
        ("roofs.gpkg", "roofs.gpkg", "out.shp", "must end in .gpkg"),
    ],
)
def test_bad_input_is_refused(tmp_path, roofs, reference, output, cause):
    write_roofs(tmp_path / "roofs.gpkg", HOUSES)
    frame(HOUSES, (50_000, 0)).to_file(tmp_path / "far.gpkg")
    with pytest.raises(InputError, match=cause):
        compare_roofs(tmp_path / roofs, tmp_path / reference, tmp_path / output, overwrite=True)
    assert len(list(tmp_path.iterdir())) == 2
