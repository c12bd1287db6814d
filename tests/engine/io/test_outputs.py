from pathlib import Path
from unittest.mock import Mock

import psutil
import pytest
from mansard.engine.errors import InputError
from mansard.engine.io.outputs import drafting, drafting_into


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
    monkeypatch.setattr(Path, "rename", refuse)
    with pytest.raises(InputError, match="is open in another program"), drafting(output, overwrite=True):
        pytest.fail("the work began")
    assert output.read_text() == "new"
