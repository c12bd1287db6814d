"""Set-up, against an index and a proxy on loopback. The index has the real uv, and one package that stands for the
engine's libraries by pointing at those that the tests already have."""

import base64
import hashlib
import io
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from driver import ENGINE_PYTHON, features
from servers import qgis_proxy, serving


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o100755 << 16
            file.writestr(member, content)
    return archive.getvalue()


@pytest.fixture(scope="module")
def uv():
    return Path(ENGINE_PYTHON).with_name("uv").read_bytes()


@pytest.fixture(scope="module")
def libraries():
    from mansard.plugin.client.processes import clean_environment

    where = "import pathlib, affine; print(pathlib.Path(affine.__file__).parents[1])"
    return subprocess.check_output([ENGINE_PYTHON, "-I", "-c", where], env=clean_environment(), text=True)


@pytest.fixture
def fresh(app, tmp_path, monkeypatch):
    """A computer with no engine, whose plugin folder has spaces in its path."""
    from mansard.plugin.client import environment

    folder = tmp_path / "Application Support"
    folder.mkdir()
    (folder / "requirements.txt").write_text("libraries\n")
    (folder / "pins.txt").write_text("libraries==1\n")
    monkeypatch.setattr(environment, "REQUIREMENTS", folder / "requirements.txt")
    monkeypatch.setattr(environment, "PINS", folder / "pins.txt")
    monkeypatch.setenv("MANSARD_HOME", str(folder / "Mansard"))
    monkeypatch.setenv("PATH", os.pathsep.join([str(Path(ENGINE_PYTHON).resolve().parent), os.environ["PATH"]]))
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    monkeypatch.delenv("MANSARD_PYTHON")
    for name in "NO_PROXY", "no_proxy", "http_proxy":
        monkeypatch.delenv(name, raising=False)
    app.dock.tabs.setCurrentIndex(3)
    app.dock.engine.refresh()
    return environment


@pytest.fixture
def index(uv, libraries):
    from mansard.plugin.setup.uv import CPU, VERSION

    about = {
        "METADATA": "Metadata-Version: 2.1\nName: libraries\nVersion: 1\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": "",
    }
    files = {
        f"uv-{VERSION}-py3-none-manylinux_2_17_{CPU}.whl": zipped({f"uv-{VERSION}.data/scripts/uv": uv}),
        "libraries-1-py3-none-any.whl": zipped(
            {"libraries.pth": libraries, **{f"libraries-1.dist-info/{k}": v for k, v in about.items()}}
        ),
    }

    def answer(request):
        name = request.path.rstrip("/").split("/")[-1]
        if name in files:
            return 200, {}, files[name]
        links = [
            f'<a href="/{file}#sha256={hashlib.sha256(files[file]).hexdigest()}">{file}</a>'
            for file in files
            if file.startswith(name)
        ]
        return 200, {"Content-Type": "text/html"}, "".join(links).encode()

    return answer


def test_one_button_sets_up_repairs_and_updates_the_engine(app, fresh, index, scene, monkeypatch):
    tab, paths = app.dock.engine, list(sys.path)
    app.add(scene.raster)
    assert tab.install.text() == "Set up the engine" and "GB to download" in tab.size_note.text()
    with serving(index) as url:
        monkeypatch.setenv("UV_DEFAULT_INDEX", url)
        app.press(tab.install)
        app.press(tab.progress.cancel)
        app.settle()
        assert fresh.state().name in ("MISSING", "BROKEN") and not app.errors
        app.press(tab.install)
        app.settle()
    assert fresh.state().name == "READY" and "Self-test: " in tab.log.toPlainText(), tab.log.toPlainText()
    assert len(features(app.vectorize(), "buildings")) == 9
    assert app.plugin.engine.worker.python == fresh.python_in(fresh.folder()) and sys.path == paths
    fresh.PINS.write_text("libraries==2\n")
    tab.refresh()
    assert tab.install.text() == "Update the engine"
    fresh.python_in(fresh.folder()).unlink()
    tab.refresh()
    assert tab.install.text() == "Repair the engine"


def test_the_installer_goes_through_qgis_proxy_with_its_password(app, fresh, index, monkeypatch):
    from mansard.plugin.setup.installer import Installer

    served = []

    def proxy(request):
        if request.headers["Proxy-Authorization"] != f"Basic {base64.b64encode(b'ann:p@ss/word').decode()}":
            return 407, {"Proxy-Authenticate": 'Basic realm="office"'}, b""
        served.append(request.path)
        return index(request)

    monkeypatch.setattr(Installer, "_self_test", lambda self: None)
    with serving(proxy) as address, qgis_proxy(address, User="ann", Password="p@ss/word"):
        monkeypatch.setenv("UV_DEFAULT_INDEX", "http://index.invalid")
        app.press(app.dock.engine.install)
        app.settle()
    assert not app.errors, app.errors[0].log
    assert any("/uv-" in path for path in served) and any("/libraries-1" in path for path in served)


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxy_that_wants_a_windows_login_leads_to_the_offline_bundle(app, fresh, monkeypatch, scheme):
    """QGIS can answer such a proxy and uv cannot, so it is uv's own request that fails."""
    from mansard.plugin.setup import installer

    monkeypatch.setattr(installer, "get_uv", lambda *_: Path(ENGINE_PYTHON).with_name("uv"))
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"{scheme}://index.invalid")
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    with serving(lambda request: (407, {"Proxy-Authenticate": "NTLM"}, b"")) as address, qgis_proxy(address):
        app.press(app.dock.engine.install)
        app.settle()
    assert "NTLM" in str(app.errors[0]) and "offline bundle" in str(app.errors[0]), app.errors[0].log


def test_uv_comes_from_its_release_without_pip_and_is_checked(fresh, monkeypatch):
    from mansard.plugin.common import PluginError
    from mansard.plugin.setup import uv

    archive, digest = zipped({"uv-release/uv": b"program"}), "0" * 64
    monkeypatch.setenv("PATH", "")
    network = uv.Network("", {}, lambda url, _: digest.encode() if url.endswith("sha256") else archive)
    with pytest.raises(PluginError, match="checksum"):
        uv.get_uv(network, lambda: False)
    digest = hashlib.sha256(archive).hexdigest()
    assert uv.get_uv(network, lambda: False).read_bytes() == b"program"


def test_an_offline_bundle_sets_the_engine_up_and_a_wrong_one_leaves_it_working(
    app, fresh, index, libraries, root, tmp_path
):
    from mansard.plugin.client.processes import run

    shutil.copytree(root / "scripts", tmp_path / "scripts")
    shutil.copy(root / "renames.py", tmp_path)
    shutil.copytree(fresh.PINS.parent, tmp_path / "resources/engine")
    options = ["--torch", "index", "--without-python", "--python", Path(libraries).parent.name[len("python") :]]
    with serving(index) as url:
        variables = {"UV_DEFAULT_INDEX": url, "UV_NO_CACHE": "1", "PATH": str(Path(ENGINE_PYTHON).parent)}
        run(
            [ENGINE_PYTHON, tmp_path / "scripts/build-bundle", tmp_path / "engine.zip", *options],
            print,
            lambda: False,
            variables,
        )
    app.dock.engine.use_bundle(str(tmp_path / "engine.zip"))
    app.settle()
    assert fresh.state().name == "READY" and not app.errors
    fresh.PINS.write_text("libraries==2\n")
    app.dock.engine.use_bundle(str(tmp_path / "engine.zip"))
    app.settle()
    assert "another version" in str(app.errors[0]) and fresh.state().name == "OUTDATED"


def test_use_this_python_takes_only_one_that_works(app, fresh, tmp_path):
    from mansard.plugin.client.processes import clean_environment

    subprocess.run(
        [ENGINE_PYTHON, "-I", "-m", "venv", "--without-pip", tmp_path / "bare"], check=True, env=clean_environment()
    )
    app.dock.engine.use_python(str(tmp_path / "bare/bin/python"))
    app.settle()
    assert "No module named" in str(app.errors[0]) and fresh.state().name == "MISSING"
    app.dock.engine.use_python(ENGINE_PYTHON)
    app.settle()
    assert fresh.engine_python() == Path(ENGINE_PYTHON)
    assert [line.split(":")[0] for line in app.dock.engine.log.toPlainText().splitlines()] == [
        "Python",
        "Libraries",
        "Device",
        "Models",
        "Self-test",
    ]


def test_the_engine_inherits_nothing_of_qgis(app, scene, monkeypatch):
    names = (
        "PYTHONHOME",
        "PYTHONPATH",
        "PROJ_DATA",
        "GDAL_DATA",
        "LD_LIBRARY_PATH",
        "DYLD_LIBRARY_PATH",
        "QT_PLUGIN_PATH",
    )
    app.add(scene.raster)
    app.plugin.engine.stop()
    with monkeypatch.context() as patch:
        for name in names:
            patch.setenv(name, "/of/qgis")
        app.roof_controller.warm_up("")
        app.settle()
    variables = dict(
        line.split("=", 1)
        for line in Path(f"/proc/{app.plugin.engine.worker.process.pid}/environ").read_text().split("\0")
        if line
    )
    assert not set(names) & set(variables)
    assert sys.prefix == "/usr" or f"{sys.prefix}/bin" not in variables["PATH"].split(os.pathsep)


def test_the_users_certificates_reach_the_installer_and_those_of_qgis_do_not(monkeypatch, tmp_path):
    from mansard.plugin.client.processes import clean_environment

    monkeypatch.setenv("OSGEO4W_ROOT", str(tmp_path / "QGIS"))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "QGIS/bin/curl-ca-bundle.crt"))
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path / "office"))
    assert {"SSL_CERT_FILE", "SSL_CERT_DIR"} & set(clean_environment()) == {"SSL_CERT_DIR"}


def test_the_panel_installs_the_build_that_suits_the_card(fresh, monkeypatch):
    from mansard.plugin.setup import installer

    commands = []
    monkeypatch.setattr(installer, "torch_build", lambda environment: "cu126")
    monkeypatch.setattr(installer, "get_uv", lambda *_: "uv")
    monkeypatch.setattr(installer, "run", lambda command, *more: commands.append(list(command)))
    installer.Installer(installer.Network("", {}, None), lambda share, text: None, lambda: False).from_index()
    assert commands[-2][-2:] == ["--torch-backend", "cu126"]


def test_set_up_removes_no_folder_of_the_users(fresh, monkeypatch):
    from mansard.plugin.setup import installer

    mine = [fresh.folder().with_name(name) / "mine.txt" for name in ("downloads", "engine-before", "engine")]
    for path in mine:
        path.parent.mkdir(parents=True)
        path.touch()
    monkeypatch.setattr(installer, "get_uv", lambda *_: "uv")
    monkeypatch.setattr(installer, "run", lambda *_: None)
    set_up = installer.Installer(installer.Network("own", {}, None), lambda share, text: None, lambda: False).from_index
    with pytest.raises(installer.PluginError, match="may be yours"):
        set_up()
    mine.pop().unlink()
    set_up()
    assert all(path.exists() for path in mine)


def test_an_engine_that_starts_in_qgis_own_python_is_refused(app, scene, monkeypatch):
    app.add(scene.raster)
    app.plugin.engine.stop()
    monkeypatch.setattr(sys, "prefix", str(Path(ENGINE_PYTHON).parent.parent))
    app.press(app.run.start)
    app.settle()
    assert "not an environment of its own" in str(app.errors[0]) and app.plugin.engine.worker is None
