"""Tunes the C library's allocator for running a network again and again."""

import ctypes
import platform

TRIM_THRESHOLD, MMAP_THRESHOLD = -1, -3
"""The numbers of these settings for glibc's `mallopt`."""


def keep_freed_memory() -> None:
    """glibc hands each large activation back to the system, and faulting it in again is a fifth of the work."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(MMAP_THRESHOLD, 32 << 20)
        mallopt(TRIM_THRESHOLD, 256 << 20)
