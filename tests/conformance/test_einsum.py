"""Einsum against NumPy's."""

import numpy as np
import pytest

from harness.compare import assert_close
from harness.models import noise, one_node

EQUATIONS = [
    ("ij,jk", [(2, 3), (3, 4)]),
    ("bA,aA", [(2, 3), (4, 3)]),
    ("Ba", [(2, 3)]),
    ("i,j->ji", [(2,), (3,)]),
    (",ij->j", [(), (2, 3)]),
    ("ii", [(3, 3)]),
    ("ijii -> ji", [(3, 2, 3, 3)]),
    ("aabb->ab", [(3, 3, 4, 4)]),
    ("abab->ba", [(3, 4, 3, 4)]),
    ("abcbaa,cc->bc", [(2, 3, 4, 3, 2, 2), (4, 4)]),
    ("ij,ij->", [(1, 4), (4, 1)]),
    ("bqhd,bkhd->bhqk", [(2, 3, 4, 5), (2, 6, 4, 5)]),
    ("abcd,cdef->feab", [(2, 3, 4, 5), (4, 5, 6, 7)]),
    ("...ij,...jk->...ik", [(5, 1, 2, 3), (4, 3, 6)]),
    ("i...,i->...", [(3, 2, 4), (3,)]),
    ("ab,bc,cd,b->ad", [(2, 3), (3, 4), (4, 5), (3,)]),
    ("ij,jk->ik", [(2, 0), (0, 4)]),
    ("ijk,kl->lij", [(0, 2, 3), (3, 4)]),
]


def check(commands, equation, arrays, dynamic=False):
    inputs = {f"x{index}": array for index, array in enumerate(arrays)}
    model, fed = one_node("Einsum", inputs, 12, dynamic=dynamic, equation=equation)
    assert_close(commands.run(commands.compile(model), fed)[0], np.asarray(np.einsum(equation, *arrays)))


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize(("equation", "shapes"), EQUATIONS)
def test_equation(commands, equation, shapes, dynamic):
    check(commands, equation, [noise(*shape) for shape in shapes], dynamic)


def test_a_summed_axis_broadcasts(commands):
    check(commands, "ij,jk", [noise(2, 1), noise(3, 4)])


def test_integers(commands):
    check(commands, "ij,kj->k", [np.arange(6).reshape(2, 3), np.arange(12).reshape(4, 3)])


@pytest.mark.parametrize(
    ("equation", "message"),
    [
        ("ij,jk", "2 terms for 1 inputs"),
        ("ijk", "does not fit"),
        ("ij->k", "on no input"),
        ("i1", "only letters"),
    ],
)
def test_wrong_equation(commands, equation, message):
    assert message in commands.refusal(one_node("Einsum", {"x": noise(2, 3)}, 12, equation=equation)[0])
