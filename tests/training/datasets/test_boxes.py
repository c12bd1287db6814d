import json

import shapely
from mansard.engine.arrays import BLANK
from mansard.engine.roofs.models import load_roof_models
from mansard.training.datasets.boxes import write_outlined
from mansard.training.datasets.indexes import BUILDINGS, read_index
from support import f1


def test_boxes_become_outlines_and_one_that_cannot_is_blanked(scene, tmp_path):
    (tile,) = read_index(scene.building_index, BUILDINGS)
    houses = tile.buildings()[:5]
    boxes = [*shapely.bounds(houses).tolist(), [2, 2, 7, 7]]
    (index := tmp_path / "boxes.jsonl").write_text(json.dumps(tile.fields | {"image": str(tile.path), "boxes": boxes}))
    write_outlined(index, tmp_path / "out/train.jsonl", 0.2, load_roof_models().predictor)
    (outlined,) = read_index(tmp_path / "out/train.jsonl", BUILDINGS)
    assert f1(houses, outlined.buildings()) == 1
    assert (outlined.image()[3:6, 3:6] == BLANK).all() and (outlined.image()[9:] == tile.image()[9:]).all()
