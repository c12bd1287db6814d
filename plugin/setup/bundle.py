"""Unpacks an offline bundle, which scripts/build-bundle makes."""

from __future__ import annotations

import json
import sys
import zipfile
from pathlib import Path

from ..client import environment
from ..common import CancelledError, IsCancelled, PluginError, Report
from .uv import ARM


def unpack(bundle: Path, target: Path, report: Report, is_cancelled: IsCancelled) -> str:
    """Returns the version of the Python that the bundle's libraries are for."""
    try:
        with zipfile.ZipFile(bundle) as zipped:
            about = json.loads(zipped.read("bundle.json"))
            if about["platform"] != [sys.platform, "arm" if ARM else "x86"]:
                raise PluginError(
                    f"This bundle is for {' '.join(about['platform'])}. Make one on a computer like this one."
                )
            if about["pins"] != environment.pins_digest():
                raise PluginError("This bundle is for another version of Mansard. Make a new one.")
            for index, member in enumerate(members := zipped.infolist()):
                if is_cancelled():
                    raise CancelledError
                path = Path(zipped.extract(member, target))
                path.chmod(0o755 if member.is_dir() or member.external_attr >> 16 & 0o100 else 0o644)
                if index % 2000 == 0:
                    report(0.8 * index / len(members), f"Unpacking file {index + 1:,} of {len(members):,}…")
    except (zipfile.BadZipFile, KeyError, ValueError) as error:
        raise PluginError(f"{bundle.name} is not an engine bundle, or is damaged.", repr(error)) from error
    return str(about["python"])
