"""Fine-tunes the roof predictor on CornerFormer's `outdoor` benchmark, and predicts its splits for the referee.

    python benchmarks/outdoor.py FOLDER train MINUTES
    python benchmarks/outdoor.py FOLDER val|test

FOLDER holds the benchmark as roof indexes, and gets the model and `found-SPLIT.jsonl`. Its licence forbids passing on
the data, or weights that saw it.
"""

import json
import sys
from pathlib import Path

import numpy as np
from mansard.engine.roofs.detail import Detail
from mansard.training.api import train
from mansard.training.validation.evaluation import evaluate

OFFSET_PX = 2
"""The labels lie this far right of and below the image's edges."""
METRES_PER_PIXEL = 0.2


def rewrite(source: Path, target: Path, shift: float) -> Path:
    rows = [json.loads(line) for line in source.read_text().splitlines()]
    for row in rows:
        row |= {"corners": np.add(row["corners"], shift).tolist(), "metres_per_pixel": METRES_PER_PIXEL}
    target.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return target


def main(folder: Path, split: str, minutes: str = "10") -> None:
    index, model = rewrite(folder / f"{split}.jsonl", folder / f"aligned-{split}.jsonl", -OFFSET_PX), folder / "model"
    if split == "train":
        train("roofs", [(index, Detail.MAIN)], model, minutes=float(minutes))
    else:
        evaluate("roofs", index, model=model, save=(found := folder / f"found-{split}.jsonl"), overwrite=True)
        rewrite(found, found, OFFSET_PX)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
