import ast
import subprocess
import sys
import tomllib
import zipfile
from collections import Counter, defaultdict
from configparser import ConfigParser
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from itertools import takewhile

import pytest

MAY_IMPORT = {
    "engine": {"engine"},
    "training": {"training", "engine"},
    "cli": {"cli", "training", "engine"},
    "plugin": {"plugin"},
}


def imports(root, package):
    """Each import's module and what it imports, as lists of names."""
    for path in (root / package).rglob("*.py"):
        home = ".".join(["mansard", *path.relative_to(root).parts[:-1]])
        module = [*home.split("."), path.stem]
        for node in ast.walk(ast.parse(path.read_bytes(), feature_version=(3, 9 if package == "plugin" else 11))):
            if isinstance(node, ast.Import):
                yield from ((module, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                source = resolve_name("." * node.level + (node.module or ""), home).split(".")
                yield from ((module, [*source, alias.name]) for alias in node.names)


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_run_one_way(root, package):
    names = [name for _, name in imports(root, package)]
    assert {name[1] for name in names if name[0] == "mansard"} <= MAY_IMPORT[package] | {
        "durations",
        "limits",
        "renames",
    }
    outside = {name[0] for name in names} - {"mansard"}
    if package == "plugin":
        assert outside <= (sys.stdlib_module_names - {"multiprocessing"}) | {"qgis", "osgeo"}
    else:
        assert not outside & {"qgis", "osgeo", "pickle"}


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_no_two_packages_or_modules_import_each_other(root, package):
    needs = defaultdict(set)
    for module, name in imports(root, package):
        if shared := len(list(takewhile(bool, map(str.__eq__, module, name)))):
            needs[".".join(module[: shared + 1])].add(".".join(name[: shared + 1]))
    assert needs and list(TopologicalSorter(needs).static_order())


def test_what_the_plugins_features_share_imports_no_feature(root):
    features = {"roofs", "facades", "training", "processing", "setup"}
    for shared in "client", "editing", "widgets":
        assert not {name[2] for _, name in imports(root, f"plugin/{shared}") if name[0] == "mansard"} & features


def test_no_package_holds_over_16_modules(root):
    sizes = Counter(path.parent for top in MAY_IMPORT for path in (root / top).rglob("[!_]*.py"))
    assert {folder: size for folder, size in sizes.items() if size > 16} == {}


def test_the_plugin_never_starts_its_own_interpreter_or_extends_its_path(root):
    source = "".join(path.read_text() for path in (root / "plugin").rglob("*.py"))
    assert "sys.executable" not in source and "sys.path" not in source


def test_the_package_and_its_help_load_nothing_heavy():
    code = "import sys, mansard.cli.main; print(*{'torch', 'qgis', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_the_wheel_lists_every_package(root):
    listed = tomllib.loads((root / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = [
        path.parent.relative_to(root).parts
        for top in ("cli", "engine", "training")
        for path in (root / top).rglob("__init__.py")
    ]
    assert set(listed) == {".".join(["mansard", *parts]) for parts in [(), *found]}


def test_the_zip_keeps_the_plugin_repositorys_rules(root, tmp_path):
    subprocess.run([sys.executable, root / "scripts/build-zip", tmp_path], check=True)
    (path,) = tmp_path.iterdir()
    metadata = ConfigParser()
    with zipfile.ZipFile(path) as zipped:
        assert all(
            member.filename.startswith("mansard/") and not member.external_attr >> 16 & 0o111
            for member in zipped.infolist()
        )
        assert {"mansard/LICENSE", "mansard/resources/models/roofs/reader.safetensors"} <= set(zipped.namelist())
        metadata.read_string(zipped.read("mansard/metadata.txt").decode())
    assert path.stat().st_size < 25_000_000
    assert all(
        metadata["general"][key] for key in ("name", "description", "about", "author", "email", "repository", "tracker")
    )
    assert metadata["general"]["version"] == tomllib.loads((root / "pyproject.toml").read_text())["project"]["version"]
