"""Through pointers, compiled code does what the same function does in Python."""

from typing import Any, NamedTuple

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pargym.envs.warehouse.solver.pointers import as_argument

ITEM = np.dtype([("tiny", np.int8), ("short", np.int16), ("long", np.int64)])  # Not aligned.


class Inner(NamedTuple):
    items: Any
    step: int


class Outer(NamedTuple):
    index: int
    numbers: Any
    inner: Inner


def shuffle(outer):
    items = outer.inner.items
    items[0] = items[2]
    items[2].short = outer.numbers[outer.index]
    outer.numbers[0] = items[1].tiny
    items[1].long = items[1].long + outer.inner.step
    return items[0].long


compiled_shuffle = numba.njit(shuffle)


def as_arrays(values):
    items = np.array([(value >> 8, value, value << 40) for value in values], ITEM)
    return Outer(2, np.array(values, np.int16), Inner(items.view(np.recarray), -3))


@given(st.lists(st.integers(-(2**15), 2**15 - 1), min_size=3, max_size=3))
def test_loads_and_stores_of_every_size_match_python(values):
    plain, pointed = as_arrays(values), as_arrays(values)
    assert compiled_shuffle(as_argument(pointed)) == shuffle(plain)
    assert pointed.numbers.tolist() == plain.numbers.tolist()
    assert pointed.inner.items.tolist() == plain.inner.items.tolist()


@pytest.mark.parametrize("array", [np.arange(6)[::2], np.zeros(2), np.zeros(2, np.uint8)])
def test_an_array_that_would_be_misread_is_refused(array):
    with pytest.raises((TypeError, ValueError), match="compiled code takes only"):
        as_argument(array)
