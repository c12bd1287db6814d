from importlib.util import find_spec

import numpy as np
import pytest
import shapely
import torch
from mansard.training.tasks.quadwindow.rasteriser import SIDE, rasterise, with_nvdiffrast, with_torch


def quads(count):
    square = np.array([[0.2, 0.2], [0.2, 0.8], [0.8, 0.8], [0.8, 0.2]])
    return square + np.random.default_rng(0).uniform(-0.13, 0.13, (count, 4, 2))


def test_coverage_is_that_of_the_exact_polygon():
    y, x = np.indices((SIDE, SIDE))
    for quad, drawn in zip(quads(12), rasterise(torch.tensor(quads(12))).numpy(), strict=True):
        exact = shapely.area(shapely.intersection(shapely.box(x, y, x + 1, y + 1), shapely.Polygon(quad * SIDE)))
        assert np.abs(drawn - exact).mean() < 0.002 and np.abs(drawn - exact).max() < 0.15


def test_gradients_are_the_numerical_ones():
    assert torch.autograd.gradcheck(lambda corners: rasterise(corners, 8), torch.tensor(quads(3), requires_grad=True))


def test_a_mask_alone_pulls_a_box_to_its_corners():
    true = torch.tensor(quads(4))
    corners = true.new_tensor([[0.3, 0.3], [0.3, 0.7], [0.7, 0.7], [0.7, 0.3]]).repeat(4, 1, 1).requires_grad_()
    optimiser = torch.optim.Adam([corners], 0.01)
    for _ in range(150):
        optimiser.zero_grad()
        (rasterise(corners) - rasterise(true)).square().sum().backward()
        optimiser.step()
    assert (corners - true).abs().max() < 0.005


@pytest.mark.cuda
@pytest.mark.skipif(not (torch.cuda.is_available() and find_spec("nvdiffrast")), reason="needs CUDA and nvdiffrast")
def test_nvdiffrast_draws_and_pulls_alike():
    corners = torch.tensor(quads(16), dtype=torch.float32, device="cuda", requires_grad=True)
    target = with_torch(corners.detach().roll(1, 0), SIDE)
    drawn = [draw(corners, SIDE) for draw in (with_torch, with_nvdiffrast)]
    pulls = [torch.autograd.grad((each - target).square().sum(), corners)[0].flatten() for each in drawn]
    assert (drawn[0] - drawn[1]).abs().mean() < 0.005
    # nvdiffrast's gradients differ from run to run: on an H100 this was 0.86 and 0.91.
    assert torch.cosine_similarity(*pulls, dim=0) > 0.8
