"""A model's card: its format version, architecture, data, terms and scores. Reading one needs no torch."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from ...limits import MODEL_FILE_MB
from ..errors import InputError

FORMAT = 3
CARD = "card.json"
MODELS = Path(__file__).parents[2] / "resources" / "models"
BUNDLED = {"reader": MODELS / "roofs", "finder": MODELS / "buildings", "windows": MODELS / "windows"}


def read_card(folder: Path) -> dict[str, Any]:
    for path in filter(os.path.isfile, model_files(folder)):
        if path.stat().st_size > MODEL_FILE_MB * 10**6:
            raise InputError(
                f"{path} is over {MODEL_FILE_MB} MB, the limit for a model's file. Copy or train it again."
            )
    try:
        card: dict[str, Any] = json.loads((folder / CARD).read_bytes())
        later, networks = card["format"] > FORMAT, dict(card.get("networks", {}))
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{folder} is not a model: a model is a folder with a {CARD}.") from None
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"The card of the model {folder} is damaged ({error}). Copy or train it again.") from error
    if later:
        raise InputError(f"The model {folder} has format {card['format']}, from a later Mansard. Upgrade to use it.")
    if not networks.keys() & BUNDLED:
        raise InputError(f"The card of the model {folder} lists no network. Copy or train it again.")
    return card


def digest_of(content: bytes) -> str:
    """The `digest` of an entry in a card's `data`. Scanners for secrets take bare hexadecimal digits for a key."""
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def data_digests(card: dict[str, Any]) -> set[str]:
    """The digests of all that a model was trained on. Cards of 0.3.0 and before have them under `sha256`."""
    return {entry.get("digest") or f"sha256:{entry.get('sha256')}" for entry in card.get("data", [])}


def model_files(folder: Path) -> list[Path]:
    return [folder / CARD, *sorted(folder.glob("*.safetensors"))]


def model_name(folder: Path) -> str:
    """With the start of a digest of its weights, since a model that is trained again keeps its name."""
    card = read_card(folder)
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in model_files(folder)[1:])).hexdigest()
    return f"{card.get('name') or folder.name} ({card.get('date', 'undated')}, {digest[:8]})"


def version_of(model: str | Path | None) -> tuple[Path | None, tuple[int, ...]]:
    """A model's folder and when its files were written: the key under which its loaded networks are kept."""
    if model is None:
        return None, ()
    read_card(folder := Path(model))
    return folder.resolve(), tuple(path.stat().st_mtime_ns for path in model_files(folder))
