"""docs/reference.md lists every command, option and public name."""

import inspect
import re
import typing

import mansard
import pytest
from mansard.cli.main import app
from typer.main import get_command

COMMANDS = {name: command for name, command in get_command(app).commands.items() if not command.hidden}


def words_in_rows(root, *starts):
    """Those of the table rows that begin in one of these ways."""
    lines = (root / "docs/reference.md").read_text("utf-8").splitlines()
    return set(re.findall(r"[\w-]+", " ".join(line for line in lines if line.startswith(starts))))


@pytest.mark.parametrize("name", mansard.__all__)
def test_every_public_name_is_typed_and_in_the_manual(root, name):
    thing = getattr(mansard, name)
    assert thing.__doc__ and name in words_in_rows(root, "")
    if inspect.isfunction(thing):
        parameters = set(inspect.signature(thing).parameters)
        assert set(typing.get_type_hints(thing)) == {*parameters, "return"}
        assert parameters <= words_in_rows(root, f"| `{name}(")


@pytest.mark.parametrize("name", COMMANDS)
def test_the_manual_has_each_commands_options_and_no_others(root, name):
    options = {spelling for each in COMMANDS[name].params for spelling in each.opts if spelling.startswith("--")}
    own = {word for word in words_in_rows(root, f"| `mansard {name}") if word.startswith("--")}
    assert name in words_in_rows(root, "| `mansard ")
    assert own <= options <= own | words_in_rows(root, "| `-")
