"""What can go wrong other than a wrong answer, which is a grade and never an exception."""

import difflib
import reprlib
from collections.abc import Iterable


class PargymError(Exception):
    """Something could not be done; the message is meant for the user."""


class InputError(PargymError, ValueError):
    """A call or a file asks for something that does not exist or is past a limit."""


class MissingExtraError(PargymError, ImportError):
    """An optional dependency is absent; the message has the install command."""


class StopTraining(BaseException):
    """A fault, for a trainer that would catch any `Exception` and go on without a reward."""


_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 60
_SHORT.maxlevel = 2


def quote(value: object) -> str:
    """Show a value from outside in a message: short, and with control characters escaped."""
    try:
        return _SHORT.repr(value)
    except ValueError:  # Python refuses to print integers of thousands of digits.
        return "<a huge number>"


def unknown(kind: str, given: object, known: Iterable[str], hint: str = "") -> InputError:
    """The error for a name that is not among `known`, with the nearest one that is."""
    names = {name.lower(): name for name in known}
    spelling = given[:100].lower() if isinstance(given, str) else ""
    nearest = difflib.get_close_matches(spelling, names, n=1, cutoff=0.5)
    if nearest:
        hint = f"did you mean {names[nearest[0]]!r}?"
    return InputError(
        f"unknown {kind} {quote(given)}; {hint or 'use ' + ', '.join(names.values())}"
    )


def describe(error: BaseException) -> str:
    """One message for any error. Those we did not foresee keep their type's name."""
    return str(error) if isinstance(error, PargymError) else f"{type(error).__name__}: {error}"
