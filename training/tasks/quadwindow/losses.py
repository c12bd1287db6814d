"""QuadWindow's losses: RepPoints' own, alignment and perpendicularity (section 3.2), and rendering (section 3.3)."""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional as F

from ....engine.modeling.quadwindow.network import Features, QuadWindow
from ....engine.modeling.quadwindow.perspective import centred, project
from ....engine.modeling.tensors import take
from .rasteriser import rasterise
from .targets import MARGIN

PEAKS = 48
"""The network's own likeliest cells join the sampled ones, so that its quality also learns from false windows."""


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.expand_as(values).sum().clamp(min=1)


def _rectified_edges(quads: Tensor, features: Features) -> Tensor:
    """(batch, k, 4, 2) unit edges in the rectified frame. The points are detached: only the matrix learns."""
    points = centred(quads.detach().flatten(1, 2) / features.size, features.size).clamp(-1, 1)
    corners = project(features.rectified_from_photo, points).view_as(quads)
    return F.normalize(corners.roll(-1, 2) - corners, dim=-1, eps=1e-3)


def alignment(edges: Tensor) -> Tensor:
    return edges.abs().amin(-1).mean(-1)


def perpendicularity(edges: Tensor) -> Tensor:
    """Equation 6, with the absolute value that its text has, and less its minimum."""
    return (edges * edges.roll(-1, -2)).sum(-1).abs().expm1().mean(-1)


def _box_error(quads: Tensor) -> Tensor:
    """One less the generalised IoU of the corners' box with the window's, which is the unit square."""
    low, high = quads.amin(-2), quads.amax(-2)
    shared = (high.clamp(max=1) - low.clamp(min=0)).clamp(min=0)
    span, hull = high - low, high.clamp(min=1) - low.clamp(max=0)
    shared, span, hull = (sides[..., 0] * sides[..., 1] for sides in (shared, span, hull))
    union = span + 1 - shared
    return 2 - shared / union - union / hull


def _dense_losses(network: QuadWindow, features: Features, batch: Mapping[str, Tensor]) -> dict[str, Tensor]:
    centre, known = batch["centre"], batch["known"].float()
    focus = (features.centres.sigmoid() - centre).square() * known[..., ::2, ::2]
    errors = F.binary_cross_entropy_with_logits(features.centres, centre, reduction="none")
    verified = network.verify(features.fine).float()
    return {
        "centre": 4 * (errors * focus).sum() / (centre.sum() + 20 * len(centre)),
        "verify": 2 * F.binary_cross_entropy_with_logits(verified, batch["verification"] / 255, known),
    }


def window_losses(network: QuadWindow, batch: Mapping[str, Tensor]) -> dict[str, Tensor]:
    features = network.look(batch["image"])
    chances, peaks = features.peaks(PEAKS)
    cells, sampled = torch.cat([batch["cells"], peaks], 1), batch["cells"].shape[1]
    stages, quality = network.outline(features, cells)

    owner = batch["owner"].gather(1, cells)
    low, high = take(batch["boxes"], owner)[:, :, None].chunk(2, -1)
    in_box, true = (stages - low) / (high - low), take(batch["masks"], owner) / 255
    drawn = rasterise(((in_box + MARGIN) / (1 + 2 * MARGIN)).flatten(0, 2)).unflatten(0, in_box.shape[:3])
    area, owned = true.sum((-2, -1)), (owner > 0).float()
    with torch.no_grad():
        shared = torch.minimum(drawn[-1], true).sum((-2, -1))
        iou = shared / (drawn[-1].sum((-2, -1)) + area - shared).clamp(min=1)
    known = batch["known"][..., ::2, ::2].flatten(1).gather(1, cells).float()
    judged = known * F.pad((chances > 0.05).float(), (sampled, 0), value=0.2)
    losses = _dense_losses(network, features, batch) | {
        "box": 1.5 * _mean(_box_error(in_box), owned),
        "render": 3 * _mean((drawn - true).square().sum((-2, -1)) / area.clamp(min=100), owned),
        "quality": 1.5 * _mean(F.binary_cross_entropy_with_logits(quality, iou, reduction="none"), judged),
    }
    if network.perspective:
        edges = _rectified_edges(stages[-1], features)
        losses |= {"align": _mean(alignment(edges), iou), "square": 0.5 * _mean(perpendicularity(edges), iou)}
    return losses
