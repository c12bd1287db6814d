"""Keeps the result of each piece of work on disk, so that a job that was stopped need not do it again."""

import gzip
import hashlib
import json
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import shapely


def method_digest(model_files: Iterable[Path]) -> str:
    """Of the engine's code and a model."""
    files = [*sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix), *model_files]
    return hashlib.sha256(b"".join(hashlib.sha256(path.read_bytes()).digest() for path in files)).hexdigest()


def _plain(value: Any) -> dict[str, Any]:
    if isinstance(value, shapely.Geometry):
        return {"wkb": value.wkb.hex()}
    if isinstance(value, np.ndarray):
        return {"array": value.tolist(), "type": value.dtype.str}
    return {"kind": type(value).__name__, "fields": list(vars(value).values())}


def _packed(value: Any) -> bytes:
    return json.dumps(value, default=_plain).encode()


class ResultCache:
    """A result is filed under the job's `fingerprint` and its own task, so no other job or task can get it."""

    def __init__(self, folder: Path, fingerprint: str, kinds: Iterable[type]) -> None:
        """`kinds` are the dataclasses that the results are made of."""
        self._folder, self._job = folder, fingerprint[:16]
        self._kinds = {kind.__name__: kind for kind in kinds}
        self.is_begun = any(folder.glob(f"{self._job}-*"))
        for path in folder.glob("*.json.gz"):
            if not path.name.startswith(self._job):
                path.unlink(missing_ok=True)

    def _restored(self, plain: dict[str, Any]) -> Any:
        if "wkb" in plain:
            return shapely.from_wkb(bytes.fromhex(plain["wkb"]))
        if "array" in plain:
            return np.array(plain["array"], plain["type"])
        return self._kinds[plain["kind"]](*plain["fields"])

    def entry(self, task: Any) -> Path:
        return self._folder / f"{self._job}-{hashlib.sha256(_packed(task)).hexdigest()[:24]}.json.gz"

    def recall(self, entry: Path) -> Any:
        """None if the entry is missing, or was being written when the job was killed."""
        try:
            return json.loads(gzip.decompress(entry.read_bytes()), object_hook=self._restored)
        except (OSError, EOFError, zlib.error, ValueError):
            return None

    def keep(self, entry: Path, result: Any) -> None:
        self._folder.mkdir(exist_ok=True)
        entry.write_bytes(gzip.compress(_packed(result), 1))
