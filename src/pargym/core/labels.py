"""What follows a label such as `Answer:` in prose, and whether that is an attempt at all."""

import re
from collections.abc import Iterator
from functools import cache

from pargym.core.segments import Segment

_MARKUP = r"[*_ \t]{0,8}+"
_LEAD = re.compile(r"[\s*_:]*+")
# A labelled answer goes on over lines that are indented, or hold more of a list or of capitals.
_STRETCH = re.compile(
    r"[^\n]*+(?>\n++[ \t\]}][^\n]*+|\n-?\d++,[^\n]*+|(?<=[A-Z])\n[A-Z ]++$)*+", re.M
)
_SENTENCE = re.compile(r"(?!return\b|def\b)(?:[A-Z]?[a-z']++|I)[,.]? ++[a-z]")
_WORD = re.compile(r"[a-z]++(?![\[(]| ?=)")
_GIVING_UP = re.compile(
    r"(?i)(?:I |there is )?(?:no\b|none|can ?not|can't|could not|couldn't|do not|don't|give up"
    r"|am not|unknown|impossible|n/a)"
)
# A count, such as `2 registers`; a pointer back to the answer; a placeholder; mere punctuation.
_NO_ATTEMPT = re.compile(
    r"(?is)[\W_]*+(?:\d[\d.]*+[\s*}$]*+(?:\(?[a-z][^\[\]]*+)?)?[\W_]*+\Z"
    r"|.{0,80}\b(?:above|earlier|previous|as shown|as given)\b|.*(?:\.\.\.|\u2026)\W{0,4}\Z"
)


def labelled(prose: str, field: str) -> Iterator[Segment]:
    """The text after each label, the last first. It is empty where the label ends the prose."""
    end = len(prose)
    for label in _last_first(prose, field):
        lead = _LEAD.match(prose, label.end(), end)
        assert lead is not None
        stretch = _STRETCH.match(prose, lead.end(), end)
        assert stretch is not None
        text, is_final = stretch.group(), label["named"] is None
        is_direct = label["colon"] is not None and "\n" not in lead.group() and is_final
        is_remark = _SENTENCE.match(text) or (_WORD.match(text) and not text.startswith("return"))
        is_answer = is_direct or text.startswith("def ") or not is_remark
        if is_answer and (text or end == len(prose)):
            yield Segment(text, is_block=False, is_final=is_final)
        end = label.start()


def is_attempt(text: str) -> bool:
    """Whether a final answer that cannot be read still withdraws the drafts before it."""
    text = text.strip()
    return bool(_GIVING_UP.match(text)) or not (_SENTENCE.match(text) or _NO_ATTEMPT.match(text))


def _last_first(prose: str, field: str) -> Iterator[re.Match[str]]:
    """The pattern is slow, so it is tried only on lines that hold one of its words."""
    lowered = prose.encode("ascii", "replace").lower()
    places = dict.fromkeys((b"answer", b"final", b"solution", field.lower().encode()), len(prose))
    end = len(prose)
    while True:
        places = {w: at if at < end else lowered.rfind(w, 0, end) for w, at in places.items()}
        if (place := max(places.values())) < 0:
            return
        start, stop = lowered.rfind(b"\n", 0, place) + 1, lowered.find(b"\n", place)
        yield from reversed(list(_labels(field).finditer(prose, start, end if stop < 0 else stop)))
        end = start


@cache
def _labels(field: str) -> re.Pattern[str]:
    names = rf"answer|solution|{re.escape(field)}"
    return re.compile(
        rf"""(?<![a-z"'])(?:final[ _](?:{names})|final(?={_MARKUP}:)"""
        rf"""|answer(?={_MARKUP}(?::|is\b))"""
        rf"""|(?P<named>^[#*_ ]{{0,8}}+(?!answer)(?:{names})(?={_MARKUP}:)))(?![a-z"'])"""
        rf"""{_MARKUP}(?:is\b{_MARKUP})?(?P<colon>:)?""",
        re.IGNORECASE | re.MULTILINE,
    )
