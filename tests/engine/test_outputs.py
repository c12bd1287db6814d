from pathlib import Path

import psutil
import pytest
from mansard.engine.errors import InputError
from mansard.engine.outputs import drafting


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
