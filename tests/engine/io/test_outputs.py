from pathlib import Path
from unittest.mock import Mock

import psutil
import pytest
from mansard.engine.errors import InputError
from mansard.engine.io.outputs import drafting, drafting_into, kept_for, revising, working_on


def test_two_runs_cannot_draft_into_one_folder(tmp_path):
    with drafting_into(tmp_path, overwrite=True) as scratch:
        (scratch / "view.jpg").touch()
        with pytest.raises(InputError, match="Another run"), drafting_into(tmp_path, overwrite=True):
            pytest.fail("the work began")
    assert list(tmp_path.iterdir()) == [tmp_path / "view.jpg"]


def test_a_folder_that_cannot_be_written_is_refused_before_the_work(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "mkdir", Mock(side_effect=PermissionError(13, "Permission denied")))
    with pytest.raises(InputError, match=r"Permission denied.*read-only"), drafting(tmp_path / "a.gpkg", False):
        pytest.fail("the work began")


def test_on_windows_an_open_output_is_refused_before_the_work(tmp_path, monkeypatch):
    def refuse(path, target):
        raise PermissionError

    (output := tmp_path / "roofs.gpkg").write_text("old")
    monkeypatch.setattr(psutil, "WINDOWS", True)
    with drafting(output, overwrite=True) as draft:
        draft.write_text("new")
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(InputError, match="is open in another program"), drafting(output, overwrite=True):
        pytest.fail("the work began")
    assert output.read_text() == "new"


def test_on_windows_a_rename_waits_for_the_antivirus(tmp_path, monkeypatch):
    rename, refusals = Path.replace, [PermissionError()] * 3

    def scanned(path, target):
        if refusals:
            raise refusals.pop()
        rename(path, target)

    monkeypatch.setattr("mansard.renames.RETRY_SECONDS", [0] * 5)
    monkeypatch.setattr(Path, "replace", scanned)
    with drafting(tmp_path / "roofs.gpkg", overwrite=False) as draft:
        draft.write_text("new")
    assert (tmp_path / "roofs.gpkg").read_text() == "new" and not refusals


def test_what_a_run_keeps_outlives_a_stop_but_not_success(tmp_path):
    with pytest.raises(KeyboardInterrupt), working_on(tmp_path / "model"):
        kept_for(tmp_path / "model").mkdir()
        raise KeyboardInterrupt
    with working_on(tmp_path / "model"):
        assert kept_for(tmp_path / "model").exists()
    assert not list(tmp_path.iterdir())


def test_a_revision_does_not_replace_a_file_that_was_edited_meanwhile(tmp_path):
    (output := tmp_path / "roofs.gpkg").write_text("old")
    with revising(output) as draft:
        draft.write_text(draft.read_text() + ", revised")
    assert output.read_text() == "old, revised"
    with pytest.raises(InputError, match="was changed during the update"), revising(output):
        output.write_text("edited")
    assert output.read_text() == "edited" and list(tmp_path.iterdir()) == [output]
