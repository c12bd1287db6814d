"""Downloads for a background task, made on the main thread.

A request that a task made itself would be destroyed there while it holds one of Qt's locks and waits for the GIL,
and QGIS would freeze. So the task gets only bytes.
"""

from __future__ import annotations

from concurrent.futures import Future, wait

from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtCore import QObject, QUrl, pyqtSignal, pyqtSlot
from qgis.PyQt.QtNetwork import QNetworkReply, QNetworkRequest

from ..common import CancelledError, IsCancelled, PluginError

PROXY_REFUSED = (
    "The proxy refused the login. Check the user and password in Settings > Options > Network. The installer cannot "
    "use a Windows login (NTLM or Kerberos): behind such a proxy, choose Other ways to set up > Install from an "
    "offline bundle."
)


def _failure(reply: QNetworkReply) -> PluginError:
    if reply.error() == QNetworkReply.NetworkError.ProxyAuthenticationRequiredError:
        return PluginError(PROXY_REFUSED, reply.errorString())
    advice = "Check the proxy in Settings > Options > Network, or use an offline bundle."
    return PluginError(f"{reply.url().host()} cannot be reached. {advice}", reply.errorString())


class Downloader(QObject):
    """Give it a parent on the main thread, so that it is destroyed there too. It fetches one file at a time."""

    _wanted = pyqtSignal(str, object)
    _given_up = pyqtSignal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._pending: dict[QNetworkReply, Future[bytes]] = {}
        self._wanted.connect(self._start)

    def get(self, url: str, is_cancelled: IsCancelled) -> bytes:
        """Call this in the task. It fetches through QGIS, which knows the proxy and its password."""
        content: Future[bytes] = Future()
        self._wanted.emit(url, content)
        while not wait([content], 0.1).done:
            if is_cancelled():
                self._given_up.emit()
                raise CancelledError
        return content.result()

    @pyqtSlot(str, object)  # type: ignore[untyped-decorator]
    def _start(self, url: str, content: Future[bytes]) -> None:
        request, attribute = QNetworkRequest(QUrl(url)), QNetworkRequest.Attribute
        request.setAttribute(attribute.RedirectPolicyAttribute, QNetworkRequest.RedirectPolicy.NoLessSafeRedirectPolicy)
        request.setAttribute(attribute.CacheLoadControlAttribute, QNetworkRequest.CacheLoadControl.AlwaysNetwork)
        request.setAttribute(attribute.CacheSaveControlAttribute, False)
        reply = QgsNetworkAccessManager.instance().get(request)
        self._pending[reply] = content
        reply.finished.connect(self._finish)
        self._given_up.connect(reply.abort)

    @pyqtSlot()  # type: ignore[untyped-decorator]
    def _finish(self) -> None:
        content = self._pending.pop(reply := self.sender())
        if reply.error() == QNetworkReply.NetworkError.NoError:
            content.set_result(bytes(reply.readAll()))
        else:
            content.set_exception(_failure(reply))
        reply.deleteLater()
