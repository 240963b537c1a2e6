"""Files as exporters write them, and the messages for those that are wrong."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from harness.commands import ROOT
from harness.models import noise, parse_model

X = noise(2, 3)
WEIGHTS = np.arange(6, dtype=np.float32).reshape(2, 3)
ADD_WEIGHTS = "g (float[2, 3] x) => (float[2, 3] y) { y = Add(x, w) }"
DYNAMIC = "g (float[batch, 3] x) => (float[batch, 3] y) { y = Relu(x) }"


def external(name, shape, **entries):
    tensor = TensorProto(
        name=name, data_type=TensorProto.FLOAT, dims=shape, data_location=TensorProto.EXTERNAL
    )
    for key, value in entries.items():
        tensor.external_data.add(key=key, value=str(value))
    return tensor


def save_with_external_weights(path, **entries):
    model = parse_model(ADD_WEIGHTS)
    model.graph.initializer.append(external("w", [2, 3], **entries))
    path.write_bytes(model.SerializeToString())
    return path


@pytest.mark.parametrize(
    "dtype",
    ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"],
    ids=lambda code: np.dtype(code).name,
)
def test_typed_data_fields(commands, dtype):
    values = np.array([0, 1, -1, 100, -100]).astype(dtype)
    element = helper.np_dtype_to_tensor_dtype(values.dtype)
    model = parse_model("g () => (y) { y = Identity(w) }")
    model.graph.initializer.append(helper.make_tensor("w", element, [5], values, raw=False))
    np.testing.assert_array_equal(commands.run(commands.compile(model), [])[0], values, strict=True)


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_initializer(commands, indices):
    model = parse_model(ADD_WEIGHTS)
    values = numpy_helper.from_array(np.float32([7, 9]), "w")
    sparse = helper.make_sparse_tensor(values, numpy_helper.from_array(np.int64(indices)), [2, 3])
    model.graph.sparse_initializer.append(sparse)
    commands.check_model(model, [X])


def test_constant_in_all_its_forms(commands):
    graph = """g () => (a, b, c, d, e) {
        a = Constant<value = int32[2] {1, 2}>()
        b = Constant<value_float = 1.5>()
        c = Constant<value_floats = [1.5, 2.5]>()
        d = Constant<value_int = 3>()
        e = Constant<value_ints = [4, 5]>()
    }"""
    commands.check_model(parse_model(graph), [])


def test_default_domain_spelled_out_and_an_unused_one(commands):
    model = parse_model(DYNAMIC)
    model.opset_import[0].domain = model.graph.node[0].domain = "ai.onnx"
    model.opset_import.add(domain="ai.onnx.ml", version=99)
    np.testing.assert_array_equal(commands.run(commands.compile(model), [X])[0], np.maximum(X, 0))


def test_declared_shapes_are_not_trusted(commands):
    model = parse_model(
        "g (float[n, n] a, float[1] b, float[1] c) => (float[9] y) { s = Add(a, b)  y = Add(s, c) }"
    )
    model.graph.input[1].type.tensor_type.shape.dim[0].dim_value = -1
    model.graph.input[2].type.tensor_type.ClearField("shape")
    inputs = [X, noise(3), noise(4, 1, 1)]
    np.testing.assert_array_equal(commands.run(commands.compile(model), inputs)[0], sum(inputs))


def test_names_need_not_be_text(commands, tmp_path):
    saved = parse_model("g (float[2, 3] x) => (y) { name = Relu(x)  y = Neg(name) }").SerializeToString()
    (tmp_path / "model.onnx").write_bytes(saved.replace(b"name", b"\xff\x00{}"))
    np.testing.assert_array_equal(
        commands.run(commands.compile(tmp_path / "model.onnx"), [X])[0], -np.maximum(X, 0)
    )


def test_a_long_chain_stored_backwards(commands):
    model = parse_model("g (float[2, 3] v0) => (v20001) { v1 = Neg(v0) }")
    model.graph.node.extend(helper.make_node("Neg", [f"v{at}"], [f"v{at + 1}"]) for at in range(20000, 0, -1))
    np.testing.assert_array_equal(commands.run(commands.compile(model), [X])[0], -X)


REPOSITORY = "hub/models--a--b"
SNAPSHOT = f"{REPOSITORY}/snapshots/1/onnx"
IN_SNAPSHOT = {f"{SNAPSHOT}/m.onnx": "../../../blobs/m", f"{SNAPSHOT}/w.data": "../../../blobs/w"}


def lay_out(folder, model, data, links):
    """Writes the two files and the links. Returns the first link to a model, or else the model."""
    for name in (model, data, *links):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    save_with_external_weights(folder / model, location="./w.data", offset=1)
    (folder / data).write_bytes(b"?" + WEIGHTS.tobytes())
    for name, target in links.items():
        (folder / name).symlink_to(target.format(folder=folder))
    return folder / next((name for name in links if name.endswith(".onnx")), model)


@pytest.mark.parametrize(
    ("model", "data", "links"),
    [
        ("a/m.onnx", "a/store/w", {"a/w.data": "store/w"}),
        ("a/m.onnx", "a/w.data", {"b/m.onnx": "../a/m.onnx", "b/w.data": "{folder}/a/w.data"}),
        (f"{REPOSITORY}/blobs/m", f"{REPOSITORY}/blobs/w", IN_SNAPSHOT),
        (
            f"{REPOSITORY}/blobs/m",
            "hub/blobs/00/w",
            IN_SNAPSHOT | {f"{REPOSITORY}/blobs/w": "../../blobs/00/w"},
        ),
        (
            "hub/blobs/01/m",
            "hub/blobs/00/w",
            {"a/m.onnx": f"../{SNAPSHOT}/m.onnx", "a/w.data": f"../{SNAPSHOT}/w.data"}
            | IN_SNAPSHOT
            | {f"{REPOSITORY}/blobs/m": "../../blobs/01/m", f"{REPOSITORY}/blobs/w": "../../blobs/00/w"},
        ),
    ],
    ids=["within", "both linked", "hugging face", "its shared store", "links to that"],
)
def test_external_data_behind_links(commands, tmp_path, model, data, links):
    file = lay_out(tmp_path / "real", model, data, links)
    (tmp_path / "alias").symlink_to(file.parent)
    for path in (file, tmp_path / "alias" / file.name):
        np.testing.assert_array_equal(commands.run(commands.compile(path), [X])[0], X + WEIGHTS)


@pytest.mark.parametrize(
    ("model", "data", "links"),
    [
        ("a/m.onnx", "secret", {"a/w.data": "../secret"}),
        ("a/m.onnx", "a-private/secret", {"a/w.data": "{folder}/a-private/secret"}),
        ("a/m.onnx", "b/secret", {"a/w.data": "inner/secret", "a/inner": "../b"}),
        ("a/m.onnx", "blobs/secret", {"a/w.data": "../blobs/secret"}),
        ("m", "secret", {"a/m.onnx": "../m", "a/w.data": "../secret"}),
        (f"{REPOSITORY}/blobs/m", "token", IN_SNAPSHOT | {f"{REPOSITORY}/blobs/w": "../../../token"}),
    ],
    ids=["up", "like-named folder", "linked folder", "no cache", "beside the real model", "out of the cache"],
)
def test_a_link_takes_external_data_no_further_than_a_name_can(commands, tmp_path, model, data, links):
    assert "outside the model's folder" in commands.refusal(lay_out(tmp_path, model, data, links))


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"location": "{folder}/w.data"}, "outside the model's folder"),
        ({"location": "sub/../../w.data"}, "outside the model's folder"),
        ({"location": "w.data", "offset": -4}, "offset is '-4'"),
        ({"location": "w.data", "offset": 2**64 - 4}, "too short"),
        ({"location": "w.data", "length": 20}, "has 20 bytes"),
        ({}, "no file name"),
    ],
)
def test_bad_external_data(commands, tmp_path, entries, message):
    (tmp_path / "w.data").write_bytes(WEIGHTS.tobytes())
    entries = {key: str(value).format(folder=tmp_path) for key, value in entries.items()}
    assert message in commands.refusal(save_with_external_weights(tmp_path / "model.onnx", **entries))


@pytest.mark.slow
def test_external_data_over_two_gigabytes(commands, tmp_path):
    rows, row_bytes = 300_000, 4096
    with (tmp_path / "tables.data").open("wb") as file:  # Sparse, but for each table's last row.
        for table in (1, 2):
            file.seek((table * rows - 1) * row_bytes)
            file.write(np.full(1024, table * 10, np.float32).tobytes())
    model = parse_model("g (int64[2] i) => (y) { a = Gather(t0, i)  b = Gather(t1, i)  y = Add(a, b) }")
    for table in (0, 1):
        offset = table * rows * row_bytes
        model.graph.initializer.append(
            external(f"t{table}", [rows, 1024], location="tables.data", offset=offset)
        )
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    plan = commands.compile(tmp_path / "model.onnx")
    assert plan.stat().st_size > 2**31
    np.testing.assert_array_equal(commands.run(plan, [np.int64([0, -1])])[0], np.repeat([[0], [30]], 1024, 1))
    plan.unlink()


@pytest.mark.parametrize("flags", [["--dim", "batch=2"], ["--shape", "x=2x3"]])
def test_pins_fix_the_shape(commands, flags):
    plan = commands.check_model(parse_model(DYNAMIC), [X], compile_flags=flags)
    commands.onnxrun(plan, *commands.input_flags([noise(5, 3)]), status=1)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--dim", "n=2"], "no such dynamic dimension; it has 'batch'"),
        (["--shape", "image=2x3"], "no such input; it has 'x'"),
        (["--shape", "x=2x4"], "cannot pin it to [2, 4]"),
        (["--shape", "x=2"], "cannot pin it to [2]"),
        (["--shape", "x=2x3", "--dim", "batch=5"], "cannot pin it to [2, 3]"),
    ],
)
def test_pins_that_do_not_fit(commands, flags, message):
    assert message in commands.refusal(parse_model(DYNAMIC), *flags)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (
            "g (float[2] x) => (y) { y = Relu<slope = 2.0>(x) }",
            "Relu 'y': the attribute 'slope' is not supported",
        ),
        ("g (float[2] x) => (y) { y = Softmax<axis = 0.0>(x) }", "'axis' is not an integer"),
        ("g (float[2] x) => (y) { y = Relu(x)  y = Neg(x) }", "'y' is defined twice"),
        ("g (float[2] x) => (y, z) { y = Relu(x) }", "defines 'z'"),
        ("g (string[2] x) => (y) { y = Identity(x) }", "input 'x': the element type string is not supported"),
        ("g (seq(float[2]) x) => (y) { y = Identity(x) }", "input 'x': the type sequence is not supported"),
    ],
)
def test_message_names_the_cause(commands, graph, message):
    assert message in commands.refusal(parse_model(graph))


def test_a_model_cut_between_its_fields(commands):
    model = onnx.load(ROOT / "samples/fashion/model.onnx")
    model.ClearField("opset_import")
    assert "truncated" in commands.refusal(model)
