import hashlib
import json
import os
import shutil

import pytest
import torch
from mansard import InputError
from mansard.engine.modeling.cards import BUNDLED, FORMAT, read_card
from mansard.engine.modeling.model_files import NETWORKS, load_network, save_model
from mansard.engine.modeling.segmenter import PRESETS, SegmenterNetwork
from mansard.limits import MODEL_FILE_MB
from safetensors.torch import save_file


@pytest.fixture
def model(tmp_path):
    return shutil.copytree(BUNDLED["finder"], tmp_path / "model")


@pytest.mark.parametrize("role", BUNDLED)
def test_bundled_cards_give_data_credit_terms_and_scores(role):
    card = read_card(BUNDLED[role])
    assert "on-commercial" in card["terms"] and card["scores"]
    assert card["data"] and all(entry["credit"] and entry["terms"] for entry in card["data"])


def test_a_network_that_a_model_lacks_is_the_bundled_one(model):
    assert load_network("reader", model).config == load_network("reader").config


def test_a_later_format_is_refused(model):
    (model / "card.json").write_text(json.dumps(read_card(model) | {"format": FORMAT + 1}))
    with pytest.raises(InputError, match="later Mansard"):
        load_network("finder", model)


@pytest.mark.parametrize("name", ["card.json", "finder.safetensors"])
def test_a_truncated_file_is_refused(model, name):
    (model / name).write_bytes((model / name).read_bytes()[:300])
    with pytest.raises(InputError, match="damaged"):
        load_network("finder", model)


@pytest.mark.parametrize("filler", [b"\0", b"\xff"])
def test_weights_that_a_broken_copy_has_filled_up_are_refused(model, filler):
    whole = (model / "finder.safetensors").read_bytes()
    (model / "finder.safetensors").write_bytes(whole[:100_000].ljust(len(whole), filler))
    with pytest.raises(InputError, match=r"damaged.*its weights are"):
        load_network("finder", model)


@pytest.mark.parametrize("name", ["card.json", "finder.safetensors"])
def test_a_file_past_the_limit_is_refused(model, name):
    os.truncate(model / name, MODEL_FILE_MB * 10**6 + 1)
    with pytest.raises(InputError, match=f"over {MODEL_FILE_MB} MB"):
        load_network("finder", model)


def test_a_card_cannot_name_a_download(model):
    card = read_card(model)
    card["networks"]["finder"]["backbone"] = "local-dir:elsewhere"
    (model / "card.json").write_text(json.dumps(card))
    with pytest.raises(InputError, match="not a known backbone"):
        load_network("finder", model)


FORMAT_1 = {
    "reader": (
        {
            "backbone": "resnet18.tv_in1k",
            "full_backbone": False,
            "width": 96,
            "hidden": 192,
            "heads": 3,
            "points": 2,
            "encoder_layers": 1,
            "query_level": 3,
            "fine_widths": [96, 64, 24],
            "fine_depths": [1, 2, 1],
            "pfem_layers": 3,
            "edge_layers": 1,
            "max_corners": 256,
            "max_pairs": 640,
            "pairs_per_corner": 3,
        },
        "c29af3433d6b1f9d",
    ),
    "finder": (
        {"backbone": "resnet18.tv_in1k", "metres_per_pixel": 0.4, "widths": [128, 64, 48, 16]},
        "38b5312812a816d5",
    ),
}
"""The networks that format 1 shipped: their architecture, and a digest of their tensors' names and shapes."""


@pytest.mark.parametrize("role", FORMAT_1)
def test_a_model_of_format_1_opens_unchanged(role, tmp_path):
    architecture, digest = FORMAT_1[role]
    network, sizes = NETWORKS[role]
    weights = network(sizes.Config(**architecture)).half().state_dict()
    names = str(sorted((name, tuple(value.shape)) for name, value in weights.items()))
    assert hashlib.sha256(names.encode()).hexdigest().startswith(digest)
    save_file(weights, tmp_path / f"{role}.safetensors")
    (tmp_path / "card.json").write_text(json.dumps({"format": 1, "networks": {role: architecture}}))
    loaded = load_network(role, tmp_path).state_dict()
    assert all((loaded[name] == value).all() for name, value in weights.items())


def test_eight_bits_take_half_the_room_and_keep_the_weights(tmp_path):
    torch.manual_seed(0)
    network = SegmenterNetwork(PRESETS["compact"])
    for name, small in ("large", False), ("small", True):
        save_model(tmp_path / name, {"finder": network}, {}, small)
    large, small = ((tmp_path / name / "finder.safetensors").stat().st_size for name in ("large", "small"))
    loaded = load_network("finder", tmp_path / "small").state_dict()
    assert small < 0.55 * large
    assert all((loaded[name] - own).abs().max() <= own.abs().max() / 250 for name, own in network.state_dict().items())
