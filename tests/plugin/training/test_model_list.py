import json
import shutil
import stat
import zipfile

import pytest
from qgis.core import QgsSettings


@pytest.fixture
def model_library(tmp_path, monkeypatch):
    from mansard.plugin.client import model_library

    monkeypatch.setenv("MANSARD_HOME", str(tmp_path / "home"))
    yield model_library
    shutil.rmtree(tmp_path / "home", ignore_errors=True)
    model_library.events.changed.emit()
    QgsSettings().remove("mansard")


def packed(path, members=(), **card):
    card = {"format": 1, "name": "Town", "terms": "Mine.", "networks": {"finder": {}}, **card}
    with zipfile.ZipFile(path, "w") as zipped:
        for name, content in {"card.json": json.dumps(card), "finder.safetensors": "weights", **dict(members)}.items():
            zipped.writestr(name, content)
    return path


def test_a_model_is_imported_chosen_renamed_exported_and_deleted(model_library, tmp_path, qtbot):
    from mansard.plugin.widgets.model_picker import ModelPicker

    roofs, windows = ModelPicker(), ModelPicker("windows")
    model = model_library.import_model(packed(tmp_path / "town.zip"))
    model_library.events.chosen.emit(model)
    assert (roofs.model(), roofs.terms.text(), windows.model()) == (str(model.folder), "Mine.", "")
    model_library.rename(model, "<b>Ville/屋")
    assert roofs.box.currentText() == "<b>Ville/屋" and ModelPicker().model() == str(model.folder)

    (model.folder / "comparison.jpg").write_text("private")
    model_library.export(model, tmp_path / "out.zip")
    copy = model_library.import_model(tmp_path / "out.zip")
    assert copy.name == "<b>Ville/屋 (2)" and (copy.folder / "finder.safetensors").read_text() == "weights"
    assert sorted(zipfile.ZipFile(tmp_path / "out.zip").namelist()) == ["card.json", "finder.safetensors"]

    model_library.delete(model)
    assert roofs.model() == "" and list((tmp_path / "home" / "models").iterdir()) == [copy.folder]


def test_an_import_writes_only_the_card_and_weights_in_its_own_folder(model_library, tmp_path):
    extras = {"../../outside.txt": "x", "__init__.py": "x"}
    model = model_library.import_model(packed(tmp_path / "odd.zip", extras, name="../../up"))
    written = {path for path in tmp_path.rglob("*") if path.is_file()} - {tmp_path / "odd.zip"}
    assert written == {tmp_path / "home" / "models" / "up-1" / name for name in model.files}


@pytest.mark.parametrize(
    ("card", "cause"),
    [
        ({"networks": {"../finder": {}}}, "missing or unknown"),
        ({"networks": {"reader": {}}}, "reader.safetensors"),
        ({"networks": {}}, "no network"),
        ({"terms": "x" * 10**6}, "over 1 MB"),
    ],
)
def test_a_file_that_is_no_model_is_refused(model_library, tmp_path, card, cause):
    with pytest.raises(model_library.PluginError, match=cause):
        model_library.import_model(packed(tmp_path / "bad.zip", **card))
    assert not list((tmp_path / "home" / "models").iterdir())


def test_an_import_has_the_engines_limit(model_library, tmp_path, monkeypatch):
    monkeypatch.setattr(model_library, "MODEL_FILE_MB", 1)
    with pytest.raises(model_library.PluginError, match="over 1 MB"):
        model_library.import_model(packed(tmp_path / "large.zip", {"finder.safetensors": bytes(10**6 + 1)}))


def test_deleting_a_model_leaves_what_the_user_put_there_and_what_a_link_points_to(model_library, tmp_path):
    model = model_library.import_model(packed(tmp_path / "town.zip"))
    (model.folder / "labels.gpkg").write_text("mine")
    (link := model.folder.with_name("link")).symlink_to(shutil.copytree(model.folder, tmp_path / "team"))
    for each in model_library.models():
        model_library.delete(each)
    assert not model_library.models() and not link.exists() and model_library.read_model(tmp_path / "team")
    assert [path.name for path in model.folder.iterdir()] == ["labels.gpkg"]


def test_an_export_outlasts_a_virus_scan_and_comes_from_no_private_folder(model_library, tmp_path, monkeypatch):
    model, replace, modes = model_library.import_model(packed(tmp_path / "town.zip")), type(tmp_path).replace, []

    def locked_twice(source, target):
        modes.append(stat.S_IMODE(source.parent.stat().st_mode))
        if len(modes) < 3:
            raise PermissionError
        replace(source, target)

    monkeypatch.setattr("mansard.renames.RETRY_SECONDS", (0, 0, 0))
    monkeypatch.setattr(type(tmp_path), "replace", locked_twice)
    model_library.export(model, tmp_path / "out.zip")
    assert zipfile.is_zipfile(tmp_path / "out.zip") and modes == [stat.S_IMODE(model.folder.stat().st_mode)] * 3


@pytest.mark.parametrize(
    ("added", "score"), [({}, "54 → 60"), ({"outcome": "too few labels", "interval": None}, "54 → 60, unsure")]
)
def test_verdicts_show_with_and_without_an_outcome(model_library, app, tmp_path, added, score):
    verdict = {"better": False, "score_before": 54.0, "score": 60.0, "text": "As it was written.", **added}
    models = app.dock.train.models
    models.refresh(model_library.import_model(packed(tmp_path / "town.zip", verdict=verdict)))
    assert (models.table.currentItem().text(1), models.verdict.text()) == (score, "As it was written.")
