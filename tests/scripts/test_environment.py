"""The choice of PyTorch's build, with stand-ins for nvidia-smi and pip. Nothing is installed."""

import os
import shutil
import subprocess
import sys

import pytest
from mansard.plugin.setup import package_sources


def program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


@pytest.mark.parametrize(
    ("said", "build"),
    [
        ("echo 8.6, 581.29", "cu130"),
        ("echo 7.5, 580.95.05", "cu130"),
        ("echo 12.0, 590.44", "cu130"),
        ("echo 6.1, 581.29", "cu126"),
        ("echo 7.0, 580.95.05", "cu126"),
        ("echo 8.9, 550.54.14", "cu126"),
        ("echo 6.1, 581.29; echo 8.6, 581.29", "cu130"),
        ("echo 3.5, 535.1", "cpu"),
        ("echo 6.1, 516.94", "cpu"),
        ("echo NVIDIA-SMI has failed; exit 9", "cpu"),
    ],
)
def test_the_build_has_kernels_for_the_card_and_runs_on_its_driver(tmp_path, said, build):
    program(tmp_path / "nvidia-smi", said)
    assert package_sources.torch_build({"PATH": str(tmp_path)}) == build


@pytest.mark.parametrize(("module", "build"), [("absent", "cpu"), (".", "auto")])
def test_without_nvidia_smi_only_a_loaded_driver_gets_a_large_build(tmp_path, monkeypatch, module, build):
    monkeypatch.setattr(package_sources, "DRIVER_MODULE", tmp_path / module)
    assert package_sources.torch_build({"PATH": str(tmp_path)}) == build


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_pips_settings_are_read_as_windows_saves_them(monkeypatch, tmp_path, encoding):
    (tmp_path / "damaged.ini").write_text("no section")
    (tmp_path / "pip.ini").write_bytes("[global]\r\n# société\r\nindex-url = http://own.invalid\r\n".encode(encoding))
    monkeypatch.setattr(package_sources, "_pip_files", lambda: [tmp_path / "damaged.ini", tmp_path / "pip.ini"])
    monkeypatch.setattr(package_sources, "INDEX_VARIABLES", ())
    assert package_sources.configured_index() == "http://own.invalid"


@pytest.fixture
def pip_calls(root, tmp_path):
    """Runs scripts/mansard in an environment whose pip only keeps a log, and cannot reach PyTorch's index."""
    log = tmp_path / "pip.log"
    pip = f'echo "$*" >>{log}; case "$*" in *--index-url*) exit 1; esac'
    program(tmp_path / "bin/python", f'if [ "$1" = -m ]; then {pip}; else exec {sys.executable} "$@"; fi')
    program(tmp_path / "bin/nvidia-smi", "exit 9")
    for name in "pip", "mansard":
        program(tmp_path / "bin" / name, "true")
    (tmp_path / "pip.conf").write_text("[global]\nindex-url =\n[install]\nindex-url =\n")

    def calls(**variables):
        variables |= {"PATH": os.defpath, "MANSARD_VENV": tmp_path, "PIP_CONFIG_FILE": tmp_path / "pip.conf"}
        subprocess.run([shutil.which("bash"), root / "scripts/mansard"], env=variables, check=True)
        return log.read_text().splitlines()

    return calls


def test_the_script_asks_for_the_cpu_build_and_goes_on_if_that_is_out_of_reach(pip_calls):
    torch, engine = pip_calls()
    assert torch.endswith("download.pytorch.org/whl/cpu torch torchvision") and "--editable" in engine


def test_the_script_chooses_for_an_old_card_as_the_panel_does(pip_calls, tmp_path):
    program(tmp_path / "bin/nvidia-smi", "echo 6.1, 581.29")
    assert "/whl/cu126 " in pip_calls()[0]


@pytest.mark.parametrize("variables", [{"MANSARD_TORCH": "index"}, {"PIP_INDEX_URL": "http://own.invalid"}])
def test_the_script_keeps_to_the_users_own_index(pip_calls, variables):
    (engine,) = pip_calls(**variables)
    assert "--editable" in engine


@pytest.mark.parametrize("build", ["", "+cpu"])
def test_the_script_leaves_the_pinned_pytorch_as_it_is(pip_calls, root, tmp_path, build):
    (pin,) = (line for line in (root / "resources/engine/pins.txt").read_text().split() if line.startswith("torch=="))
    (tmp_path / f"lib/python3.11/site-packages/{pin.replace('==', '-')}{build}.dist-info").mkdir(parents=True)
    (engine,) = pip_calls()
    assert "--editable" in engine
