"""A note as if it had been typed on clean lines, one to a paragraph, with the way back to its own offsets.

Everything that finds identifiers reads this, so wrapping, padding and invisible characters cannot change what goes.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from functools import cached_property

from seqloom.redact.folding import HAN, fold
from seqloom.text.tokens import is_unspaced

_UNSEEN = "\xad\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufe00-\ufe0f\ufeff"
_PICTURES = "®™†‡\u2600-\u263f\u2643-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff"  # but for the signs of sex
_ESCAPE = r"\\n|\\[rt](?![a-z])|&nbsp;"  # as JSON and HTML leave them in a text
_BLANK = rf"(?:[\s{_UNSEEN}{_PICTURES}]|{_ESCAPE})"
_SPACED_OUT = rf"(?<=[{HAN}])(?<![{HAN}]{{2}})[ \u3000]{{1,4}}(?=[{HAN}](?![{HAN}]))"  # as in 病 歷 號
_UNTIDY = re.compile(
    rf"""(?=[\s{_UNSEEN}{_PICTURES}\\&\u0300-\u036f])
    (?: (?P<spaced_out> {_SPACED_OUT} ) | (?![ ](?!{_BLANK})) {_BLANK}+ | (?P<accents> [\u0300-\u036f]+ ) )""",
    re.VERBOSE,
)
_INVISIBLE = re.compile(f"[{_UNSEEN}]")
_LINE_BREAK = re.compile(r"\r\n|\\r\\n|\\[nr]|[\n\r\v\f\x85\u2028\u2029]")
_INSIDE_A_WORD = re.compile(r"(?<=\w[-‐‑–@/_])\w|(?<=\w)@[\w-]+\.\w|(?<=\d)[-/]\d")
_LAST_CELL = re.compile(r"(?:^|[\n\t]|  )[<>-]?\d[\d.]*%?\Z")
_FIRST_CELL = re.compile(r"[<>-]?\d[\d.]*(?<!\.)%?(?: ?[\r\n\t]|  |\Z)")
_REACH, _LONGEST_CUT = 80, 256
_LEAST_CUT_LINES, _NEARLY_FULL = 3, 8


class Layout:
    def __init__(self, written: str) -> None:
        self.written = written
        self.wraps: dict[int, bool] = {}
        """Each space that stands for a bare line break, and whether the line seems cut with no regard for words."""
        self.line_ends: list[int] = []
        """Where each line that was joined to the next ends."""
        self._places, self._shifts = [0], [0]  # from each place in `text` on, `written` is so much further along
        self._ends: dict[int, int] = {}  # where what was written ends, for a character that stands for several
        pieces, at = [], 0
        for found in _UNTIDY.finditer(written):
            start, end = found.span()
            if found["accents"] and start > at:
                start -= 1
                new = unicodedata.normalize("NFC", written[start:end])[0]
            else:
                new = "" if found.lastgroup else self._gap(start, end)
            place = start - self._shifts[-1]
            if new == " " and _LINE_BREAK.fullmatch(found[0]):
                self.wraps[place] = self._is_cut(start)
            if new != "\n" and "\n" in found[0]:
                self.line_ends.append(place)
            if end - start != len(new):
                self._ends |= {place: end} if new else {}
                self._places.append(place + len(new))
                self._shifts.append(end - place - len(new))
            pieces += [written[at:start], new]
            at = end
        self.text = fold("".join(pieces) + written[at:])

    def as_written(self, start: int, end: int) -> tuple[int, int]:
        """The stretch of the note that one of `text` stands for."""
        return self._start(start), self._end(end - 1)

    def as_tidied(self, start: int, end: int) -> tuple[int, int]:
        """The stretch of `text` that covers one of the note."""
        places = range(len(self.text))
        return bisect_right(places, start, key=self._end), bisect_left(places, end, key=self._start)

    def _start(self, place: int) -> int:
        return place + self._shifts[bisect_right(self._places, place) - 1]

    def _end(self, place: int) -> int:
        return self._ends.get(place) or self._start(place) + 1

    def _gap(self, start: int, end: int) -> str:
        text = self.written
        gap, before, after = _INVISIBLE.sub("", text[start:end]), text[max(start - 1, 0) : start], text[end : end + 1]
        breaks = len(_LINE_BREAK.findall(gap))
        if not gap or (breaks == 1 and text[start] == "\xad"):
            return ""
        if not breaks:  # figures that are padded apart are in columns, and make no one number
            return "\t" if "\t" in gap or (len(gap) > 1 and before.isdigit() and after.isdigit()) else " "
        if breaks == 1 and _INSIDE_A_WORD.match(
            text[max(start - 2, 0) : start] + text[end : end + _REACH], min(start, 2)
        ):
            return "" if _LINE_BREAK.match(gap) else " "
        is_a_column = (
            before.isdigit()
            and _FIRST_CELL.match(text, end)
            and _LAST_CELL.search(text[max(start - _REACH, 0) : start])
        )
        if breaks > 1 or is_a_column:
            return "\n"
        if not _LINE_BREAK.fullmatch(gap):
            return " "
        is_in_a_word = before.islower() and after.islower() and self._is_cut(start) and self._is_cut_throughout
        return "" if is_in_a_word or is_unspaced(before) or is_unspaced(after) else " "

    def _is_cut(self, end: int) -> bool:
        """Of the line that ends here. Chinese is cut anywhere, by characters or by columns."""
        line = self.written[max(end - _LONGEST_CUT, 0) : end].rpartition("\n")[2]
        if "\t" in line:
            return False
        if is_unspaced(line):
            return len(line) >= self._longest - 1 or _columns(line) >= self._most_columns - 2
        return len(line) == self._longest and (self._is_cut_throughout or self._most_columns > 1.2 * len(line))

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self.written.splitlines()))

    @cached_property
    def _most_columns(self) -> int:
        return max(map(_columns, self.written.splitlines()))

    @cached_property
    def _is_cut_throughout(self) -> bool:
        """Wrapping between words would leave most lines a little short."""
        lengths = Counter(map(len, self.written.splitlines()))
        nearly_full = sum(lengths[self._longest - short] for short in range(1, _NEARLY_FULL + 1))
        return lengths[self._longest] >= _LEAST_CUT_LINES * (1 + nearly_full)


def _columns(line: str) -> int:
    return 2 * len(line) - len(line.encode("ascii", "ignore"))
