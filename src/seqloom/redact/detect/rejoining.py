"""What the patterns find once two things that the layout parted are read together."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise

from seqloom.redact.detect.layout import Layout
from seqloom.redact.detect.patterns import find_by_form
from seqloom.redact.kinds import SURE, Finding

_REACH = 48
_BROKEN = re.compile(
    r"""(?: \d [-/.]? [ ] [-/.]?\d | \w@\S{0,40} [ ] \S | [._\d]\w{1,40} [ ] \S{1,40}@
          | ://\S{0,80} [ ] \S{0,40}[/=\d] )""",
    re.VERBOSE,
)
_HTML_ROW = re.compile(r"<tr\b(?:(?!<tr\b).){0,20000}?</tr>", re.IGNORECASE | re.DOTALL)
_HTML_CELL = re.compile(r"<t[dh]\b[^<>]{0,200}>(?P<cell>(?:(?!</?t[dh]\b).){0,2000})", re.IGNORECASE | re.DOTALL)
_CELLS = {mark: re.compile(rf"""(?:^|(?<=[{mark}]))(?P<cell>[ ]?"[^"]*"|[^{mark}]*)""") for mark in "\t|,;"}
_CELLS["  "] = re.compile(r"(?P<cell>\S+(?: \S+)*)")
_LONGEST_HEADING, _LONGEST_CELL = 40, 80
_RULE = re.compile(r"[\s|:+=-]*")

Cells = list[tuple[int, int]]


def across_wraps(layout: Layout, found: list[Finding]) -> Iterator[Finding]:
    """A line may end in the middle of a number or an address. `found` is what the patterns saw with a space there."""
    text = layout.text
    wraps = [wrap for wrap, is_cut in layout.wraps.items() if is_cut or _BROKEN.search(_words_at(text, wrap))]
    if not wraps:
        return
    taken = {at for each in found if each.kind not in ("AGE", "TIME") for at in range(each.start, each.end)}
    joined = "".join(text[start + 1 : end] for start, end in pairwise([-1, *wraps, len(text)]))
    seams = [wrap - count for count, wrap in enumerate(wraps)]
    for each in find_by_form(joined):
        first, last = bisect_right(seams, each.start), bisect_left(seams, each.end)
        # Unless its line is full, only a telling form joins two things, and not one that was whole already.
        is_telling = each.kind == "URL" or (each.score >= SURE and each.kind != "ID" and each.end - each.start > 7)
        if first < last and all(
            layout.wraps[wrap] or (is_telling and (wrap - 1 not in taken or each.kind == "URL"))
            for wrap in wraps[first:last]
        ):
            yield each._replace(start=each.start + first, end=each.end + last)


def _words_at(text: str, wrap: int) -> str:
    return f"{text[max(wrap - _REACH, 0) : wrap].rpartition(' ')[2]} {text[wrap + 1 : wrap + _REACH].partition(' ')[0]}"


def under_headings(layout: Layout) -> Iterator[Finding]:
    """Each cell of a table is read as if its column's heading stood before it."""
    text, headings = layout.written, list[str]()
    for cells in _rows(text):
        values = [text[start:end] for start, end in cells]
        if len(cells) == len(headings) > 1:
            for heading, value, (start, _) in zip(headings, values, cells, strict=True):
                if heading and 0 < len(value) <= _LONGEST_CELL:
                    pair, shift = Layout(f"{heading}: {value}"), start - len(heading) - 2
                    for each in find_by_form(pair.text):
                        first, end = pair.as_written(each.start, each.end)
                        if first + shift >= start:
                            yield each.at(layout.as_tidied(first + shift, end + shift))
        else:
            is_heading = all(len(value) <= _LONGEST_HEADING and not any(map(str.isdigit, value)) for value in values)
            headings = [re.sub(r"<[^<>]*>", "", value).strip(' *"') for value in values] if is_heading else []


def _rows(text: str) -> Iterator[Cells]:
    if "</t" in text or "</T" in text:
        for row in _HTML_ROW.finditer(text):
            yield [cell.span("cell") for cell in _HTML_CELL.finditer(text, *row.span())]
    elif "\n" in text:
        at = 0
        for line in text.split("\n"):
            if not line.strip() or not _RULE.fullmatch(line):
                mark = next((mark for mark in _CELLS if mark in line), None)
                cells = _CELLS[mark].finditer(line.rstrip("\r")) if mark else ()
                yield [(at + cell.start("cell"), at + cell.end("cell")) for cell in cells]
            at += len(line) + 1
