import inspect
import typing

import mansard
import pytest


@pytest.mark.parametrize("name", mansard.__all__)
def test_every_public_name_is_typed_and_in_the_manual(root, name):
    manual, thing = (root / "docs/reference.md").read_text("utf-8"), getattr(mansard, name)
    assert thing.__doc__ and name in manual
    if inspect.isfunction(thing):
        assert set(typing.get_type_hints(thing)) == {*inspect.signature(thing).parameters, "return"}
        assert all(parameter in manual for parameter in inspect.signature(thing).parameters)
