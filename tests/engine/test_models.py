import json
import shutil

import pytest
from mansard import InputError
from mansard.engine.cards import BUNDLED, FORMAT, read_card
from mansard.engine.models import load_network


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


def test_a_card_cannot_name_a_download(model):
    card = read_card(model)
    card["networks"]["finder"]["backbone"] = "local-dir:elsewhere"
    (model / "card.json").write_text(json.dumps(card))
    with pytest.raises(InputError, match="not a known backbone"):
        load_network("finder", model)
