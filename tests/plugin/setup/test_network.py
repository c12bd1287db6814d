"""Downloads from a server on loopback, and the choice of a proxy."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from qgis.core import QgsNetworkAccessManager, QgsNetworkRequestParameters
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, Qt, QThread
from qgis.PyQt.QtNetwork import QNetworkProxy, QNetworkProxyFactory, QNetworkReply
from servers import qgis_proxy, serving


@pytest.fixture
def download(app, qtbot):
    """Fetches in another thread, while the main one makes and breaks connections as a busy QGIS does."""

    def download(urls, is_cancelled=lambda: False):
        def is_done():
            for each in [QObject() for _ in range(50)]:
                each.destroyed.disconnect(each.destroyed.connect(lambda: None))
            return job.done()

        with ThreadPoolExecutor(1) as pool:
            job = pool.submit(lambda: [app.dock.engine.downloader.get(url, is_cancelled) for url in urls])
            qtbot.waitUntil(is_done, timeout=120_000)
        return job.result()

    return download


def test_downloads_are_made_on_the_main_thread_and_follow_redirects(download):
    def answer(request):
        return (
            (200, {}, request.path.encode())
            if "moved" in request.path
            else (302, {"Location": f"/moved{request.path}"}, b"")
        )

    def note(request):
        threads.append(int(request.originatingThreadId(), 16))

    threads, created = [], QgsNetworkAccessManager.instance().requestAboutToBeCreated[QgsNetworkRequestParameters]
    created.connect(note, Qt.ConnectionType.DirectConnection)
    with serving(answer) as url:
        assert download([f"{url}/{n}" for n in range(50)]) == [f"/moved/{n}".encode() for n in range(50)]
    created.disconnect(note)
    assert threads == [sip.unwrapinstance(QThread.currentThread())] * 50


def test_a_failed_download_names_its_host(download):
    from mansard.plugin.common import PluginError

    with serving(lambda request: (503, {}, b"")) as url, pytest.raises(PluginError, match=r"127.0.0.1 cannot be"):
        download([url])


def test_a_cancelled_download_is_aborted(download, qtbot):
    from mansard.plugin.common import CancelledError

    asked, over = threading.Event(), threading.Event()

    def stall(request):
        asked.set()
        over.wait(60)
        return 200, {}, b""

    with serving(stall) as url:
        with pytest.raises(CancelledError):
            download([url], asked.is_set)
        replies = QgsNetworkAccessManager.instance().findChildren
        qtbot.waitUntil(lambda: not any(reply.isRunning() for reply in replies(QNetworkReply)))
        over.set()


def test_the_proxy_is_that_of_the_real_url(monkeypatch):
    """As a system's proxy script does, this one answers by host, and QGIS's own settings name no proxy."""
    from mansard.plugin.setup.network import installer_variables

    class Script(QNetworkProxyFactory):
        def queryProxy(self, query):
            if query.url().host() == "intranet.invalid":
                return [QNetworkProxy(QNetworkProxy.ProxyType.NoProxy)]
            return [QNetworkProxy(QNetworkProxy.ProxyType.HttpProxy, f"for-{query.url().host()}", 8080)]

    monkeypatch.setattr(QgsNetworkAccessManager, "proxyFactory", lambda self: Script())
    assert installer_variables("")["HTTPS_PROXY"] == "http://for-pypi.org:8080"
    own = installer_variables("https://intranet.invalid/simple")
    assert (own["HTTPS_PROXY"], own["NO_PROXY"]) == ("http://for-github.com:8080", "intranet.invalid")


def test_an_index_that_qgis_reaches_directly_is_reached_so_by_the_installer():
    from mansard.plugin.setup.network import installer_variables

    with qgis_proxy("http://127.0.0.1:3128", noProxyUrls=["https://intranet.invalid"]):
        variables = installer_variables("https://intranet.invalid/simple")
    assert (variables["HTTPS_PROXY"], variables["NO_PROXY"]) == ("http://127.0.0.1:3128", "intranet.invalid")
