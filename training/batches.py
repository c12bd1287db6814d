"""Brings batches to the network. Other processes draw them ahead for a GPU, which would otherwise mostly wait."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from ..engine.runtime.devices import Device

Batch = dict[str, Any]
"""Arrays, which reach the network as tensors on its device, and other labels, which stay as they are."""


def stacked(examples: Sequence[Batch]) -> Batch:
    return {name: np.stack([example[name] for example in examples]) for name in examples[0]}


@dataclass(frozen=True)
class _Steps(Dataset[Batch]):
    draw: Callable[[Generator, int], Batch]
    seed: int
    scale: int

    def __getitem__(self, step: int) -> Batch:
        return self.draw(np.random.default_rng([self.seed, step]), self.scale)


def _as_tensors(batch: Batch) -> Batch:
    return {name: torch.from_numpy(part) if isinstance(part, np.ndarray) else part for name, part in batch.items()}


def _on_one_thread(worker: int) -> None:
    cv2.setNumThreads(0)


def batches(
    draw: Callable[[Generator, int], Batch], seed: int, first: int, scale: int, device: Device
) -> Iterator[Batch]:
    """The batches of step `first` and on. Each depends only on the seed, its step and `scale`."""
    cuda = device.name == "cuda"
    loader = DataLoader(
        _Steps(draw, seed, scale),
        batch_size=None,
        sampler=itertools.count(first),
        num_workers=device.loaders,
        collate_fn=_as_tensors,  # type: ignore[arg-type]
        pin_memory=cuda,
        worker_init_fn=_on_one_thread,
    )
    for batch in loader:
        yield {
            name: part.to(device.name, non_blocking=cuda) if isinstance(part, Tensor) else part
            for name, part in batch.items()
        }
