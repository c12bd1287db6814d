"""`mansard doctor`, and the worker that the QGIS plugin starts."""

import sys
from typing import Any

from typer import Exit

from .options import Device, DeviceName, Model


def doctor(model: Model = None, device: Device = DeviceName.AUTO) -> None:
    """Check the installation. Exits with 1 if something is at fault."""
    from ..engine.doctor import diagnose

    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    for passed, name, finding in diagnose(model, device.value):
        print(f"{name}: {'' if passed else 'FAULT: '}{finding}", flush=True)
        if not passed:
            raise Exit(1)


def _train(emit: Any, **arguments: Any) -> None:
    from ..training.worker import train

    train(emit, **arguments)


def worker() -> None:
    from ..engine.worker.server import serve

    serve(train=_train)
