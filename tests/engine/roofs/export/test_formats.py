"""Exports for GIS, CAD and spreadsheets, and the choice of what goes into them."""

import csv
import json
import shutil

import geopandas
import pytest
import shapely
from exports import save_roofs
from mansard import InputError
from mansard.engine.io.provenance import read_provenance, record_provenance, version
from mansard.engine.roofs.export.api import ENDINGS, export_roofs
from support import layer, run

TEXT = '=1+1, "屋"\n<script>'


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("ending", "owner"), [(".geojson", "Eigentümer name"), (".gpkg", "Eigentümer name"), (".shp", "Eigentüme")]
)
def test_a_layer_has_the_kept_buildings_with_their_measures_and_the_users_text(roofs, houses, ending, owner):
    before, output = roofs.read_bytes(), roofs.with_name(f"out{ending}")
    result = export_roofs(roofs, output)
    assert result.outcome() == "2 buildings, of which 1 not reviewed. Left out 1 rejected."
    table = geopandas.read_file(output, layer=0).to_crs(32631)
    assert shapely.hausdorff_distance(table.geometry, [shapely.union_all(each) for each in houses[:2]]).max() < 0.001
    assert list(table.parcel) == ["007", "[1]"] and table[owner][0] == TEXT and table[owner].isna()[1]
    assert list(table["shape"]) == ["gabled", "hipped"] and roofs.read_bytes() == before
    if ending == ".geojson":
        feature = json.loads(output.read_text("utf-8"))["features"][1]
        assert feature["properties"]["parcel"] == "[1]" and feature["properties"]["sloped_area_m2"] is None
        assert feature["geometry"]["coordinates"][0][0] == pytest.approx([3, 55.05], abs=0.01)


def test_the_command_writes_a_table_that_a_spreadsheet_runs_nothing_from(roofs):
    assert run("export", roofs, "-o", roofs.with_name("out.csv"), "--pitch", 60) == 0
    first, second = read_csv(roofs.with_name("out.csv"))
    assert first["Eigentümer name"] == f"'{TEXT}" and first["parcel"] == "007" and second["review"] == ""
    assert float(first["sloped_area_m2"]) == pytest.approx(192, rel=0.002) and first["eave_height_m"] == ""
    assert float(first["latitude"]) == pytest.approx(55.05, abs=0.01)


def test_options_choose_the_layer_and_the_buildings(roofs):
    def ids(*options):
        assert run("export", roofs, "-o", roofs.with_name("out.csv"), "--overwrite", *options) == 0
        return [int(row["building_id"]) for row in read_csv(roofs.with_name("out.csv"))]

    assert ids("--layer", "faces") == [1, 1, 2, 2, 2, 2]
    assert ids("--layer", "edges", "--buildings", "2") == [2] * 9
    assert ids("--min-confidence", 0.5) == [1]


def test_buildings_that_were_split_or_drawn_with_qgiss_tools_are_told_apart(tmp_path, houses):
    path = save_roofs(tmp_path / "a.gpkg", houses)
    for name in "buildings", "faces", "edges", "corners":
        table = layer(path, name)
        table.assign(building_id=table.building_id.map({1: 1, 2: 1})).to_file(path, layer=name)
    export_roofs(path, tmp_path / "a.csv")
    rows = read_csv(tmp_path / "a.csv")
    assert [row["shape"] for row in rows] == ["gabled", "hipped", "gabled"]
    assert len({row["building_id"] for row in rows}) == 3


def test_a_role_may_be_typed_in_any_case_and_an_impossible_pitch_names_its_building(roofs):
    export_roofs(roofs, path := roofs.with_name("typed.gpkg"))
    layer(path, "edges").assign(role=" Valley", role_source="user").to_file(path, layer="edges")
    export_roofs(path, table := roofs.with_name("edges.csv"), layer="edges")
    assert {row["role"] for row in read_csv(table)} == {"valley"}
    layer(path, "faces").assign(pitch=[30, 30, 30, 120, 30, 30]).to_file(path, layer="faces")
    with pytest.raises(InputError, match="120 on a face of building 2"):
        export_roofs(path, roofs.with_name("faces.csv"))


def test_a_file_with_only_its_buildings_exports_too(roofs):
    export_roofs(roofs, alone := roofs.with_name("alone.gpkg"), layer="buildings")
    export_roofs(alone, table := roofs.with_name("alone.csv"))
    assert [(row["parcel"], row["review"]) for row in read_csv(table)] == [("007", "accepted"), ("[1]", "")]


@pytest.mark.parametrize(("crs", "drawn_in"), [(4326, 32631), (3857, 32631), (25831, 25831)])
def test_a_drawing_is_true_to_scale_with_a_layer_for_each_role(tmp_path, houses, crs, drawn_in):
    path = save_roofs(tmp_path / "a.gpkg", houses[:2], crs, note=["a\n  0\nEOF é" * 40, None])
    assert geopandas.GeoSeries(crs=drawn_in).crs.name in export_roofs(path, tmp_path / "a.dxf").outcome()
    drawing = geopandas.read_file(tmp_path / "a.dxf")
    counts = {"eave": 6, "rake": 4, "ridge": 2, "hip": 4, "buildings": 2, "labels": 3}
    assert drawing.Layer.value_counts().to_dict() == counts
    assert drawing[drawing.Layer == "ridge"].length.max() == pytest.approx(12, abs=0.01)
    assert "note=a\\U+000A  0\\U+000AEOF \\U+00E9" in (tmp_path / "a.dxf").read_text("ascii")


def test_a_shapefile_keeps_similar_names_apart_reports_cut_text_and_is_replaced_whole(tmp_path, houses):
    path = save_roofs(tmp_path / "a.gpkg", houses[:1], inspection_date="a", inspection_note="屋" * 100)
    (index := tmp_path / "a.qix").touch()
    output = tmp_path / "a.shp"
    assert "holds: 1." in export_roofs(path, output).outcome() and not index.exists()
    assert geopandas.read_file(output)[["inspection", "inspecti_1"]].values.tolist() == [["a", "屋" * 84]]
    output.unlink()
    with pytest.raises(InputError, match=r"a\.shx exists"):
        export_roofs(path, output)


@pytest.mark.parametrize("ending", ENDINGS)
def test_every_output_says_what_made_it_even_with_no_building(roofs, ending):
    record_provenance(roofs, "ortho.tif", "alpine")
    export_roofs(roofs, output := roofs.with_name(f"out{ending}"), pitch=30)
    if ending == ".gpkg":
        assert read_provenance(output) == read_provenance(roofs)
    else:
        content = (output.with_suffix(".dbf") if ending == ".shp" else output).read_bytes()
        assert f"Mansard {version()}; model: alpine; imagery: ortho.tif".encode() in content
    assert export_roofs(roofs, roofs.with_name(f"none{ending}"), buildings=[], pitch=30).buildings == 0


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("out.json", {}, "must end in"),
        ("roofs é.gpkg", {"overwrite": True}, "also an input"),
        ("out.dxf", {"layer": "faces"}, "whole buildings"),
        ("out.csv", {"units": "feet"}, "for a report"),
        ("out.csv", {"buildings": [3]}, "Building 3"),
        ("out.csv", {"pitch": 95}, "pitch"),
        ("out.city.json", {}, "--pitch"),
        ("out.city.json", {"pitch": 30, "eave_height": -1}, "eave height"),
        ("out.html", {"imagery": "missing.tif"}, "missing.tif"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(roofs, name, options, cause):
    with pytest.raises(InputError, match=cause):
        export_roofs(roofs, roofs.with_name(name), **options)
    assert list(roofs.parent.iterdir()) == [roofs]


def test_a_file_of_0_3_0_exports_whole(data, tmp_path):
    path = shutil.copy(data / "stored" / "0.3.0" / "roofs.gpkg", tmp_path)
    export_roofs(path, output := tmp_path / "out.gpkg")
    kept = layer(path, "buildings").query("review != 'rejected'").reset_index(drop=True)
    assert layer(output, "buildings")[["note", "review", "geometry"]].equals(kept[["note", "review", "geometry"]])
    assert (
        set(layer(output, "faces").building_id) == set(kept.building_id) and layer(output, "edges").role.notna().any()
    )
