from itertools import islice

import numpy as np
import pytest
import torch
from gradients import not_learning, perturbed
from mansard.engine.modeling.cornerformer.direction_corners import propose_corners
from mansard.engine.modeling.cornerformer.network import CornerFormer
from mansard.engine.modeling.cornerformer.presets import PRESETS
from mansard.engine.roofs.detail import Detail
from mansard.engine.roofs.graph import Graph
from mansard.engine.runtime.devices import choose_device
from mansard.training.batches import batches
from mansard.training.datasets.indexes import ROOFS, read_index
from mansard.training.datasets.roofs import examples_of
from mansard.training.tasks.cornerformer.targets import direction_maps
from mansard.training.tasks.cornerformer.task import RoofTask


def proposed(corners, edges, stride):
    maps = direction_maps(Graph(np.array(corners), np.array(edges)), (64 // stride,) * 2, stride)
    return propose_corners(torch.from_numpy(maps)[None].logit(1e-6), stride, 20).xy[0].numpy()


def distances(true, found):
    return np.linalg.norm(np.array(true)[:, None] - found, axis=2).min(1)


@pytest.mark.parametrize("stride", [1, 2])
def test_corners_come_back_from_their_targets_between_pixels(stride):
    corners = [[10.3, 12.8], [50.6, 11.1], [48.2, 40.45], [9.9, 44.4]]
    found = proposed(corners, [[0, 1], [1, 2], [2, 3], [3, 0]], stride)
    assert len(found) == 4 and distances(corners, found).max() < 0.05


def test_the_two_ends_of_a_tiny_edge_stay_apart():
    corners = [[30, 30], [33, 30], [30, 10], [33, 50]]
    found = proposed(corners, [[0, 1], [0, 2], [1, 3]], 1)
    assert len(found) == 4 and distances(corners, found).max() < 0.3


def test_the_paper_preset_has_the_papers_size_and_every_part_learns():
    torch.manual_seed(0)
    network = perturbed(CornerFormer(PRESETS["paper"]))
    assert sum(parameter.numel() for parameter in network.parameters()) == pytest.approx(46.97e6, rel=0.1)
    network.corner_decoder.maps.bias.data.zero_()
    features, _, edges = network(torch.rand(2, 64, 64, 3) * 255, torch.rand(2, 16, 16), torch.tensor([0, 2]))
    assert features.maps.shape == (2, 6, 64, 64)
    sum(each.square().mean() for each in (features.maps, edges.logits, edges.boosted)).backward()
    assert not_learning(network) == []


def test_the_training_losses_reach_every_part(scene):
    torch.manual_seed(0)
    network = perturbed(CornerFormer(PRESETS["compact"]))
    task = RoofTask([examples_of(read_index(scene.roof_index, ROOFS)[:3], Detail.MAIN)])
    for batch in islice(batches(task.draw, 0, 0, 1, choose_device("cpu")), 4):
        sum(task.losses(network, batch).values()).backward()
    assert not_learning(network) == []


@pytest.mark.parametrize("bias", [-20.0, 20.0])
def test_a_crop_with_no_corners_or_too_many_is_no_error(bias):
    torch.manual_seed(0)
    network = CornerFormer(PRESETS["compact"]).eval()
    network.corner_decoder.maps.bias.data.fill_(bias)
    with torch.inference_mode():
        _, corners, edges = network(torch.rand(1, 160, 160, 3) * 255, torch.zeros(1, 40, 40), torch.tensor([1]))
    assert corners.xy.shape[1] <= network.config.max_corners and edges.logits.isfinite().all()
    assert edges.candidates.real.any() == (bias > 0)
