"""What has the shape of a forklift program in one segment of a reply.

A model that explains itself quotes pieces of its program, and shouts the odd word that happens to
be spelt with the operations' letters. Neither may displace its answer.
"""

import re
from collections.abc import Iterator

from pargym.core.labels import explains
from pargym.core.segments import Segment
from pargym.core.task import Action

_LETTERS = "NWSEPDLU"
_ONLY_OPERATIONS = re.compile(rf"[{_LETTERS}\s]*+")
_OPENING = re.compile(r"[NWSE]*+P")
_WORDS = re.compile(
    r"(?:PEEL|PEEP|PENN?|PEND|PEP|PEW|PLED|PLUS|PS|PULL|PULP|PULSE?|PUN|PUP|SEEP|SPED|SPEED|SPELL"
    r"|SPEND|SPEW|SPLEEN|SPUD|SPUN|SWEEP|WEEP)(?:S|ED)?(?:UP)?"
)
_SHORTEST_COMPLETE_PROGRAM = 22
_MARKUP = "`*_\"'$:=.,{}#>- \t"
_LABELS = ("answer", "program", "solution", "output", "string", "sequence", "result", " is")
_CAPITALS = re.compile(r"[A-Z\s,]*+")
_LEADING_CAPITALS = re.compile(r"""[\s`*_"'$]*+((?>(?![A-Z] [a-z])[A-Z]++(?![a-z'])\s*+)++)""")
_OPENS_A_PROGRAM = re.compile(r"[`\"'$]*+(?:[A-Z]{3}|[A-Z]{1,2}[,> -]++[A-Z]|[nwsepdlu]{6})")
_WHOLE_IN_A_SENTENCE = re.compile(rf"(?<!\w)[{_LETTERS}]{{{_SHORTEST_COMPLETE_PROGRAM},}}+(?!\w)")


def submission(answer: str | None) -> Action | None:
    return None if answer is None else Action("submit", answer)


def resembles(text: str) -> bool:
    return bool(_OPENS_A_PROGRAM.match(text))


def find_program(segment: Segment) -> str | None:
    """The last program in a segment, without its white space."""
    text = segment.text
    # A stray letter does not hide an attempt, nor do the commas that are forbidden.
    if segment.is_block and _CAPITALS.fullmatch(text):
        program = _joined(text.split())
        is_piece = explains(segment.introduction) and not _is_whole(program)
        return program if _is_program(program.replace(",", "")) and not is_piece else None
    if segment.is_final and not segment.is_block and (leading := _LEADING_CAPITALS.match(text)):
        return next(filter(_is_program, [_joined(leading[1].split())]), None)
    programs = list(filter(_is_program, _candidates(text)))
    # Among other words, a piece of a program is part of an explanation.
    if whole := list(filter(_is_whole, programs)):
        return whole[-1]
    if segment.is_block:
        return None
    if not _ONLY_OPERATIONS.fullmatch(text):
        programs += filter(_is_whole, _WHOLE_IN_A_SENTENCE.findall(text))
    return programs[-1] if programs else None


def _is_program(text: str) -> bool:
    strays = len(text) - sum(map(text.count, _LETTERS))
    return bool(_OPENING.match(text)) and not _WORDS.fullmatch(text) and 4 * strays < len(text)


def _is_whole(program: str) -> bool:
    return len(program) >= _SHORTEST_COMPLETE_PROGRAM and "D" in program and _is_program(program)


def _candidates(text: str) -> Iterator[str]:
    run: list[str] = []
    after_blank = False
    for line in text.split("\n"):
        if not line or line.isspace():
            after_blank = True
            continue
        if _ONLY_OPERATIONS.fullmatch(line):
            # No program takes an arrival after a delivery, so this paragraph is a new attempt.
            if after_blank and run and run[-1].endswith("D") and line.lstrip().startswith("P"):
                yield _joined(run)
                run = []
            run += line.split()
        else:
            if run:
                yield _joined(run)
            run = _presented_program(line)
            if run and line.rstrip()[-1] not in _LETTERS:  # Closed, so not wrapped onto the next.
                yield _joined(run)
                run = []
        after_blank = False
    yield _joined(run)


def _presented_program(line: str) -> list[str]:
    """The pieces of a whole program that fills a line but for markup or a label like `Answer:`."""
    line = line.rstrip(_MARKUP)
    before = line.rstrip(_LETTERS + " \t")
    label = before.rstrip(_MARKUP).lower()
    pieces = line[len(before) :].split()
    is_presented = not label or label.endswith(_LABELS)
    return pieces if is_presented and _is_whole("".join(pieces)) else []


def _joined(pieces: list[str]) -> str:
    # After a delivery, E, N and D can never be legal: there, they are the word.
    if len(pieces) > 1 and pieces[-1] == "END" and pieces[-2].endswith("D"):
        pieces = pieces[:-1]
    return "".join(pieces)
