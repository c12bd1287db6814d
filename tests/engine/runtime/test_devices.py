import itertools

import numpy as np
import pytest
import torch
from mansard import InputError, vectorize_roofs
from mansard.engine.facades.predictor import load_window_predictor
from mansard.engine.modeling.model_files import load_network
from mansard.engine.roofs import models
from mansard.engine.runtime import devices
from support import f1, shapes


@pytest.fixture
def gpu_without_kernels(monkeypatch):
    def fail(*args, **kwargs):
        raise RuntimeError("CUDA error: no kernel image is available")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (6, 1))
    monkeypatch.setattr(torch, "ones", fail)


def test_a_gpu_that_cannot_compute_gives_way_to_the_cpu(gpu_without_kernels):
    assert devices.choose_device().name == "cpu"
    assert "no kernel image" in devices.choose_device().remark and "no kernel image" in devices.describe_device("auto")
    with pytest.raises(InputError, match=r"no kernel image.*cu126"):
        devices.choose_device("cuda")


@pytest.mark.parametrize(("capability", "precision"), [((6, 1), torch.float32), ((7, 0), torch.float16)])
def test_only_cards_that_are_fast_in_half_precision_use_it(monkeypatch, capability, precision):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
    monkeypatch.setattr(devices, "_fault", lambda name: None)
    assert devices.choose_device("cuda").precision == precision


def test_no_network_makes_a_tensor_off_its_own_device():
    """Any tensor that is made without a device lands on `meta` here, and cannot be combined with the others."""
    torch.manual_seed(0)
    image, prompt, detail = torch.rand(1, 64, 96, 3) * 255, torch.zeros(1, 16, 24), torch.tensor([1])
    segmenter, predictor, windows = map(load_network, ("finder", "reader", "windows"))
    with torch.device("meta"):
        features = windows.train().look(image)
        outputs = (
            segmenter(image),
            predictor(image, prompt, detail)[2].logits,
            *windows.outline(features, features.peaks(3)[1]),
        )
    assert all(output.is_cpu and output.isfinite().all() for output in outputs)


def test_reduced_precision_gives_the_same_roofs(scene, tmp_path, monkeypatch):
    reference, corner = shapes(scene.roofs, "faces"), scene.outlines[0].envelope
    monkeypatch.setattr(models, "_kept", lambda *_: models.RoofModels(None, devices.Device("cpu", torch.bfloat16)))
    vectorize_roofs(scene.raster, tmp_path / "roofs.gpkg", area=corner)
    assert (
        f1([face for face in reference if corner.contains(face.centroid)], shapes(tmp_path / "roofs.gpkg", "faces"))
        == 1
    )


@pytest.mark.cuda
@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")
def test_cuda_agrees_with_the_cpu(scene, tmp_path):
    for device in "cpu", "cuda":
        assert vectorize_roofs(scene.raster, tmp_path / f"{device}.gpkg", device=device).device == device
    assert f1(shapes(tmp_path / "cpu.gpkg", "faces"), shapes(tmp_path / "cuda.gpkg", "faces")) > 0.95


@pytest.mark.cuda
@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")
def test_cuda_finds_the_cpus_windows():
    photo = np.full((600, 800, 3), 200, np.uint8)
    for top, left in itertools.product(range(60, 500, 170), range(70, 700, 140)):
        photo[top : top + 100, left : left + 66] = 245
        photo[top + 5 : top + 95, left + 5 : left + 31] = photo[top + 5 : top + 95, left + 35 : left + 61] = 40, 50, 70
    cpu, cuda = (load_window_predictor(device=device).detect(photo).quads for device in ("cpu", "cuda"))
    assert len(cpu) == len(cuda) == 15 and np.abs(cpu[:, None] - cuda).max((2, 3)).min(1).max() < 1
