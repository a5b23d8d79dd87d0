"""What a reply's English says about its parts: which is the answer, and which only explains it."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

_MARKUP = r"[*_ \t]{0,8}+"
_COLON = "[:\uff1a]"
_VERB = r"(?:is|should be|would be|must be|becomes)\b"
_FILLER = r"therefore|thus|then|simply|just|now|actually|the following|as follows"
_CHINESE_ANSWER = "\u7b54\u6848"
_NOT_PRESENTED = re.compile(
    r"(?i)\b(?:(?:verif|check|test|explain|explanation|trac|breakdown)\w*+ (?:of )?(?:the|my|this)"
    r"|wrong|incorrect|invalid|naive|expected|previous|earlier) \Z"
)
_OF_AN_EXAMPLE = re.compile(r"(?i)\b(?:for|at|when|if)\b(?:(?! so | and | but )[^.\n])*? the \Z")
_LEAD = re.compile(r"(?>[\s*_:=>\u2192\u2014]++|- )*+")
_LEAD_IN = re.compile(r"(?!def |return )[A-Za-z][a-z']*+,? [^\n`\[{]{0,120}:[*_ ]*+(?:\n|\Z)")
# A labelled answer goes on over lines that are indented, or hold more of a list or of capitals.
_STRETCH = re.compile(
    r"[^\n]*+(?>\n++[ \t\]}][^\n]*+|\n-?\d++,[^\n]*+|(?<=[A-Z])\n[A-Z ]++$)*+", re.M
)
_QUOTED = re.compile(r"(`|\$\$?)([^`$]++)\1\**+(?=[.,;]| \(?[a-z]| *+$)", re.M)
_FLOURISH = re.compile(r"(?:[*_ \u2705\u2713\u2714\ufe0f]|(?<=[\])] )\([a-z ]{4,30}\))+\.?\Z")
_SENTENCE = re.compile(
    r"(?:[(*_]*+|\d\d?\. \**+)(?!(?:return|def|import|from|class)\b)"
    r"(?:[A-Z]?[a-z']++|I|NOT)[,.*]*+ ++[a-z`]"
)
_GIVING_UP = re.compile(
    r"(?i)\?\?|\[\]|(?:that |sorry,? |unfortunately,? )?"
    r"(?:(?:I|we|it|there|th(?:e|is) \w++)(?:'m|'s| am| was| is| are| have)? )?"
    r"(?:no (?:\w++ )?(?:valid|solution|answer|idea|such|way)"
    r"|none(?! of)|unknown|n/a|impossible|unable"
    r"|not (?:able|sure|possible)|(?:can|could|do) ?not|can't|couldn't|don't|give up|failed)"
    r"(?!.{0,30}(?:improv|short|beat|better|fewer|reduc|lower))"
)
_POINTER = re.compile(
    r"(?is)(?!.{0,80}(?:instead|replac)).{0,80}\b(?:above|earlier|previous|as shown|as given)\b"
)
# A count, such as `2 registers`, or mere punctuation; a word of assent; a placeholder.
_NO_ATTEMPT = re.compile(
    r"(?is)(?:[^=\n]{1,20}=)?[\W_]*+(?:\d[\d.]*+[\s*}$]*+(?:\(?[a-z][^\[\]]*+)?)?[\W_]*+\Z"
    r"|\W*+(?:yes|no|ok|true|done|same|unchanged|correct|valid|optimal|confirmed|verified)\W*+\Z"
    r"|.*(?:\.\.\.|\u2026)\W{0,4}\Z"
)
_ONE_WORD = re.compile(r"\W*+\w++\W*+")
_EXPLAINS = re.compile(
    r"(?i)\b(?:verif|check|test|trac|example|usage|explan|breakdown|compar|spec\b|step \d|part\b"
    r"|phase|portion|segment)"
)
_CORRECTS = re.compile(r"(?i)\b(?:correct(?:ed|ion)|fix|instead|revis|wrong|fail|wait|actually)")


class Label(NamedTuple):
    """A label such as `Answer:` in prose, with what follows it."""

    start: int
    text: str
    """Empty where the label ends the prose, and so introduces the next block."""
    is_final: bool
    """False for a heading such as `Solution:` and for the answer to an example."""
    is_firm: bool
    """Whether it leaves no doubt, as `Final answer:` does and `the answer is` does not."""
    is_set_off: bool
    """Whether a colon or a line break follows it, so that it is not just part of a sentence."""


def labelled(prose: str, field: str) -> Iterator[Label]:
    """The labels in prose, the last first."""
    end = len(prose)
    for label in _last_first(prose, field):
        start = label.start()
        if _NOT_PRESENTED.search(prose, max(0, start - 24), start):
            continue
        at = _after(_LEAD, prose, label.end(), end)
        is_set_off = label["colon"] is not None or "\n" in prose[label.end() : at]
        is_firm = is_set_off and bool(label["firm"] or (label["answer"] and not label["verb"]))
        may_lead_in = is_set_off or (label["firm"] and not label["verb"])
        if may_lead_in and (lead_in := _LEAD_IN.match(prose, at, end)):
            at, is_firm = _after(_LEAD, prose, lead_in.end(), end), False
        quoted = _QUOTED.match(prose, at, end)
        text = quoted[2] if quoted else prose[at : _after(_STRETCH, prose, at, end)]
        if flourish := _FLOURISH.search(text, max(0, len(text) - 40)):
            text = text[: flourish.start()]
        is_example = label["answer"] and _OF_AN_EXAMPLE.search(prose, max(0, start - 60), start)
        if text or end == len(prose):
            yield Label(start, text, not (label["named"] or is_example), is_firm, is_set_off)
        end = start


def is_sentence(text: str) -> bool:
    return bool(_SENTENCE.match(text))


def points_back(text: str) -> bool:
    """Whether a text refers to an answer that was given before it."""
    return bool(_POINTER.match(text))


def explains(introduction: str) -> bool:
    """Whether the line before a block announces a check or an explanation."""
    return bool(_EXPLAINS.search(introduction)) and not _CORRECTS.search(introduction)


def is_one_word(text: str) -> bool:
    return bool(_ONE_WORD.fullmatch(text))


def is_attempt(text: str, resembles: Callable[[str], object] = bool) -> bool:
    """Whether a final answer that cannot be read still withdraws the drafts before it."""
    text = text.strip()
    if _GIVING_UP.match(text):
        return True
    is_remark = is_sentence(text) or points_back(text) or _NO_ATTEMPT.match(text)
    return not is_remark and bool(resembles(text))


def _after(pattern: re.Pattern[str], text: str, start: int, end: int) -> int:
    found = pattern.match(text, start, end)
    return found.end() if found else start


def _last_first(prose: str, field: str) -> Iterator[re.Match[str]]:
    """The pattern is slow, so it is tried only on lines that hold one of its words."""
    # Unlike `lower` alone, this keeps every character in its place.
    plain = prose if prose.isascii() else prose.replace(_CHINESE_ANSWER, "\0\0")
    lowered = plain.encode("ascii", "replace").lower()
    words = (b"answer", b"final", b"solution", b"\0\0", field.lower().encode())
    end = len(prose)
    places = [lowered.rfind(word) for word in words]
    while (place := max(places)) >= 0:
        start, stop = lowered.rfind(b"\n", 0, place) + 1, lowered.find(b"\n", place)
        yield from reversed(list(_labels(field).finditer(prose, start, end if stop < 0 else stop)))
        end = start
        places = [
            at if at < end else lowered.rfind(word, 0, end)
            for word, at in zip(words, places, strict=True)
        ]


@cache
def _labels(field: str) -> re.Pattern[str]:
    names = rf"(?:solution|{re.escape(field)})"
    return re.compile(
        rf"""(?<![a-z"'])(?:(?P<firm>final[ _]answer|final(?={_MARKUP}:)|^[#*][^\w\n]{{0,8}}+"""
        rf"""answer(?={_MARKUP}$))|final[ _](?:{names}|version|code)"""
        rf"""|(?P<answer>answer|{_CHINESE_ANSWER})(?={_MARKUP}(?:{_COLON}|{_VERB}))"""
        rf"""|(?P<named>(?:^[^\w\n]{{0,8}}+|correct(?:ed)? |revised |updated )"""
        rf"""(?!answer){names}(?={_MARKUP}:)))(?![a-z"'])"""
        rf"""{_MARKUP}(?:\([a-z ]{{1,30}}\){_MARKUP})?"""
        rf"""(?P<verb>{_VERB}(?:,? (?:{_FILLER})\b,?)?{_MARKUP})?(?P<colon>{_COLON})?""",
        re.IGNORECASE | re.MULTILINE,
    )
