"""The user's package index and proxy."""

from __future__ import annotations

import configparser
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from qgis.core import QgsBlockingNetworkRequest, QgsFeedback, QgsNetworkAccessManager
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtNetwork import QNetworkProxy, QNetworkRequest

from ..common import IsCancelled, PluginError, cancelling, primed, setting

INDEX_VARIABLES = "UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL"


def _pip_files() -> list[Path]:
    """In the order in which pip reads them, so that a later one wins."""
    if sys.platform == "win32":
        files = [Path(os.environ.get(name, ""), "pip", "pip.ini") for name in ("PROGRAMDATA", "USERPROFILE", "APPDATA")]
    else:
        folders = ["/etc/xdg/pip", "/etc", ".pip", "Library/Application Support/pip", ".config/pip"]
        files = [Path(Path.home(), folder, "pip.conf") for folder in folders]
    return [*files, Path(os.environ.get("PIP_CONFIG_FILE", os.devnull))]


def own_index() -> str:
    """The index named in the dock, the environment or pip's settings, which uv does not read. Empty for the default."""
    pip = configparser.RawConfigParser(strict=False)
    for path in _pip_files():
        # On Windows, pip writes the local code page, and an editor may add a byte order mark.
        with suppress(OSError, configparser.Error):
            pip.read_string(path.read_text("utf-8-sig", "replace"))
    from_pip = [pip.get(section, "index-url", fallback="") for section in ("install", "global")]
    return str(next(filter(None, [setting("index", ""), *map(os.environ.get, INDEX_VARIABLES), *from_pip]), ""))


def proxy_for_task() -> Callable[[], None]:
    """Call this on the main thread and its result in the task, since pooled threads keep the proxy they began with."""
    main = QgsNetworkAccessManager.instance()
    proxy = QNetworkProxy(main.fallbackProxy()), main.excludeList(), main.noProxyList()
    return lambda: QgsNetworkAccessManager.instance().setFallbackProxyAndExcludes(*proxy)


def installer_variables() -> dict[str, str]:
    """Passes the index, QGIS's proxy and the system's certificates on to uv."""
    variables = {"UV_SYSTEM_CERTS": "1", "NO_COLOR": "1"}
    if own_index():
        variables["UV_DEFAULT_INDEX"] = own_index()
    manager = QgsNetworkAccessManager.instance()
    proxy = manager.fallbackProxy()
    if proxy.hostName():
        scheme = "socks5h" if proxy.type() == QNetworkProxy.ProxyType.Socks5Proxy else "http"
        login = f"{quote(proxy.user(), safe='')}:{quote(proxy.password(), safe='')}@" if proxy.user() else ""
        variables["HTTP_PROXY"] = variables["HTTPS_PROXY"] = f"{scheme}://{login}{proxy.hostName()}:{proxy.port()}"
        if direct := [QUrl.fromUserInput(url).host() for url in manager.noProxyList() if url]:
            variables["NO_PROXY"] = ",".join(direct)
    return variables


def download(url: str, is_cancelled: IsCancelled) -> bytes:
    """Fetches through QGIS, which knows the proxy and its password."""
    request = primed(QgsBlockingNetworkRequest())
    with cancelling(QgsFeedback(), is_cancelled) as feedback:
        failed = request.get(QNetworkRequest(QUrl(url)), True, feedback) != QgsBlockingNetworkRequest.ErrorCode.NoError
    if failed:
        raise PluginError(
            f"{QUrl(url).host()} cannot be reached. Check the proxy in Settings > Options > Network, "
            "or use an offline bundle.",
            request.errorMessage(),
        )
    return bytes(request.reply().content())
