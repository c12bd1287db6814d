"""The user's own models: one folder each, outside the plugin, so that they survive its upgrades."""

from __future__ import annotations

import json
import re
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any
from uuid import uuid4
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...limits import MODEL_FILE_MB
from ...renames import move
from ..common import PluginError, home
from ..files import numbered, writing

CARD, PICTURE, SKIPPED = "card.json", "comparison.jpg", "skipped.gpkg"
KINDS = {"reader": "roofs", "finder": "roofs", "windows": "windows"}
"""What each network that a card may list is for."""
MOST_CARD_BYTES = 10**6


class Events(QObject):
    changed = pyqtSignal()
    chosen = pyqtSignal(object)
    """With the `Model` that is to be used from now on."""


events = Events()


@dataclass
class Model:
    folder: Path
    card: dict[str, Any]

    @property
    def name(self) -> str:
        return str(self.card.get("name") or self.folder.name)

    @property
    def kinds(self) -> set[str]:
        return {KINDS[role] for role in self.card["networks"]}

    @property
    def files(self) -> list[str]:
        return [CARD, *(f"{role}.safetensors" for role in self.card["networks"])]

    def entry(self, *keys: str) -> Any:
        """A nested entry of the card, or None. An imported card may hold anything."""
        value: Any = self.card
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value


def _model(folder: Path, card: bytes) -> Model:
    model = Model(folder, json.loads(card))
    if not model.kinds:
        raise ValueError("its card lists no network")
    return model


def read_model(folder: Path) -> Model | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return _model(folder, (folder / CARD).read_bytes())
    return None


def models() -> list[Model]:
    found = filter(None, map(read_model, (home() / "models").glob("[!.]*")))
    return sorted(found, key=lambda model: model.name.casefold())


@contextmanager
def _drafts(beside: Path) -> Iterator[Path]:
    """Not a `TemporaryDirectory`: on Windows, what is moved out of one stays readable by its owner alone."""
    with writing(beside):
        (folder := beside.with_name(f".mansard-{uuid4().hex[:8]}")).mkdir(parents=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def free_name(name: str) -> str:
    taken = {model.name for model in models()}
    return next(each for each in numbered(name) if each not in taken)


def _write_card(model: Model, name: str) -> None:
    model.card["name"] = name
    with _drafts(model.folder / CARD) as drafts:
        (drafts / CARD).write_text(json.dumps(model.card, indent=2) + "\n", encoding="utf-8")
        move(drafts / CARD, model.folder / CARD)


def add(model: Model, name: str) -> Model:
    """Moves a model into the library, under a name and in a folder that are still free."""
    _write_card(model, free_name(name))
    stem = re.sub(r"\W+", "-", name.lower())[:40].strip("-") or "model"
    folder = next(each for each in (home() / "models" / f"{stem}-{n}" for n in count(1)) if not each.exists())
    with _drafts(folder):
        move(model.folder, folder)
    events.changed.emit()
    return Model(folder, model.card)


def rename(model: Model, name: str) -> None:
    """The folder keeps its name, since settings and Processing models point to it."""
    if not name.strip():
        raise PluginError("A model needs a name.")
    if name.strip() != model.name:
        _write_card(model, free_name(name.strip()))
        events.changed.emit()


def delete(model: Model) -> None:
    """Only Mansard's own files go, and the folder if that empties it. Of a linked folder, only the link goes."""
    with _drafts(model.folder) as drafts:
        if model.folder.resolve() != model.folder.parent.resolve() / model.folder.name:
            model.folder.unlink()
        else:
            # An open layer is what Windows would refuse, so it goes first, while the model is still whole.
            for name in SKIPPED, PICTURE, *model.files:
                with suppress(FileNotFoundError):
                    move(model.folder / name, drafts / name)
            with suppress(OSError):
                model.folder.rmdir()
    events.changed.emit()


def export(model: Model, path: Path) -> None:
    """The card and the weights. The pictures and skipped labels stay here: they are the user's own data."""
    with _drafts(path) as drafts:
        with ZipFile(drafts / path.name, "w", ZIP_DEFLATED, strict_timestamps=False) as zipped:
            for name in model.files:
                zipped.write(model.folder / name, name)
        move(drafts / path.name, path)


def import_model(path: Path) -> Model:
    """Takes only a card and the weights that it lists, and under names of our own."""
    with _drafts(home() / "models" / path.name) as drafts:
        try:
            with ZipFile(path) as zipped:
                members = {member.filename.rpartition("/")[2]: member for member in zipped.infolist()}
                if members[CARD].file_size > MOST_CARD_BYTES:
                    raise ValueError("its card is over 1 MB")
                with zipped.open(members[CARD]) as card:
                    model = _model(drafts / "model", card.read(MOST_CARD_BYTES))
                if max(members[name].file_size for name in model.files) > MODEL_FILE_MB * 10**6:
                    raise ValueError(f"one of its files is over {MODEL_FILE_MB} MB")
                model.folder.mkdir()
                for name in model.files:
                    with zipped.open(members[name]) as source, (model.folder / name).open("wb") as target:
                        shutil.copyfileobj(source, target)
        except KeyError as error:
            raise PluginError(f"{path.name} is not a model of Mansard: {error} is missing or unknown.") from error
        except (BadZipFile, EOFError, OSError, RuntimeError, TypeError, ValueError, zlib.error) as error:
            raise PluginError(f"{path.name} cannot be imported: {error}.") from error
        return add(model, model.name)
