"""How large a user's own problem may be, besides the limits on any graph."""

from pargym.core.errors import InputError

MAX_REGISTERS = 128
MAX_REGISTERS_IN_BANK = MAX_REGISTERS // 2
MAX_COPIES = 200_000
MAX_COST = 100_000_000
"""Of one spill or copy, so that sums stay exact in the solver's floating point."""
MAX_FILE_CHARACTERS = 50_000_000
MAX_FUNCTION_LINES = 50_000
MAX_LINE_CHARACTERS = 200_000


def check_function_lines(count: int) -> None:
    """Raise unless a function may have that many lines, or instructions of IR."""
    if count > MAX_FUNCTION_LINES:
        raise InputError(f"it is over the limit of {MAX_FUNCTION_LINES:,} lines")
