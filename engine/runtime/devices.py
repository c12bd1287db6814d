"""Chooses where networks run, and in what precision."""

import sys
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from ..arrays import Array
from ..errors import InputError
from .memory import keep_freed_memory

OLD_CARD = ". This card needs PyTorch's cu126 build, which Reinstall in the Engine tab chooses; a new driver won't help"
Network = TypeVar("Network", bound=nn.Module)


@dataclass(frozen=True)
class Device:
    name: str
    precision: torch.dtype
    remark: str = ""

    def place(self, network: Network) -> Network:
        keep_freed_memory()
        return network.to(self.name, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.name, non_blocking=self.name == "cuda")

    def autocast(self) -> AbstractContextManager[Any]:
        return torch.autocast(self.name, self.precision, enabled=self.precision != torch.float32)

    @property
    def batch_pixels(self) -> int:
        """Pixels in a batch for prediction. A CPU is fastest while the activations stay in its cache."""
        return 150_000 if self.name == "cpu" else 2_000_000

    @property
    def batch_scale(self) -> int:
        """How many times larger than on a CPU a batch for training is: one more for each 2 GB of a card's memory."""
        if self.name != "cuda":
            return 1
        return int(min(1 + torch.cuda.get_device_properties().total_memory // 2e9, 16))

    @property
    def loaders(self) -> int:
        """Processes that draw batches for training. On Windows each holds its own copy of the data."""
        return min(torch.get_num_threads() - 1, 2 if sys.platform == "win32" else 8) if self.name == "cuda" else 0


def _fault(name: str) -> str | None:
    """Why a GPU cannot be used. A driver can list a card for which torch has no kernels, so this convolves on it."""
    try:
        ones = torch.ones(1, 1, 3, 3, device=name, dtype=_on(name).precision)
        nn.functional.conv2d(ones, ones).item()
    except (RuntimeError, AssertionError) as error:
        reason = str(error).strip().splitlines()[0]
        is_old = name == "cuda" and torch.cuda.is_available() and torch.cuda.get_device_capability() < (7, 5)
        return reason + OLD_CARD * is_old
    return None


def _on(name: str) -> Device:
    if name == "cuda":
        # cuDNN compiles its attention anew for each shape, and nearly every batch of roofs has another.
        torch.backends.cuda.enable_cudnn_sdp(False)
        # Cards before Volta compute in fp16 far more slowly than in fp32.
        return Device(name, torch.float16 if torch.cuda.get_device_capability() >= (7, 0) else torch.float32)
    # Without bf16 instructions, or where ONEDNN_MAX_CPU_ISA forbids them, bf16 is many times slower than fp32.
    native_bf16 = (
        name == "cpu" and torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )
    return Device(name, torch.bfloat16 if native_bf16 else torch.float32)


def choose_device(wanted: str = "auto") -> Device:
    """`auto` takes CUDA where it works, and otherwise the CPU."""
    if wanted not in ("auto", "cpu", "cuda", "mps"):
        raise InputError(f"There is no device {wanted!r}. Choose auto, cpu, cuda or mps.")
    if wanted == "auto" and torch.cuda.is_available():
        if not (fault := _fault("cuda")):
            return _on("cuda")
        return replace(_on("cpu"), remark=f"The GPU cannot be used: {fault}")
    if wanted in ("auto", "cpu"):
        return _on("cpu")
    if fault := _fault(wanted):
        raise InputError(f"The device {wanted} cannot be used ({fault}). Choose the device cpu or auto.")
    return _on(wanted)


def describe_device(wanted: str) -> str:
    device = choose_device(wanted)
    precision = str(device.precision).removeprefix("torch.")
    if device.name == "cuda":
        return f"{torch.cuda.get_device_name()}, {precision}"
    if device.name == "mps":
        return f"Apple GPU, {precision}"
    no_gpu = "No CUDA GPU was found." if torch.version.cuda else "This build of PyTorch has no CUDA."
    return (
        f"CPU, {torch.get_num_threads()} threads, {precision}. {device.remark or no_gpu * (wanted == 'auto')}".strip()
    )
