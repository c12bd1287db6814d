"""Puts a trained model in its folder. Of what is there already, only the old model's own files are replaced."""

from contextlib import ExitStack
from pathlib import Path

from ..engine.errors import InputError
from ..engine.io.outputs import check_output
from ..engine.io.provenance import back_up_if_edited
from ..engine.modeling.cards import BUNDLED, CARD, read_card
from ..renames import move

PICTURE, SKIPPED = "comparison.jpg", "skipped.gpkg"


def own_files(folder: Path) -> list[str]:
    """The names that training may have written in a model's folder."""
    try:
        roles = read_card(folder)["networks"].keys() & BUNDLED
    except InputError:
        raise InputError(f"{folder} exists and is not a model, so it is not replaced. Choose another output.") from None
    return [CARD, *(f"{role}.safetensors" for role in roles), PICTURE, SKIPPED]


def check_model_output(output: Path, overwrite: bool, base: Path | None) -> None:
    check_output(output, overwrite, filter(None, [base, *BUNDLED.values()]))
    if output.exists():
        own_files(output)
        check_output(output / SKIPPED, overwrite)


def put_model(draft: Path, output: Path) -> None:
    """Moves the files of `draft` to `output`, and leaves the old ones beside `draft`. A fault undoes it all."""
    if not output.exists():
        move(draft, output)
        return
    back_up_if_edited(output / SKIPPED)
    (old := draft.with_name("replaced")).mkdir()
    # The card leaves first and arrives last, so that no card ever describes other weights.
    moves = [(output / name, old / name) for name in own_files(output) if (output / name).is_file()]
    moves += [(file, output / file.name) for file in sorted(draft.iterdir(), key=lambda file: file.name == CARD)]
    with ExitStack() as undo:
        for source, target in moves:
            move(source, target)
            undo.callback(move, target, source)
        undo.pop_all()
