"""Model folders: `card.json`, and safetensors weights for each network that the card lists."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from ..errors import InputError
from . import segmenter
from .cards import BUNDLED, CARD, FORMAT, read_card
from .cornerformer import presets
from .cornerformer.network import CornerFormer
from .quadwindow import presets as window_presets
from .quadwindow.network import QuadWindow

NETWORKS: dict[str, tuple[Any, Any]] = {
    "reader": (CornerFormer, presets),
    "finder": (segmenter.SegmenterNetwork, segmenter),
    "windows": (QuadWindow, window_presets),
}
"""Each role's class, and the module that has its `Config` and `PRESETS`."""

BLANK_SHARE = 0.05
"""More than the layers that start at zero hold."""
STEP = ":step"
"""Ends the name of the tensor by which a tensor of whole numbers is multiplied."""


def _stored(weights: dict[str, Tensor], small: bool) -> dict[str, Tensor]:
    stored = {}
    for name, value in weights.items():
        value = value.cpu()
        is_matrix = value.ndim > 1 and value.is_floating_point()
        if small and is_matrix and value.numel() > 10_000:
            step = stored[name + STEP] = (
                value.abs().amax(tuple(range(1, value.ndim)), keepdim=True).clamp(min=1e-9) / 127
            )
            value = (value / step).round().to(torch.int8)
        elif is_matrix:
            value = value.half()
        stored[name] = value
    return {name: value.contiguous() for name, value in stored.items()}


def _restored(stored: dict[str, Tensor]) -> dict[str, Tensor]:
    return {
        name: value * stored[name + STEP] if value.dtype == torch.int8 else value
        for name, value in stored.items()
        if not name.endswith(STEP)
    }


def _check_intact(weights: dict[str, Tensor]) -> None:
    """A copy that broke off may be filled up with zeros or ones. It would load, and then find nothing anywhere."""
    blank = sum(value.numel() for value in weights.values() if not value.any())
    if blank > BLANK_SHARE * sum(value.numel() for value in weights.values()):
        raise ValueError("some of its weights are blank")
    if not all(value.isfinite().all() for value in weights.values()):
        raise ValueError("some of its weights are not numbers")


def new_network(role: str, preset: str) -> Any:
    """An untrained network on an ImageNet backbone, which is downloaded."""
    network, sizes = NETWORKS[role]
    if preset not in sizes.PRESETS:
        raise InputError(f"The {role} has no preset {preset!r}. Choose {' or '.join(sizes.PRESETS)}.")
    try:
        return network(sizes.PRESETS[preset], pretrained=True)
    except OSError as error:
        raise InputError(
            "A preset starts from ImageNet weights, and they cannot be downloaded from huggingface.co."
        ) from error


def folder_with(role: str, model: Path | None) -> Path:
    """The model if it has a network in this role, and otherwise the bundled one that does."""
    return model if model and role in read_card(model)["networks"] else BUNDLED[role]


def load_network(role: str, model: Path | None = None) -> Any:
    folder = folder_with(role, model)
    network_class, sizes = NETWORKS[role]
    architecture = read_card(folder)["networks"][role]
    try:
        network = network_class(sizes.Config(**architecture))
        _check_intact(weights := load_file(folder / f"{role}.safetensors"))
        network.load_state_dict(_restored(weights))
    except (OSError, SafetensorError, RuntimeError, TypeError, ValueError, AttributeError, KeyError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"The model {folder} is damaged ({reason}). Copy or train it again.") from error
    return network.eval()


def save_model(folder: Path, networks: dict[str, Any], card: dict[str, Any], small: bool = False) -> None:
    """Stores weights in 16 bits. `small` takes 8, for the plugin's zip; that would round a short fine-tuning away."""
    folder.mkdir(parents=True, exist_ok=True)
    for role, network in networks.items():
        save_file(_stored(network.state_dict(), small), folder / f"{role}.safetensors")
    architecture = {role: asdict(network.config) for role, network in networks.items()}
    text = json.dumps({"format": FORMAT, **card, "networks": architecture}, indent=2, ensure_ascii=False)
    (folder / CARD).write_text(text + "\n", encoding="utf-8")
