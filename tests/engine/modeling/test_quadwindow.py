import numpy as np
import pytest
import shapely
import torch
from gradients import not_learning, perturbed
from mansard.engine.facades.geometry.quads import distinct, is_convex, ordered
from mansard.engine.modeling.quadwindow.attention import _grids
from mansard.engine.modeling.quadwindow.network import QuadWindow
from mansard.engine.modeling.quadwindow.perspective import homography, project
from mansard.engine.modeling.quadwindow.presets import PRESETS
from mansard.engine.modeling.tensors import cell_centres, sample
from mansard.training.batches import stacked
from mansard.training.datasets.facades import Facade
from mansard.training.tasks.quadwindow.losses import alignment, perpendicularity, window_losses
from mansard.training.tasks.quadwindow.targets import targets

SQUARE = np.array([[0.0, 0], [0, 1], [1, 1], [1, 0]])


def batch(*windows):
    rng = np.random.default_rng(0)
    views = [Facade(rng.integers(256, size=(96, 96, 3), dtype=np.uint8), np.array(w, object)) for w in windows]
    arrays = stacked([{"image": view.image, **targets(view, 8, rng)} for view in views])
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def test_the_matrix_starts_at_the_identity_and_cannot_collapse():
    torch.manual_seed(0)
    assert homography(torch.zeros(1, 4))[0].equal(torch.eye(3))
    matrices = homography(50 * torch.randn(200, 4))
    assert torch.allclose(torch.linalg.det(matrices), torch.ones(200), atol=1e-5)
    assert (1 - matrices[:, 2, :2].abs().sum(1)).min() > 0.1


def test_features_come_back_from_the_rectified_frame_to_where_they_were():
    features = torch.zeros(1, 1, 30, 40)
    places = cell_centres(features).T.reshape(1, 2, 30, 40)
    there, back = _grids(features, homography(torch.tensor([[0.2, -0.3, 0.5, 0.2]])), torch.tensor([320.0, 240]))
    assert (sample(sample(places, there), back) - places)[..., 3:-3, 3:-3].abs().max() < 0.003


def test_the_two_shape_losses_alone_undo_a_perspective():
    true, surrogates = torch.tensor([[0.1, -0.25, 0.5, -0.3]]), torch.zeros(1, 4, requires_grad=True)
    grid = torch.tensor(np.array([SQUARE * 0.2 + (x, y) for x in (-0.6, 0, 0.4) for y in (-0.5, 0.3)])).float()
    seen = project(homography(true).inverse(), grid.view(1, -1, 2))
    optimiser = torch.optim.Adam([surrogates], 0.01)
    for _ in range(250):
        corners = project(homography(surrogates), seen).view_as(grid)
        edges = torch.nn.functional.normalize(corners.roll(-1, 1) - corners, dim=-1)
        optimiser.zero_grad()
        (alignment(edges) + perpendicularity(edges)).mean().backward()
        optimiser.step()
    assert (surrogates - true).abs().max() < 0.03


@pytest.mark.parametrize("preset", PRESETS)
def test_every_part_learns_and_the_shape_losses_move_no_point(preset):
    torch.manual_seed(0)
    network = perturbed(QuadWindow(PRESETS[preset]))
    losses = window_losses(network, batch([shapely.box(20, 20, 55, 70)], []))
    (losses["align"] + losses["square"]).backward(retain_graph=True)
    assert network.first.shape.weight.grad is None and network.perspective.surrogates.weight.grad.any()
    sum(losses.values()).backward()
    assert not_learning(network) == []


def test_a_window_thinner_than_a_cell_has_targets_too():
    labels = batch([shapely.box(16.5, 10, 19, 40), shapely.box(40, 10, 90, 90)])
    assert set(labels["owner"][0].tolist()) == {0, 1, 2}
    assert labels["centre"][0, 0, :, :4].max() == 1
    assert labels["masks"][0, 2].sum() / 255 == pytest.approx((32 / 1.5) ** 2, rel=0.02)


def test_corners_get_one_order_whatever_order_they_came_in():
    rng = np.random.default_rng(0)
    true = (SQUARE + rng.uniform(-0.1, 0.1, (200, 4, 2))) * (1, 2)
    true[..., 1] += true[..., 0] * rng.uniform(-1, 1, (200, 1))
    assert np.array_equal(ordered(np.array([rng.permutation(quad) for quad in true])), true)
    assert is_convex(true).all() and not is_convex(np.array([[[0, 0], [0, 1], [0.2, 0.2], [1, 0]]])).any()


def test_a_duplicate_is_suppressed_but_what_only_it_overlapped_stays():
    quads = np.array([SQUARE, SQUARE + (0.5, 0), SQUARE + (1, 0), SQUARE * 0.2 + 0.1])
    assert distinct(quads).tolist() == [True, False, True, False]
