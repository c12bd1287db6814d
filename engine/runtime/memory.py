"""Tunes memory use for running a network again and again."""

import ctypes
import os
import platform

TRIM_THRESHOLD, MMAP_THRESHOLD = -1, -3
"""The numbers of these settings for glibc's `mallopt`."""
KERNEL_CACHES = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "320", "LRU_CACHE_CAPACITY": "1"}
"""oneDNN's own, and PyTorch's copy of it in each thread."""


def limit_kernel_caches() -> None:
    """Nearly every batch of roofs has a new shape, and 1,024 kernels take a gigabyte. Call it before a network runs."""
    for name, capacity in KERNEL_CACHES.items():
        os.environ.setdefault(name, capacity)


def keep_freed_memory() -> None:
    """glibc hands each large activation back to the system, and faulting it in again is a fifth of the work."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(MMAP_THRESHOLD, 32 << 20)
        mallopt(TRIM_THRESHOLD, 256 << 20)
