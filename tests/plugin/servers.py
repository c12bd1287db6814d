"""Small servers on loopback."""

from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from qgis.core import QgsNetworkAccessManager, QgsSettings


@contextmanager
def serving(answer):
    """Yields the server's address. `answer` takes the request and returns a status, headers and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = answer(self)
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_CONNECT = do_GET

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def qgis_proxy(address, **more):
    """Sets the proxy as QGIS's options do."""
    values = {"Enabled": True, "Type": "HttpProxy", "Host": "127.0.0.1", "Port": address.split(":")[2], **more}
    for name, value in values.items():
        QgsSettings().setValue(f"proxy/{name}" if name[0].islower() else f"proxy/proxy{name}", value)
    QgsNetworkAccessManager.instance().setupDefaultProxyAndCache()
    try:
        yield
    finally:
        QgsSettings().remove("proxy")
        QgsNetworkAccessManager.instance().setupDefaultProxyAndCache()
