"""onnxc lists its mutators, leaves them out, and shows the graph after each."""

from xml.etree import ElementTree

import pytest

from commands.models import SAMPLE, loop
from harness.commands import call
from harness.models import noise


def listed(commands, *flags):
    return [line.split()[-1] for line in commands.onnxc("--list-mutators", *flags).stdout.splitlines()[2:]]


def test_the_list_follows_the_flags(commands):
    assert listed(commands).count("fold-constants") > 1
    assert "fold-constants" not in listed(commands, "-O0") + listed(commands, "--disable", "Fold-Constants")
    assert "synthetic-uint8" in listed(commands, "--type", "qasymm8", "--synthetic")


def test_a_disabled_mutator_does_not_run(commands):
    def operators(*flags):
        plan = commands.check_model(SAMPLE, [noise(1, 1, 28, 28)], flags)
        return {step["op"] for step in commands.info(plan)["steps"]}

    assert not operators() & {"BatchNormalization", "Clip"}
    assert {"BatchNormalization", "Clip"} <= operators(
        "--disable", "lower-batch-norms,fuse-residuals-and-activations"
    )


def test_the_model_survives_the_loss_of_any_mutator(commands):
    for name in set(listed(commands)):
        commands.check_model(SAMPLE, [noise(1, 1, 28, 28)], ["--disable", name])


def test_the_graph_is_written_after_each_mutator(commands, tmp_path):
    folder = tmp_path / "new/graphs"
    commands.onnxc(SAMPLE, "--dump-graph", folder)
    stems = ["imported", *(f"{index:02}-{name}" for index, name in enumerate(listed(commands)))]
    assert {file.name for file in folder.iterdir()} == {
        stem + end for stem in stems for end in (".txt", ".dot")
    }
    for end, batchnorm in ((".txt", "= BatchNorm"), (".dot", '"BatchNorm')):
        assert batchnorm in (folder / f"imported{end}").read_text()
        assert batchnorm not in (folder / f"{stems[-1]}{end}").read_text()


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ('a"]; b -> c [x="', None),
        ("\\N &amp; {<b>|é}\\", None),
        ("two\nlines", "two\\nlines"),
        ("n" * 20000, "n" * 120 + "..."),
    ],
    ids=range(4),
)
def test_graphviz_shows_any_name_as_text(commands, tmp_path, name, shown):
    model = loop()
    model.graph.node[0].attribute[0].g.node[1].name = name
    commands.onnxc(commands.save(model), "-O0", "--dump-graph", tmp_path)
    drawn = ElementTree.fromstring(call("dot", "-Tsvg", tmp_path / "imported.dot").stdout)
    assert {shown or name, "Loop", "Sin"} <= {element.text for element in drawn.findall(".//{*}text")}
