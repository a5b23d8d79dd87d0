"""Tells which error messages have one cause, though each carries its own request id or timing."""

import re
from collections.abc import Callable

_CAUSES_TOLD = 3
_READ_CHARACTERS = 600
_PARTICULAR = re.compile(
    r"""(?:request|trace|correlation)[ _-]?id\W{1,4}[\w.=/+-]++"""
    r"""|\b(?:req|chatcmpl|cmpl|msg|resp)[_-][\w-]++"""
    r"""|(?<![\w.-])(?![45]\d\d\b(?![.-]\w| ?ms\b| tokens))(?=[\w-]{0,64}\d)[\w.-]++""",
    re.IGNORECASE,
)


def cause_of(message: str) -> str:
    """The start of a message without its ids and numbers, other than an HTTP status."""
    return _PARTICULAR.sub("#", message[:_READ_CHARACTERS])[: _READ_CHARACTERS // 3]


class ErrorTeller:
    """Passes on one message for each of a run's first few causes of errors."""

    def __init__(self, say: Callable[[str], object]) -> None:
        self._say = say
        self._told: set[str] = set()

    def tell(self, message: str) -> None:
        if message and len(self._told) < _CAUSES_TOLD and cause_of(message) not in self._told:
            self._told.add(cause_of(message))
            self._say(message)
