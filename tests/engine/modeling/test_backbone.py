import pytest
import torch
from mansard.engine.modeling.convnext import Block
from torch.nn import functional as F


@pytest.mark.parametrize(("skip_chance", "kept"), [(0.0, {6}), (0.5, {1, 2, 3, 4, 5}), (0.9999, {0})])
def test_a_block_learns_as_its_plain_formula_does(skip_chance, kept):
    torch.manual_seed(0)
    block, features = Block(8, skip_chance).to(memory_format=torch.channels_last), torch.randn(6, 8, 5, 9)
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
