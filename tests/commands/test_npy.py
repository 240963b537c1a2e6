"""NumPy writes the files, and a model that copies its input shows what onnxrun read."""

import io

import numpy as np
import pytest
from numpy.lib import format as npy

from commands.models import echo, parse

VALUES = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


def saved(array, version=None):
    file = io.BytesIO()
    npy.write_array(file, array, version)
    return file.getvalue()


def with_header(header, data=b""):
    return b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header.encode() + data


@pytest.fixture
def feed(commands, tmp_path):
    """Runs a model on a file's bytes. Returns the output file's bytes, and stderr."""

    def run(model, content, status=0):
        (tmp_path / "in.npy").write_bytes(content)
        out = tmp_path / "new/folder"
        finished = commands.onnxrun(
            commands.compile(model), "-i", tmp_path / "in.npy", "-o", out, status=status
        )
        assert finished.stdout == ""
        assert out.exists() == (status == 0)
        return status == 0 and (out / "output_0.npy").read_bytes(), finished.stderr

    return run


def same(content, expected):
    actual = np.load(io.BytesIO(content))
    return (actual.dtype, actual.shape, actual.tobytes()) == (
        expected.dtype,
        expected.shape,
        expected.tobytes(),
    )


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?"])
@pytest.mark.parametrize(("endianness", "order"), [("<", "C"), (">", "F")])
def test_every_type_in_either_endianness_and_order(feed, dtype, endianness, order):
    content, messages = feed(echo([2, 3, 4], dtype), saved(VALUES.astype(endianness + dtype, order)))
    assert same(content, VALUES.astype(dtype))
    assert messages == ""


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_version(feed, version):
    assert same(feed(echo([2, 3, 4]), saved(VALUES, version))[0], VALUES)


@pytest.mark.parametrize("shape", [(), (1,), (0,), (2, 0, 3), (1,) * 12])
def test_scalars_and_empty_arrays(feed, shape):
    array = np.full(shape, 7, np.float32)
    assert same(feed(echo(None), saved(array))[0], array)


@pytest.mark.parametrize(
    "header",
    [
        "{'descr': '<f4', 'fortran_order': False, 'shape': (2L, 3L, 4L), }\n",
        '{"shape":(2,3,4,),"fortran_order":False,"descr":"=f4"}',
        "{ 'descr' : 'f4' , 'fortran_order' : False , 'shape' : ( 2 , 3 , 4 ) }   \n",
    ],
)
def test_headers_from_other_writers(feed, header):
    assert same(feed(echo([2, 3, 4]), with_header(header, VALUES.tobytes()))[0], VALUES)


REFUSED = {
    "empty": (b"", "not a .npy"),
    "text": (b"1, 2, 3\n", "not a .npy"),
    "archive": (b"PK\x03\x04", ".npz"),
    "cut header": (saved(VALUES)[:40], "cut short"),
    "cut data": (saved(VALUES)[:-1], "cut short"),
    "version": (b"\x93NUMPY\x09" + saved(VALUES)[7:], "version 9"),
    "complex": (saved(VALUES.astype(np.complex64)), "c8"),
    "objects": (saved(VALUES.astype(object)), "'O'"),
    "records": (saved(np.zeros(2, [("a", "f4")])), "records"),
    "no shape": (with_header("{'descr': '<f4', 'fortran_order': False}"), "shape"),
    "negative": (with_header("{'descr': '<f4', 'fortran_order': False, 'shape': (-1,)}"), "shape"),
    "huge": (with_header(f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({2**50},)}}"), "cut short"),
    "overflow": (with_header(f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({2**62}, 4)}}"), "size"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_file_is_named_with_its_fault(feed, name):
    content, words = REFUSED[name]
    message = feed(echo(None), content, status=1)[1].rpartition("in.npy")
    assert message[1]
    assert words in message[2]


@pytest.mark.parametrize(
    ("array", "got"),
    [(VALUES[0], "f32[3, 4]"), (VALUES.T, "f32[4, 3, 2]"), (VALUES.astype("u1"), "u8[2, 3, 4]")],
)
def test_a_mismatch_names_the_input_what_it_expects_and_what_it_got(feed, array, got):
    message = feed(echo([2, 3, 4]), saved(array), status=1)[1]
    assert "input 'x' expects f32[2, 3, 4]" in message
    assert got in message


@pytest.mark.parametrize(
    ("given", "wanted"), [("f8", "f4"), ("f8", "f2"), ("f8", "i8"), ("i8", "i4"), ("i8", "f4")]
)
def test_numpys_default_types_are_converted_with_a_note(feed, given, wanted):
    content, messages = feed(echo([2, 3, 4], wanted), saved(VALUES.astype(given)))
    assert same(content, VALUES.astype(wanted))
    assert "converted" in messages


@pytest.mark.parametrize("mask", [[1, 0], [1.0, -0.0]])
def test_ones_and_zeros_make_a_mask(feed, mask):
    assert same(feed(echo([2], "?"), saved(np.array(mask)))[0], np.array([True, False]))


@pytest.mark.parametrize(
    ("number", "wanted"), [(256, "u1"), (-1, "u8"), (2, "?"), (2**53 + 1, "f8"), (0.5, "i8"), (np.nan, "i4")]
)
def test_a_conversion_never_changes_a_whole_number_or_makes_one(feed, number, wanted):
    assert "do not fit" in feed(echo([2], wanted), saved(np.array([1, number])), status=1)[1]


@pytest.mark.parametrize(("number", "wanted"), [(1e39, "f4"), (-7e4, "f2")])
def test_a_conversion_makes_no_infinity(feed, number, wanted):
    assert "do not fit" in feed(echo([2], wanted), saved(np.array([1, number])), status=1)[1]
    assert same(feed(echo([2], wanted), saved(np.array([1, np.inf])))[0], np.array([1, np.inf], wanted))


def test_bf16_travels_as_f32(feed):
    model = parse("g (bfloat16[2, 3, 4] x) => (bfloat16[2, 3, 4] y) { y = Identity (x) }")
    assert same(feed(model, saved(VALUES))[0], VALUES)
