"""Cuts what a model said into blocks (fenced, tagged or boxed) and the prose between them.

Every step is linear in the text's length, because a model under training writes anything.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_TYPOGRAPHIC_SPACE = re.compile("[\xa0\u2000-\u200a\u202f\u205f\u3000]")
_INVISIBLE = re.compile("[\u200b\u2060\ufeff]")
# A tokenizer's `decode` leaves these in unless it is told otherwise.
_SPECIAL_TOKEN = re.compile(r"<[|\uff5c][\w\u2581]{1,30}[|\uff5c]>|<pad>")
_TICKS = re.compile(r"````*+")
_FENCE = re.compile(r"`{3,}|^[ \t]{0,8}~{3,}", re.MULTILINE)
_IN_A_JSON_STRING = re.compile(r"(?<=\\n)`++(?:\\n|\")|`++\w{0,20}+\\n")
_MARKDOWN = re.compile(r"(?:markdown|md)\n")
_QUOTATION = re.compile(r"^> ?", re.MULTILINE)
_LONGEST_INTRODUCTION = 200
_LANGUAGES = r"(?i:python3?|py|json|text|txt|plaintext)"
# A word in capitals on the fence's line is content (a forklift program), not a language.
_LANGUAGE_LINE = re.compile(
    rf"[ \t]{{0,8}}(?:{_LANGUAGES}|[A-Z]?[a-z])[\w+#.:-]{{0,40}}"
    r"(?: \w+=\S+| \w+\.py){0,4}[ \t]*\n"
)
_INLINE_LANGUAGE = re.compile(rf"{_LANGUAGES}[ \t]+")
_TAG = "(?:final_)?answer"
_TAGGED = re.compile(rf"<{_TAG}>((?>[^<]++|<(?!/?{_TAG}>))*+)</{_TAG}>", re.IGNORECASE)
_LONE_TAG = re.compile(r"<(/?)(?:final_)?(answer|solution)>(?!`?(?: and| tags?)\b)", re.IGNORECASE)
_WRAPPED = re.compile(rf"[\s$]*+(?:<{_TAG}>|\\boxed ?\{{)", re.IGNORECASE)
_BRACE = re.compile(r"(\\(?:boxed|fbox) ?\{)|\\[{}]|[{}]")
_LATEX_FONT = re.compile(r"\\(?:text(?:tt|bf|rm)?|math(?:tt|bf|rm))\{((?>[^{}\\]++|\\[{}]?)*+)\}")
_LATEX_SPACE = re.compile(r"\\(?:left|right|q?quad|[,;:! \\]|(?:begin|end)\{\w?matrix\})")
_LATEX_GROUP = re.compile(r"\{(-\d*+)\}")
_LATEX_ESCAPE = re.compile(r"\\([{}_%])")


@dataclass(frozen=True)
class Segment:
    """A stretch of a reply: a block (fenced, tagged or boxed), or the prose between blocks."""

    text: str
    is_block: bool
    is_final: bool = False
    """Whether the model set it apart as its answer, in tags or a box or after a label."""
    introduction: str = field(default="", compare=False)
    """For a fenced block, the line of prose before it."""


def segments(text: str) -> list[Segment]:
    """The non-blank segments of a text, in order."""
    found: list[Segment] = []
    for piece in _split_fences(_as_seen(text)):
        is_code = piece.is_block and not _WRAPPED.match(piece.text)
        if is_code or not ("<" in piece.text or "\\" in piece.text):
            found.append(piece)
        else:
            for part in _split_tags(piece):
                found.extend(_split_boxes(part))
    return [segment for segment in found if segment.text and not segment.text.isspace()]


def _as_seen(text: str) -> str:
    """The text as a chat window shows it, with one kind of space and one kind of line break."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "<" in text:
        text = text.replace("<|begin_of_box|>", "<answer>").replace("<|end_of_box|>", "</answer>")
        text = _SPECIAL_TOKEN.sub("\n", text)
    return text if text.isascii() else _INVISIBLE.sub("", _TYPOGRAPHIC_SPACE.sub(" ", text))


def _split_fences(text: str) -> Iterator[Segment]:
    start = 0
    opener = wrapper = introduction = ""
    fences = _FENCE if "~" in text and "~~~" in text else _TICKS
    for fence in fences.finditer(text) if "`" in text or fences is _FENCE else ():
        mark = fence.group().strip()
        if not mark.startswith(opener) or _IN_A_JSON_STRING.match(text, fence.start()):
            continue
        if not opener and len(mark) > 3 and (mark == wrapper or _MARKDOWN.match(text, fence.end())):
            wrapper = "" if wrapper else mark  # A fence around the whole reply.
            continue
        language = _LANGUAGE_LINE.match(text, fence.end())
        # A fence that names a language opens a block, so the one before it was only a mention.
        closes = bool(opener) and not (language and language.group()[0].isalpha())
        piece = text[start : fence.start()]
        if closes:
            piece = _QUOTATION.sub("", piece) if piece.endswith("\n> ") else piece
            yield Segment(piece, True, False, introduction)
        else:
            yield Segment(piece, False)
            introduction = piece[-_LONGEST_INTRODUCTION:].rstrip().rpartition("\n")[2]
        start = fence.end()
        opener = "" if closes else mark
        if opener and (label := language or _INLINE_LANGUAGE.match(text, start)):
            start = label.end()
    yield Segment(text[start:], is_block=bool(opener))


def _split_tags(piece: Segment) -> Iterator[Segment]:
    for index, text in enumerate(_TAGGED.split(piece.text)):
        is_tagged = index % 2 == 1
        # A tag that stands alone has a fence within it, or was never closed. It is a label.
        text = _LONE_TAG.sub(lambda tag: "\n" if tag[1] else f"\n{tag[2]}: ", text)
        yield Segment(text, piece.is_block or is_tagged, is_tagged)


def _split_boxes(piece: Segment) -> Iterator[Segment]:
    text = piece.text
    if "\\boxed" not in text and "\\fbox" not in text:
        yield piece
        return
    start = depth = 0
    box: re.Match[str] | None = None
    for brace in _BRACE.finditer(text):
        mark = brace.group()
        if brace[1]:
            box, depth = brace, 1
        elif box and len(mark) == 1:
            depth += 1 if mark == "{" else -1
            if depth == 0:
                yield Segment(text[start : box.start()], piece.is_block)
                yield Segment(_plain(text[box.end() : brace.start()]), True, is_final=True)
                start, box = brace.end(), None
    yield Segment(text[start:], piece.is_block)


def _plain(latex: str) -> str:
    latex = latex.replace("&", ",") if "matrix}" in latex else latex
    latex = _LATEX_GROUP.sub(r"\1", _LATEX_FONT.sub(r"\1", latex))
    return _LATEX_ESCAPE.sub(r"\1", _LATEX_SPACE.sub(" ", latex))
