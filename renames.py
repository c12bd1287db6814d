"""Renaming that outlasts a virus scan. The plugin and the engine both import this, so it needs only Python 3.9."""

import os
import time
from contextlib import suppress
from pathlib import Path

RETRY_SECONDS = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2) if os.name == "nt" else ()
"""On Windows, antivirus software locks new files while it reads them."""


def move(source: Path, target: Path) -> None:
    """Renames a file over `target`, or a folder to it."""
    for pause in RETRY_SECONDS:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)
