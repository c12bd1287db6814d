import subprocess
import sys
from dataclasses import replace

import pytest
import timm
import torch
from mansard.engine.modeling import convnext, segmenter
from mansard.engine.modeling.backbone import Backbone
from mansard.engine.modeling.model_files import load_network, save_model
from torch.nn import functional as F


@pytest.mark.parametrize(("skip_chance", "kept"), [(0.0, {6}), (0.5, {1, 2, 3, 4, 5}), (0.9999, {0})])
def test_a_block_learns_as_its_plain_formula_does(skip_chance, kept):
    torch.manual_seed(0)
    block, features = convnext.Block(8, skip_chance).to(memory_format=torch.channels_last), torch.randn(6, 8, 5, 9)
    torch.nn.init.normal_(block.gain)
    inputs, wanted = [features.requires_grad_(), *block.parameters()], torch.randn_like(features)
    torch.manual_seed(1)
    ours = block(features)
    torch.manual_seed(1)
    chosen = F.dropout(torch.ones(6, 1, 1, 1), skip_chance)
    change = block.narrow(F.gelu(block.widen(block.norm(block.spread(features).permute(0, 2, 3, 1)))))
    plain = features + (change * block.gain * chosen).permute(0, 3, 1, 2)
    assert int(chosen.count_nonzero()) in kept
    torch.testing.assert_close(
        *((each, torch.autograd.grad(each, inputs, wanted)) for each in (ours, plain)), rtol=1e-4, atol=1e-4
    )


@pytest.mark.parametrize("name", ["convnext_pico.d1_in1k", "resnet18"])
@torch.no_grad()
def test_pretrained_weights_give_timms_own_features(name, monkeypatch):
    """No two tensors are alike, so one that lands in the wrong place shows."""
    torch.manual_seed(0)
    theirs, images = timm.create_model(name).eval(), 255 * torch.rand(2, 64, 96, 3)
    for parameter in theirs.parameters():
        parameter += (0.3 if parameter.ndim == 1 else 0.01) * torch.randn_like(parameter)
    monkeypatch.setattr(timm, "create_model", lambda _, pretrained: theirs if pretrained else None)
    ours = Backbone(name, True, True, finest=2).eval()
    pixels = (images.permute(0, 3, 1, 2) - ours.mean) / ours.std
    wanted = theirs.forward_intermediates(pixels, indices=4, intermediates_only=True)
    if name.startswith("convnext"):
        norms = [*(stage.downsample[0] for stage in theirs.stages[1:]), theirs.head.norm]
        wanted = [norm(level) for norm, level in zip(norms, wanted, strict=True)]
    torch.testing.assert_close(ours(images)[2:], wanted, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("name", ["mobilenetv3_small_050", "regnetx_002", "pvt_v2_b0", "mambaout_femto"])
def test_any_feature_pyramid_gives_six_levels_that_a_condition_reaches(name, full):
    torch.manual_seed(0)
    backbone, images = Backbone(name, full, False, finest=1).eval(), 255 * torch.rand(1, 96, 128, 3)
    plain, conditioned = backbone(images), backbone(images, torch.ones(1, backbone.channels[2], 24, 32))
    assert [level.shape[1:] for level in plain] == [
        (width, 96 >> number, 128 >> number) for number, width in enumerate(backbone.channels)
    ]
    assert [one.equal(other) for one, other in zip(plain, conditioned, strict=True)] == [True] * 2 + [False] * 4


def test_a_model_on_another_backbone_is_stored_and_opens_with_no_download(tmp_path, monkeypatch):
    torch.manual_seed(0)
    config, images = replace(segmenter.PRESETS["compact"], backbone="regnetx_002"), 255 * torch.rand(1, 64, 64, 3)
    network = segmenter.SegmenterNetwork(config).eval()
    save_model(tmp_path, {"finder": network}, {})
    monkeypatch.setattr("timm.models._builder.load_pretrained", lambda *_, **__: pytest.fail("it downloads"))
    torch.testing.assert_close(load_network("finder", tmp_path)(images), network(images), rtol=0, atol=0.01)


def test_a_model_with_no_pyramid_is_refused():
    with pytest.raises(ValueError, match="no feature pyramid"):
        Backbone("test_vit", True, False, finest=2)


def test_the_bundled_models_open_without_importing_timm():
    code = """
import sys
from mansard.engine.modeling.model_files import NETWORKS, load_network
print(all(map(load_network, NETWORKS)), "timm" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["True", "False"]
