"""Training removes only what Mansard made."""

import shutil
import sqlite3
from contextlib import closing

import geopandas
import pytest
import shapely
from mansard import InputError
from mansard.engine.io.provenance import record_provenance
from mansard.engine.modeling.cards import BUNDLED, data_digests, digest_of, read_card
from mansard.training import model_folder
from mansard.training.model_folder import SKIPPED, put_model
from support import run


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def site(tmp_path):
    """A model with the user's labels in it, and a folder of the user's beside it."""
    shutil.copytree(BUNDLED["windows"], tmp_path / "site")
    for name in "site/labels.gpkg", "site/photos/1.jpg", "site/other.safetensors", "site.training/model/card.json":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("mine")
    return tmp_path / "site"


@pytest.fixture
def draft(tmp_path_factory):
    return shutil.copytree(BUNDLED["finder"], tmp_path_factory.mktemp("work") / "model")


def test_overwriting_replaces_the_model_and_nothing_else(scene, site, tmp_path):
    (site / "comparison.jpg").write_text("of the old model")
    mine = {name for name, content in contents(tmp_path).items() if content == b"mine"}
    assert run("train", "buildings", "--dataset", scene.building_index, "-o", site, "--steps", 1, "--overwrite") == 0
    after = contents(tmp_path)
    assert after.keys() - mine == {"site/card.json", "site/finder.safetensors"}
    assert {after[name] for name in mine} == {b"mine"} and list(read_card(site)["networks"]) == ["finder"]


def test_a_fault_halfway_leaves_the_old_model(site, draft, monkeypatch):
    def move(source, target):
        if source == draft / "card.json":
            raise PermissionError
        source.replace(target)

    before = contents(site)
    monkeypatch.setattr(model_folder, "move", move)
    with pytest.raises(PermissionError):
        put_model(draft, site)
    assert contents(site) == before


@pytest.mark.parametrize("is_edited", [False, True])
def test_skipped_labels_that_the_user_has_mended_are_kept(site, draft, is_edited):
    geopandas.GeoSeries([shapely.box(0, 0, 1, 1)], crs=32631).to_file(site / SKIPPED, layer="skipped")
    record_provenance(site / SKIPPED, "", "site")
    if is_edited:
        with closing(sqlite3.connect(site / SKIPPED)) as database:
            database.execute("ALTER TABLE skipped ADD note TEXT")
    put_model(draft, site)
    assert [path.name for path in site.glob("skipped*")] == ["skipped.backup-1.gpkg"] * is_edited


def test_skipped_labels_are_not_replaced_by_a_run_on_them(scene, site, capsys):
    (site / SKIPPED).write_text("mine")
    assert run("train", "roofs", "--raster", scene.raster, "--labels", site / SKIPPED, "-o", site, "--overwrite") == 2
    assert "also an input" in capsys.readouterr().err


def test_someone_elses_card_does_not_make_a_model(tmp_path):
    (tmp_path / "card.json").write_text('{"greeting": "Happy birthday"}')
    with pytest.raises(InputError, match="is not a model"):
        model_folder.check_model_output(tmp_path, True, None)


def test_the_data_of_old_and_new_cards_is_recognised():
    old, new = digest_of(b"old"), digest_of(b"new")
    assert data_digests({"data": [{"sha256": old.removeprefix("sha256:")}, {"digest": new}]}) == {old, new}
