"""The user's package index and proxy."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import quote

from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtNetwork import QNetworkProxy, QNetworkProxyFactory, QNetworkProxyQuery

from ..common import IsCancelled, setting
from .download import Downloader
from .package_sources import configured_index

PACKAGE_URLS = "https://pypi.org/simple/", "https://files.pythonhosted.org/", "https://download.pytorch.org/whl/"
PYTHON_URLS = "https://github.com/astral-sh/", "https://releases.astral.sh/"
"""Where uv goes by default."""


def own_index() -> str:
    """Empty for the default."""
    return str(setting("index", "")) or configured_index()


def _proxy_for(url: str) -> str:
    """As QGIS would choose it, from its own settings or the system's script. Empty for a direct connection."""
    query = QNetworkProxyQuery(QUrl(url))
    proxy = QgsNetworkAccessManager.instance().proxyFactory().queryProxy(query)[0]
    if proxy.type() == QNetworkProxy.ProxyType.DefaultProxy:
        proxy = QNetworkProxyFactory.systemProxyForQuery(query)[0]
    if not proxy.hostName():
        return ""
    scheme = "socks5h" if proxy.type() == QNetworkProxy.ProxyType.Socks5Proxy else "http"
    login = f"{quote(proxy.user(), safe='')}:{quote(proxy.password(), safe='')}@" if proxy.user() else ""
    return f"{scheme}://{login}{proxy.hostName()}:{proxy.port()}"


def installer_variables(index: str) -> dict[str, str]:
    """Passes the index, the proxy and the system's certificates on to uv, which takes one proxy for all hosts."""
    variables = {"UV_SYSTEM_CERTS": "1", "NO_COLOR": "1", **({"UV_DEFAULT_INDEX": index} if index else {})}
    proxies = {url: _proxy_for(url) for url in (*([index] if index else PACKAGE_URLS), *PYTHON_URLS)}
    if proxy := next(filter(None, proxies.values()), ""):
        direct = [*(url for url in proxies if not proxies[url]), *QgsNetworkAccessManager.instance().noProxyList()]
        variables["HTTP_PROXY"] = variables["HTTPS_PROXY"] = proxy
        variables["NO_PROXY"] = ",".join(dict.fromkeys(QUrl.fromUserInput(url).host() for url in direct if url))
    return variables


@dataclass(frozen=True)
class Network:
    """All that a set-up in the background needs of QGIS's network. Make it on the main thread."""

    index: str
    variables: dict[str, str]
    download: Callable[[str, IsCancelled], bytes]

    @classmethod
    def current(cls, downloader: Downloader) -> Network:
        return cls(index := own_index(), installer_variables(index), downloader.get)
