import json
from functools import partial

import numpy as np
import pytest
import torch
from mansard import InputError
from mansard.engine.io.outputs import kept_for
from mansard.engine.modeling.cards import BUNDLED, read_card
from mansard.engine.modeling.cornerformer.network import CornerFormer
from mansard.engine.modeling.cornerformer.presets import PRESETS
from mansard.engine.roofs.detail import Detail
from mansard.engine.runtime.devices import choose_device
from mansard.training import checkpoints, trainer
from mansard.training.api import train
from mansard.training.datasets.indexes import ROOFS, read_index
from mansard.training.datasets.roofs import examples_of
from mansard.training.runs import Run
from mansard.training.tasks.cornerformer.task import RoofTask
from safetensors import SafetensorError
from safetensors.torch import load_file
from support import run


def test_a_stopped_run_goes_on_to_the_same_weights(scene, tmp_path, monkeypatch):
    def stop(state, share):
        if state.step == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(trainer, "CHECKPOINT_SECONDS", 0)
    datasets, steps = [(scene.roof_index, Detail.MAIN), (scene.building_index, Detail.MAIN)], []
    train("roofs", datasets, tmp_path / "whole", steps=4, device="cpu")
    with pytest.raises(KeyboardInterrupt):
        train("roofs", datasets, tmp_path / "parts", steps=4, device="cpu", report=stop)
    with pytest.raises(InputError, match="other data or settings"):
        train("roofs", datasets, tmp_path / "parts", steps=4, seed=1)
    train(
        "roofs", datasets, tmp_path / "parts", steps=4, device="cpu", report=lambda state, _: steps.append(state.step)
    )
    whole, parts = (load_file(tmp_path / name / "reader.safetensors") for name in ("whole", "parts"))
    assert set(steps) == {3, 4} and all(whole[name].equal(parts[name]) for name in whole)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["parts", "whole"]


def test_a_new_network_learns(scene, tmp_path):
    torch.manual_seed(0)
    task, history = RoofTask([examples_of(read_index(scene.roof_index, ROOFS)[:3], Detail.MAIN)]), []
    batch = next(each for seed in range(9) if len((each := task.draw(np.random.default_rng(seed), 1))["truths"]) > 1)
    task.draw = lambda rng, scale: batch
    schedule = trainer.Schedule(0, 45, 0, 2e-3, keep_norms=False)
    network, device = CornerFormer(PRESETS["compact"]), choose_device("cpu")
    trainer.fit(
        network, task, schedule, device, tmp_path / "checkpoint", lambda state, _: history.append(dict(state.losses))
    )
    assert all(history[-1][name] < 0.9 * history[0][name] for name in ("direction", "segment", "mask", "edge"))


def test_both_networks_are_tuned_into_one_model_within_their_time(scene, tmp_path, capsys):
    segmenter, both = tmp_path / "finder", tmp_path / "both"
    assert (
        run(
            "train",
            "buildings",
            "--dataset",
            scene.building_index,
            scene.roof_index,
            "-o",
            segmenter,
            "--minutes",
            0.02,
        )
        == 0
    )
    assert (
        run("train", "roofs", "--dataset", f"{scene.roof_index}:fine", "-o", both, "--model", segmenter, "--steps", 1)
        == 0
    )
    card = read_card(both)
    assert read_card(segmenter)["training"]["minutes"] < 0.3
    assert (
        set(card["networks"]) == {"finder", "reader"}
        and "on-commercial" in card["terms"]
        and card["data"][-1]["detail"] == "fine"
    )
    assert run("evaluate", "buildings", scene.building_index, "--model", both) == 0
    assert json.loads(capsys.readouterr().out)["area_iou"] > 80


def test_a_folder_that_is_no_model_is_never_replaced(scene, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    assert run("train", "roofs", "--dataset", scene.roof_index, "-o", tmp_path, "--overwrite") == 2
    assert (tmp_path / "thesis.txt").read_text() == "mine"


def test_a_bundled_model_is_never_replaced():
    with pytest.raises(InputError, match="also an input"):
        Run(BUNDLED["reader"], overwrite=True)


def test_a_full_disk_and_a_damaged_checkpoint_are_named(scene, tmp_path, monkeypatch):
    def fail(*arguments):
        raise SafetensorError("Error while serializing: I/O error: No space left on device (os error 28)")

    monkeypatch.setattr(trainer, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(checkpoints, "save_file", fail)
    job = partial(train, "buildings", [(scene.building_index, Detail.MAIN)], tmp_path / "new", steps=1)
    with pytest.raises(InputError, match=r"cannot be written.*No space left"):
        job()
    (kept_for(tmp_path / "new") / "checkpoint.safetensors").write_bytes(bytes(100))
    with pytest.raises(InputError, match="is damaged"):
        job()
    assert not (tmp_path / "new").exists()
