"""Finds the last action or bare allocation in a stretch of a reply.

Models write JSON with single quotes, comments and trailing commas, in the midst of prose full of
other braces and brackets. Trying a JSON parser at each brace would miss the first and take
quadratic time on the second, so this is one pass over tokens, with a stack of open objects.
"""

import json
import re
from dataclasses import dataclass

from pargym.core.labels import explains
from pargym.core.segments import Segment
from pargym.core.task import OPERATIONS, Action

_PAIRS = r"(?P<pairs>\[(?>\s*+\[\s*+\d++\s*+,\s*+\d++\s*+\]\s*+,?)++\s*+\])"
# A list with nothing nested in it. Its quotes must pair up, lest it end inside a string.
_FLAT = r"[^\[\]{}\"']"
_LIST = rf"""\[(?P<list>(?>{_FLAT}++|(?<=\w)'|"{_FLAT}*+(?<!\\)"|'{_FLAT}*+(?<!\\)')*+)\]"""
_IN_PROSE = re.compile(rf"""(?P<open>\{{)(?=\s*+(?:["'#]|//|\w++\s*+:))|{_PAIRS}|{_LIST}""")
_IN_OBJECT = re.compile(
    rf"""(?P<open>\{{)|(?P<close>\}})|{_PAIRS}|{_LIST}"""
    r"""|(?<!\w)(?P<quote>["']?)(?P<key>operation|allocation)(?P=quote)\s*+:\s*+"""
    r"""|"(?P<double>(?>[^"\\\n]++|\\.)*+)"?|(?<!\w)'(?P<single>(?>[^'\\\n]++|\\.)*+)'?"""
)
_VALUE = re.compile(rf"""{_LIST}|["']?(?P<other>[^"'\n,}}]{{0,40}})""")
_ESCAPE = re.compile(r"\\(.)")
# Comments and LaTeX's spacing, which may stand between the items of a list.
_FILLER = re.compile(r"(?:#|//)[^\n]*+|/\*[^*]*+\*/|\\(?:right|q?quad|[,;:!]?)")
# A comment after an item may itself hold brackets, so it must go before lists are looked for.
_ITEM_COMMENT = re.compile(r"^([ \t]*+-?\d[-\d ,\t]*+)(?:#|//).*", re.MULTILINE)
_NOT_A_REGISTER = re.compile(r"[vV]_?\d|\d(?:\s*+[-\u2013]\s++|[-\u2013])\d|[()]")
_NUMBERS = re.compile(r"[-\d\s,]++")
_UNBRACKETED = re.compile(r"\s*+\(?(-?\d++(?> *+, *+-?\d++)++)\)?[\s.]*+")
_OPENS_AN_ANSWER = re.compile(r"[`$\s]*+(?:[\[{]|-?\d++(?:,| \d)|allocation\b)")
_INTEGERS = re.compile(r"(?> ?-?(?:0|[1-9][0-9]{0,8}+)(?:,|\Z))++(?<!,)")
_SCALAR = re.compile(r"-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?|true|false|null")
# What stands for an allocation in a restated format (`[...]`) or in code (a name).
_PLACEHOLDER = re.compile(
    r"\[(?:[\s,]*+[A-Za-z<][^\[\],]{0,40}+,){0,4}\s*+(?:\.\.\.|\u2026)"
    r"|(?!(?i:true|false|null|none|nan|infinity)\b)[A-Za-z_]"
)
# What a model calls the other lists of that length with which it checks its work.
_OTHER_LIST = re.compile(
    r"(?i)\b(?:deg(?:rees?)?|costs|spill cost|(?P<walk>(?<!in )order|ordering|path|cycle|vertices"
    r"|nodes))(?: is| are)?[\s:=*`]{0,6}$"
)
_LONE_LIST = re.compile(rf"[\s*`$]*+{_LIST}[\s*`$.]*+")
_LONGEST_ITEM = 40


@dataclass
class _Candidate:
    """An object or a list as it was written. Only the last answer's items are converted."""

    operation: str | None = None
    allocation: list[str] | str | None = None
    is_template: bool = False
    earlier: "_Candidate | None" = None
    """What counted before this object opened, and counts again if it is only a template."""

    @property
    def is_action(self) -> bool:
        return self.allocation is not None or self.operation in OPERATIONS

    def or_else(self, last: "_Candidate | None") -> "_Candidate | None":
        """The candidate that counts once this object has been read so far."""
        if self.is_template:
            return self.earlier
        return self if self.is_action else last


def resembles(text: str) -> bool:
    return bool(_OPENS_AN_ANSWER.match(text))


def find_action(segment: Segment, size: int) -> Action | None:
    """The last JSON action or, failing that, list of `size` items, well typed or not."""
    if action := find_json_action(segment):
        return action
    text = _without_comments(segment.text)
    if (segment.is_block or segment.is_final) and (bare := _UNBRACKETED.fullmatch(text)):
        text = f"[{bare[1]}]"  # The box or the tags already delimit it.
    # A list that stands for the answer counts at any length, and before any that explain it.
    if lone := (_LONE_LIST.match if segment.is_final else _LONE_LIST.fullmatch)(text):
        items = _items(lone["list"])
        is_attempt = segment.is_final or (segment.is_block and 2 * len(items) > size)
        is_template = _PLACEHOLDER.match(text, lone.start("list") - 1)
        if _is_other_list(items, segment.introduction):
            return None
        if is_attempt and items and not is_template and not _is_about_the_graph(items):
            return _as_action(_Candidate(allocation=items))
    elif explains(segment.introduction):  # Code that checks an answer holds other lists too.
        return None
    return _as_action(_last_candidate(text, size, look_in_strings=True))


def find_json_action(segment: Segment) -> Action | None:
    """The last JSON action, however loosely it is written."""
    if "{" not in segment.text:
        return None
    text = _without_comments(segment.text)
    return _as_action(_last_candidate(text, size=None, look_in_strings=True))


def _without_comments(text: str) -> str:
    text = text.replace("\N{MINUS SIGN}", "-")
    return _ITEM_COMMENT.sub(r"\1", text) if "#" in text or "/" in text else text


def _as_action(found: _Candidate | None) -> Action | None:
    if found is None:
        return None
    written = found.allocation
    allocation = _values(written) if isinstance(written, list) else written
    operation = "submit" if found.operation is None else found.operation
    # The core judges this exactly as it would the same action given as JSON.
    return Action("submit", {"operation": operation, "allocation": allocation})


def _last_candidate(text: str, size: int | None, look_in_strings: bool) -> _Candidate | None:
    last = None
    objects: list[_Candidate] = []
    position = 0
    while token := (_IN_OBJECT if objects else _IN_PROSE).search(text, position):
        position = token.end()
        kind = token.lastgroup
        if kind == "open":
            objects.append(_Candidate(earlier=last))
        elif kind == "close":
            # An action ends after everything inside it, so it outranks its own notes.
            last = objects.pop().or_else(last)
        elif kind == "key":
            position = _read_field(objects[-1], token["key"], text, position)
            last = objects[-1].or_else(last)
        elif kind == "list" and size is not None and len(token["list"]) >= size:
            items = _items(token["list"])
            is_other = _is_other_list(items, text[max(0, token.start() - 24) : token.start()])
            if len(items) == size and not is_other and not _is_about_the_graph(items):
                last = _Candidate(allocation=items)
        elif kind in ("double", "single") and look_in_strings and "[" in token[kind]:
            quoted = _ESCAPE.sub(lambda escape: escape[1].replace("n", "\n"), token[kind])
            last = _last_candidate(quoted, size, look_in_strings=False) or last
    return last


def _read_field(action: _Candidate, key: str, text: str, position: int) -> int:
    """Store the value that starts at `position`, and say where to go on."""
    value = _VALUE.match(text, position)
    assert value is not None
    if key == "allocation":
        action.is_template = bool(_PLACEHOLDER.match(text, position))
    if key == "allocation" and value["list"] is not None:
        action.allocation = _items(value["list"])
        return value.end()
    written = (value["other"] or value[0][:_LONGEST_ITEM]).strip()
    if key == "operation":
        action.operation = written
    else:
        action.allocation = written
    return position


def _items(inside: str) -> list[str]:
    if "#" in inside or "/" in inside or "\\" in inside:
        inside = _FILLER.sub(" ", inside)
    inside = inside.strip()
    if "," in inside:
        return inside.removesuffix(",").split(",")
    # NumPy prints a list with spaces alone.
    return inside.split() if not inside or _NUMBERS.fullmatch(inside) else [inside]


def _is_other_list(items: list[str], before: str) -> bool:
    """A walk names each variable once, which tells it from `the registers of the nodes`."""
    named = _OTHER_LIST.search(before[-24:])
    return bool(named and (not named["walk"] or len(set(map(str.strip, items))) == len(items)))


def _is_about_the_graph(items: list[str]) -> bool:
    """Whether a list names variables or edges, as models do when they explain themselves."""
    return all(_NOT_A_REGISTER.search(item) for item in items)


def _values(items: list[str]) -> list[object]:
    joined = ",".join(items)
    if _INTEGERS.fullmatch(joined):  # Nearly always, and ten times faster at once.
        return list(map(int, items))
    return list(map(_value, items))


def _value(item: str) -> object:
    """An item's JSON value. What has none stays text, and so is no register id."""
    item = item.strip()
    if len(item) > _LONGEST_ITEM:
        return item[:_LONGEST_ITEM] + "..."
    return json.loads(item) if _SCALAR.fullmatch(item) else item.strip("\"'")
