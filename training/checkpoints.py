"""Tensors with a note beside them, in files that a killed run cannot leave half-written."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from ..engine.errors import InputError
from ..renames import move


def write(path: Path, tensors: dict[str, Tensor], **notes: Any) -> None:
    packed = {name: value.contiguous() for name, value in tensors.items()}
    save_file(packed, draft := path.with_suffix(".draft"), {name: json.dumps(note) for name, note in notes.items()})
    move(draft, path)


def read(path: Path, note: str) -> tuple[dict[str, Tensor], Any]:
    try:
        with safe_open(path, "pt") as file:
            return load_file(path), json.loads(file.metadata()[note])
    except SafetensorError as error:
        raise InputError(f"The checkpoint {path} is damaged. Delete its folder to start anew.") from error


def save(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer, state: dict[str, Any]) -> None:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for index, moments in optimiser.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": value for name, value in moments.items()}
    write(path, tensors, state=state)


def resume(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer) -> dict[str, Any]:
    """Puts back what `save` stored, and returns its state."""
    tensors, state = read(path, "state")
    parts: dict[str, dict[str, Tensor]] = {}
    for key, value in tensors.items():
        owner, name = key.split("/")
        parts.setdefault(owner, {})[name] = value
    network.load_state_dict(parts.pop("network"))
    # The fused optimiser needs its moments laid out in memory as their parameters are.
    parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
    moments = {
        int(index): {
            k: v.clone() if k == "step" else torch.empty_like(parameters[int(index)]).copy_(v) for k, v in part.items()
        }
        for index, part in parts.items()
    }
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
    return state
