"""Times a call in this process, or the command from a cold start. Needs Linux or macOS."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

LAUNCH = Path(__file__).parents[2] / "cli" / "launch.py"
MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_gb: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} s of CPU, {self.peak_gb:.2f} GB at most"


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def best(work: Callable[[], object], rounds: int = 3) -> float:
    """The first round warms up."""
    return min(seconds(work) for _ in range(rounds))


def command(*arguments: object) -> Usage:
    """On Linux, the peak memory is never below what this process holds as it starts the command."""
    line, began = [sys.executable, "-I", str(LAUNCH), *map(str, arguments)], time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, line, os.environ), 0)
    if status:
        sys.exit(f"mansard {arguments[0]} failed.")
    return Usage(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * MAXRSS_BYTES / 1e9)
