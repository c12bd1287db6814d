"""Checks that a loss reaches every part of a network."""

import torch


def perturbed(network):
    """As after a first step. A layer that starts at zero passes no gradient on until then."""
    with torch.no_grad():
        for parameter in network.parameters():
            if not parameter.any():
                parameter.normal_(std=0.01)
    return network


def not_learning(network):
    """The trainable parameters whose gradient is missing, all zeros or not finite."""
    return [
        name
        for name, each in network.named_parameters()
        if each.requires_grad and (each.grad is None or not each.grad.any() or not each.grad.isfinite().all())
    ]
