"""Gets uv, the installer. A plugin's zip may hold no executables, and QGIS's Python may have no pip."""

from __future__ import annotations

import hashlib
import html
import io
import os
import platform
import re
import shutil
import sys
import tarfile
import zipfile
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urljoin

from ...renames import move
from ..client.processes import clean_environment, run
from ..common import IsCancelled, PluginError, home
from .network import Network

VERSION = "0.14.0"
NAME = "uv.exe" if os.name == "nt" else "uv"
RELEASES = "https://github.com/astral-sh/uv/releases/download"
# An Intel build of QGIS on Apple silicon reports x86_64, but the kernel's version still tells.
ARM = platform.machine().lower() in ("arm64", "aarch64") or "RELEASE_ARM64" in platform.version()
CPU = "aarch64" if ARM else "x86_64"
WHEEL_TAG, RELEASE_FILE = {
    "win32": ("win_arm64" if ARM else "win_amd64", f"uv-{CPU}-pc-windows-msvc.zip"),
    "darwin": ("macosx.*arm64" if ARM else "macosx.*x86_64", f"uv-{CPU}-apple-darwin.tar.gz"),
}.get(sys.platform, (f"manylinux.*{CPU}", f"uv-{CPU}-unknown-linux-gnu.tar.gz"))


def _checked(archive: bytes, sha256: str) -> bytes:
    if sha256 and hashlib.sha256(archive).hexdigest() != sha256:
        raise PluginError("The download of uv does not match its checksum. Try again.")
    return archive


def _from_index(network: Network, is_cancelled: IsCancelled) -> bytes:
    page = f"{network.index.rstrip('/')}/uv/"
    links = map(html.unescape, re.findall(r'href="([^"]+)"', network.download(page, is_cancelled).decode()))
    link = next(
        (link for link in links if re.search(rf"uv-{re.escape(VERSION)}-py3-none-{WHEEL_TAG}.*\.whl", link)), None
    )
    if not link:
        raise PluginError(f"Your package index does not offer uv {VERSION} for this computer.")
    return _checked(network.download(urljoin(page, link), is_cancelled), link.partition("#sha256=")[2])


def _from_release(network: Network, is_cancelled: IsCancelled) -> bytes:
    url = f"{RELEASES}/{VERSION}/{RELEASE_FILE}"
    return _checked(network.download(url, is_cancelled), network.download(f"{url}.sha256", is_cancelled).decode()[:64])


def _archive(network: Network, is_cancelled: IsCancelled) -> bytes:
    if network.index:
        return _from_index(network, is_cancelled)
    # Networks that allow package indexes often bar the rest. Elsewhere than on Linux, `python3` may be a shop's stub.
    if sys.platform == "linux" and (python := shutil.which("python3", path=clean_environment()["PATH"])):
        with suppress(PluginError), TemporaryDirectory() as folder:
            pip = [python, "-m", "pip", "download", "--only-binary=:all:", "--no-deps", "-d", folder, f"uv=={VERSION}"]
            run(pip, lambda line: None, is_cancelled, network.variables)
            return next(Path(folder).glob("*.whl")).read_bytes()
    return _from_release(network, is_cancelled)


def _program_in(archive: bytes) -> bytes:
    if archive.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(archive)) as zipped:
            return zipped.read(next(name for name in zipped.namelist() if name.split("/")[-1] == NAME))
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        member = tar.extractfile(next(each for each in tar if each.isfile() and each.name.split("/")[-1] == NAME))
        return member.read() if member else b""


def get_uv(network: Network, is_cancelled: IsCancelled) -> Path:
    program = home() / f"uv-{VERSION}" / NAME
    if not program.exists():
        program.parent.mkdir(parents=True, exist_ok=True)
        draft = program.with_suffix(".draft")
        draft.write_bytes(_program_in(_archive(network, is_cancelled)))
        draft.chmod(0o755)
        move(draft, program)
    return program
