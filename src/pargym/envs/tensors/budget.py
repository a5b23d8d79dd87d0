"""The limits on what an answer may cost. They count work, not time, so a verdict never varies."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest
from math import prod
from typing import NoReturn

MAX_DIMENSIONS = 16
MAX_ITEMS = 5_000
"""In a list or tuple, counting what is nested in it."""
MAX_INTEGER_BITS = 4_096
PRODUCTS_PER_ELEMENT = 8
"""This many of a matrix product's multiplications count as one element."""
ELEMENTS_PER_ITEM = 50
"""A Python object is handled this much more slowly than a tensor's element."""


class CostError(Exception):
    """The next operation would pass the limit that the message names."""


@dataclass(frozen=True, slots=True)
class Allowance:
    """The most elements that an answer may use."""

    in_a_tensor: int
    in_a_test: int
    """In all the tensors that one test makes, which bounds its memory."""
    work: int
    """Computed in all the tests that share one meter."""


ORDINARY = Allowance(in_a_tensor=100_000, in_a_test=600_000, work=5_000_000)
"""At the sizes of the short tests, it has room for tensors of four dimensions."""
ROOMY = Allowance(in_a_tensor=2_500_000, in_a_test=25_000_000, work=250_000_000)
"""It has room for a cubic answer at size 131, and for a quadratic one at 1,500."""


class Meter:
    """What an answer has used: elements in the present test, and work in all its tests."""

    __slots__ = ("allowance", "elements", "work")

    def __init__(self, allowance: Allowance = ORDINARY) -> None:
        self.allowance = allowance
        self.elements = self.work = 0

    def for_next_test(self) -> "Meter":
        """This meter, with the last test's tensors freed."""
        self.elements = 0
        return self

    def spend(self, work: int) -> None:
        """Pay for work that leaves no tensor behind."""
        self.work += work
        if self.work > self.allowance.work:
            self._refuse()

    def admit_elements(self, elements: int) -> None:
        """Pay for elements that are about to be made."""
        self.elements += elements
        self.work += elements
        if self.elements > self.allowance.in_a_test or self.work > self.allowance.work:
            self._refuse()

    def admit_tensor(self, elements: int) -> None:
        """Pay for a tensor that is about to be made."""
        if elements > self.allowance.in_a_tensor:
            most = self.allowance.in_a_tensor
            raise CostError(f"it needs a tensor of more than {most:,} elements")
        self.admit_elements(elements)

    def _refuse(self) -> NoReturn:
        if self.elements > self.allowance.in_a_test:
            raise CostError(f"it makes more than {self.allowance.in_a_test:,} elements in one test")
        raise CostError(f"it computes more than {self.allowance.work:,} elements")

    def admit_sequence(self, items: int) -> None:
        """Pay for a list or tuple that is about to be made."""
        if items > MAX_ITEMS:
            raise CostError(f"it needs a list or tuple of more than {MAX_ITEMS:,} items")
        self.spend(items * ELEMENTS_PER_ITEM)


def admit_integer(bits: int) -> None:
    """Refuse a Python integer that would be too long."""
    if bits > MAX_INTEGER_BITS:
        raise CostError(f"it needs an integer of more than {MAX_INTEGER_BITS:,} bits")


def admit_dimensions(count: int) -> None:
    """Refuse a tensor that would have too many dimensions."""
    if count > MAX_DIMENSIONS:
        raise CostError(f"it needs a tensor of more than {MAX_DIMENSIONS} dimensions")


def extent(shape: Sequence[int]) -> int:
    """A shape's elements, counting an empty dimension as 1, since a product can remove it."""
    return prod(shape) or prod(size or 1 for size in shape)


@lru_cache(maxsize=4096)
def broadcast_extent(*shapes: tuple[int, ...]) -> int:
    """The extent of shapes broadcast together, or 0 if they clash, which PyTorch will report."""
    total = 1
    for sizes in zip_longest(*map(reversed, shapes), fillvalue=1):
        size = max(sizes)
        if size > 1:
            if any(1 < other < size for other in sizes):
                return 0
            total *= size
    return total


def count_items(value: object) -> int:
    """How many items a list or tuple holds at every depth."""
    if isinstance(value, list | tuple):
        return len(value) + sum(map(count_items, value))
    return 0
