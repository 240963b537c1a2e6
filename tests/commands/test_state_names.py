"""How --state finds its outputs and inputs."""

import pytest

from harness.models import parse_model


def model_with(ties):
    """Each output negates its input."""
    inputs = ", ".join(f'float[2] "{name}"' for name in ties.values())
    outputs = ", ".join(f'float[2] "{name}"' for name in ties)
    nodes = " ".join(f'"{output}" = Neg("{name}")' for output, name in ties.items())
    return parse_model(f"states ({inputs}) => ({outputs}) {{ {nodes} }}")


CACHE = {"logits": "ids", "new.0.key": "old.0.key", "new.0.value": "old.0.value", "new.11.key": "old.11.key"}


@pytest.mark.parametrize(
    ("names", "argument", "tied"),
    [
        (CACHE, "new.*=old.*", ["new.0.key", "new.0.value", "new.11.key"]),
        (CACHE, "new.*.key=old.*.key", ["new.0.key", "new.11.key"]),
        ({"y*": "x*", "y1": "x1"}, "y*=x*", ["y*"]),
        ({"a=1": "b1", "a": "b"}, "a=*=b*", ["a=1"]),
    ],
)
def test_a_wildcard_ties_every_match(commands, names, argument, tied):
    states = commands.info(commands.compile(model_with(names), "--state", argument))["states"]
    assert states == [{"output": output, "input": names[output]} for output in tied]


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("present.*=old.*", "does not name an output"),
        ("new.*=old.0.key", "does not name an output"),
        ("new.*=past.*", "ties the output 'new.0.key' to 'past.0.key', but no input has that name"),
    ],
)
def test_a_wildcard_that_leaves_something_out_is_refused(commands, argument, cause):
    assert cause in commands.refusal(model_with(CACHE), "--state", argument)
