import json
import subprocess
import sys

import numpy as np
import pytest
from mansard.engine.roofs.graph import Graph
from mansard.training.validation.evaluation import evaluate
from mansard.training.validation.roof_metrics import roof_counts


def test_counts_of_a_gable_read_without_its_ridge():
    corners = np.array([[20.0, 20], [200, 20], [200, 80], [200, 140], [20, 140], [20, 80]])
    ring = [[i, (i + 1) % 6] for i in range(6)]
    counts = roof_counts(Graph(corners, np.array([*ring, [2, 5]])), Graph(corners + 3, np.array(ring)), 256)
    assert counts.tolist() == [[4, 4, 6], [2, 4, 7], [0, 1, 2]]


def test_predictions_do_not_depend_on_the_labels(scene, tmp_path):
    rows = [json.loads(line) | {"corners": [], "edges": []} for line in scene.roof_index.read_text().splitlines()]
    (blank := scene.folder / "blank.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert evaluate("roofs", scene.roof_index, save=tmp_path / "a")["region_f1"] > 80
    assert evaluate("roofs", blank, save=tmp_path / "b")["region_f1"] == 0
    assert (tmp_path / "a").read_text() == (tmp_path / "b").read_text()


@pytest.mark.parametrize(("kind", "name", "count"), [("roofs", "enschede", 40), ("buildings", "world", 6)])
def test_scores_agree_with_the_referee(data, tmp_path, kind, name, count):
    (tmp_path / "val").symlink_to((data / kind / name / "val").resolve())
    (index := tmp_path / "val.jsonl").write_text(
        "\n".join((data / kind / name / "val.jsonl").read_text().splitlines()[:count])
    )
    ours = evaluate(kind, index, save=tmp_path / "found")
    theirs = json.loads(
        subprocess.check_output([sys.executable, data / "../tools/score.py", kind, index, tmp_path / "found"])
    )
    assert ours == pytest.approx({score: theirs[score] for score in ours}, abs=0.3)
