"""Tells which error messages have one cause, though each carries its own request id or timing."""

import re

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
