"""The 3D model, from a typed pitch or from stored heights."""

import json

import numpy as np
import pytest
import shapely
from exports import read_solids, save_roofs, volume
from mansard.engine.roofs.export.api import export_roofs
from mansard.engine.worker.export import roof_surfaces
from support import layer


def heights(surfaces):
    z = [vertex[2] for rings in surfaces for ring in rings for vertex in ring]
    return min(z), max(z)


@pytest.mark.parametrize("crs", [32631, 4326, 3857])
def test_a_typed_pitch_and_eave_height_give_closed_houses_in_metres(tmp_path, houses, crs):
    path = save_roofs(tmp_path / "a.gpkg", houses, crs, review=[None, None, "rejected"], parcel="007")
    export_roofs(path, output := tmp_path / "a.city.json", pitch=45, eave_height=5)
    (attributes, gabled, meanings), (_, hipped, _) = read_solids(output).values()
    assert [volume(gabled, 0.005), volume(hipped, 0.005)] == pytest.approx([480 + 192, 480 + 149.3], rel=0.002)
    assert heights(hipped) == pytest.approx((0, 9), abs=0.01) and len(hipped) == 9
    assert attributes["parcel"] == "007" and attributes["height_source"] == "user"
    assert {each["type"] for each in meanings} == {"RoofSurface", "WallSurface", "GroundSurface"}
    assert sorted(each["aspect"] for each in meanings if "aspect" in each) == [0, 180]
    assert json.loads(output.read_text())["metadata"]["referenceSystem"].endswith("/EPSG/0/32631")


def test_measured_heights_come_first_and_an_assumed_one_is_marked(tmp_path, houses):
    faces = {"face_id": [1001, 1002, 2001, 2002], "pitch": [45, 45, None, None], "height_m": [8, 8, None, None]}
    faces["pitch_source"] = ["elevation"] * 2 + [None] * 2
    path = save_roofs(tmp_path / "a.gpkg", houses[::2], face_columns=faces, ground_elevation_m=[200, None])
    result = export_roofs(path, output := tmp_path / "a.city.json", pitch=np.degrees(np.arctan(0.5)))
    (first, measured, _), (second, assumed, _) = read_solids(output).values()
    assert heights(measured) == pytest.approx((200, 210), abs=0.01) and first["height_source"] == "elevation"
    assert heights(assumed) == pytest.approx((200, 205), abs=0.01) and second["height_source"] == "assumed"
    assert second["eave_height_m"] is None and "assumed 3 m" in result.outcome()


def test_an_outline_in_two_parts_gives_two_solids_and_one_that_is_missing_is_counted(tmp_path, houses):
    buildings = layer(path := save_roofs(tmp_path / "a.gpkg", houses[:2]), "buildings")
    shed = shapely.affinity.translate(houses[0][0], 0, 20)
    buildings.set_geometry([buildings.geometry[0] | shed, None], crs=32631).to_file(path, layer="buildings")
    output = tmp_path / "a.city.json"
    assert "1 with no outline" in export_roofs(path, output, pitch=45).outcome()
    solids = read_solids(output)
    assert sorted(volume(surfaces, 0.005) for _, surfaces, _ in solids.values()) == pytest.approx([144, 480], rel=0.002)


def test_the_plugin_gets_roofs_and_walls_with_heights(roofs):
    surfaces = roof_surfaces(None, str(roofs), 0, 45, 5)["layers"]["surfaces"]
    assert surfaces["columns"] == {"building_id": [1, 1, 2, 2], "surface": ["roof", "wall"] * 2}
    z = shapely.get_coordinates(shapely.from_wkb(surfaces["geometry"][0]), include_z=True)[:, 2]
    assert (z.min(), z.max()) == pytest.approx((5, 9), abs=0.01)
