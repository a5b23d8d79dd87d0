"""A colour for each register, and how a variable is marked with it. Both drawings use these."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

_FIRST_HUES = (250, 65, 150, 340, 195, 105, 295, 25)
_LIGHTNESS = 0.82
_ALTERNATING_LIGHTNESS = (0.9, 0.78, 0.66)


@dataclass(frozen=True)
class Mark:
    """How a variable is shown, in the graph and in the code."""

    name: str
    register: int
    """Negative for a variable that has no register, and then it has no colour either."""
    colour: str | None
    is_in_conflict: bool
    place: str


def colours(registers: Collection[int]) -> dict[int, str]:
    """A different CSS colour for each register, in rising order of register.

    Hue alone tells about eight apart, so more are spread round the wheel at three lightnesses.
    """
    count = len(registers)
    shades = [
        (_LIGHTNESS, _FIRST_HUES[rank])
        if count <= len(_FIRST_HUES)
        else (_ALTERNATING_LIGHTNESS[rank % 3], 360 * rank / (count + -count % 3))
        for rank in range(count)
    ]
    return {
        register: f"oklch({lightness} 0.125 {hue:.5g})"
        for register, (lightness, hue) in zip(sorted(registers), shades, strict=True)
    }


def marks_of(
    registers: Sequence[int], at_fault: Collection[int], spilled: Collection[int] = ()
) -> list[Mark]:
    """A mark for each variable."""
    colour_of = colours({register for register in registers if register >= 0})
    return [
        Mark(
            f"v{variable}",
            register,
            colour_of.get(register),
            variable in at_fault,
            f"register {register}"
            if register >= 0
            else ("memory" if variable in spilled else "no register"),
        )
        for variable, register in enumerate(registers)
    ]
