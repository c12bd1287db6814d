import json

import PIL.Image
import pytest
import shapely
from mansard import InputError
from mansard.training.datasets.indexes import ROOFS, read_index
from mansard.training.datasets.tiles import Tile, keeps_attached_apart, tiles_of


def test_an_index_saved_on_windows_reads_the_same(scene, tmp_path):
    (tmp_path / "index").write_text(scene.roof_index.read_text() + "\n", encoding="utf-8-sig", newline="\r\n")
    assert [row.fields for row in read_index(tmp_path / "index", ROOFS)] == [
        row.fields for row in read_index(scene.roof_index, ROOFS)
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"edges": [[0, 99]]}, "names a corner"),
        ({"corners": "none"}, "pairs of numbers"),
        ({"image": "absent.png"}, "cannot be read"),
        ({"width": 5}, "not what the row says"),
        ({"metres_per_pixel": -1}, "above 0"),
        ({"metres_per_pixel": 30}, "up to 5"),
        ({"height": "tall"}, "height must be a number"),
        ({"corners": [[0, float("nan")]] * 99}, "pairs of numbers"),
        ({"bounds": [5, 0, 5, 9]}, "west, south"),
        ({"image": "deep.png"}, "8 bits"),
    ],
)
def test_a_bad_row_is_named(scene, change, cause):
    first = read_index(scene.roof_index, ROOFS)[0].fields
    PIL.Image.new("I;16", (first["width"], first["height"]), 2000).save(scene.folder / "deep.png")
    (index := scene.folder / "bad.jsonl").write_text(f"{json.dumps(first)}\n{json.dumps(first | change)}")
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        [(row.graph(), row.image(), row.metres_per_pixel, row.bounds()) for row in read_index(index, ROOFS)]


def test_georeferenced_crops_are_stitched_in_place(scene):
    tiles = tiles_of(read_index(scene.roof_index, ROOFS), 0.4)
    inside = [
        (tile, shape.centroid)
        for tile in tiles
        for shape in tile.buildings
        if shapely.box(0, 0, 400, 400).contains(shape.centroid)
    ]
    assert len(inside) >= 15 and all(tile.covered[int(at.y), int(at.x)] for tile, at in inside)


@pytest.mark.parametrize(("gap", "apart"), [(0, True), (2, False)])
def test_only_a_set_with_touching_buildings_teaches_that_a_border_is_absent(gap, apart):
    assert keeps_attached_apart([Tile(None, shapely.box([0, 10 + gap], 0, [10, 20], 10))]) == apart
