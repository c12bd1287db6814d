import torch
from gradients import not_learning, perturbed
from mansard.engine.modeling.segmenter import PRESETS, SegmenterNetwork


def test_every_part_learns():
    torch.manual_seed(0)
    network = perturbed(SegmenterNetwork(PRESETS["compact"]))
    network(255 * torch.rand(4, 64, 64, 3)).square().mean().backward()
    assert not_learning(network) == []
