"""HL7 v2's messages, delimiters and escapes."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from seqloom.data.records.draft import Run
from seqloom.errors import InputError
from seqloom.io.limits import LONGEST_RECORD, too_long

HEADERS = ("MSH", "FHS", "BHS")
_FRAMING = "\x0b\x1c\ufeff \t\r\n"
_HEADER = re.compile(rf"[{_FRAMING}]*(?:MSH|FHS|BHS)([^\w\s])([^\w\s]{{2,5}}?)(?:\1|[\r\n]|$)")
_TRAILER = re.compile(r"[BF]TS[^\w\s]")
# Files that were joined may lack a line end between them.
_BEFORE_A_HEADER = re.compile(r"(?<=[^\x0b\ufeff])(?=[\x0b\ufeff]?MSH\|\^~\\&)")
_CHARACTER_SETS = {
    "BIG-5": "cp950",
    "BIG5": "cp950",
    "GB 18030-2000": "gb18030",
    "GB18030": "gb18030",
    "GBK": "gb18030",
}


class Segment(NamedTuple):
    before: str
    body: str
    after: str


class Syntax:
    def __init__(self, field: str, others: str) -> None:
        """A message may leave out the last two of its encoding characters."""
        self.field = field
        self.component, self.repetition, self.escape, self.subcomponent = list(others.ljust(4, "\0")[:4])
        marks = (field, self.component, self.repetition, self.escape, self.subcomponent)
        self._unescaped = dict(zip("FSRET", marks, strict=True))
        codes = {mark: code for code, mark in self._unescaped.items()} | {"\r": "X0D", "\n": "X0A"}
        self._escaped = {ord(mark): f"{self.escape}{code}{self.escape}" for mark, code in codes.items()}
        mark = re.escape(self.escape)
        self._escape = re.compile(rf"{mark}([FSRET]|X(?:[0-9A-Fa-f]{{2}})+|[HN]|\.[a-z]{{2}} ?[+-]?\d*){mark}")
        self._start = re.compile(rf"[A-Z][A-Z0-9]{{2}}(?:{re.escape(field)}|$)")

    def segments(self, message: str) -> list[Segment]:
        """A line that is no segment goes on from the one before, as where a note's line breaks were not escaped."""
        found: list[Segment] = []
        for line in re.findall(r"[^\r\n]*[\r\n]*", message):
            body = line.strip(_FRAMING)
            before, _, after = line.partition(body) if body else ("", "", line)
            if not found or self._start.match(body):
                found.append(Segment(before, body, after))
            elif body:
                found[-1] = Segment(found[-1].before, found[-1].body + found[-1].after + before + body, after)
            else:
                found[-1] = found[-1]._replace(after=found[-1].after + after)
        return found

    def split(self, field: str) -> list[list[list[str]]]:
        """Repetitions, of components, of subcomponents."""
        return [
            [part.split(self.subcomponent) for part in each.split(self.component)]
            for each in field.split(self.repetition)
        ]

    def joined(self, field: list[list[list[str]]]) -> str:
        return self.repetition.join(self.component.join(map(self.subcomponent.join, each)) for each in field)

    def escaped(self, text: str) -> str:
        return text.translate(self._escaped)

    def runs(self, holder: list[str], at: int, encoding: str) -> list[Run]:
        """A value's text, around the escapes that only format it."""
        if self.escape not in holder[at]:
            return [Run(holder[at], lambda new: holder.__setitem__(at, self.escaped(new)))]
        raws, texts = [""], [""]
        for number, part in enumerate(self._escape.split(holder[at])):
            raw = f"{self.escape}{part}{self.escape}" if number % 2 else part
            if number % 2 and part[0] in "HN.":
                raws += [raw, ""]
                texts += ["\n" * part.startswith((".br", ".sp", ".ce")), ""]
            else:
                raws[-1] += raw
                texts[-1] += self._unescaped.get(part) or _from_hex(part, encoding) if number % 2 else part

        def put(number: int, new: str) -> None:
            raws[number] = self.escaped(new)
            holder[at] = "".join(raws)

        return [Run(text, None if number % 2 else partial(put, number)) for number, text in enumerate(texts)]


def _from_hex(escape: str, encoding: str) -> str:
    data = bytes.fromhex(escape[1:])
    try:
        return data.decode(encoding)
    except UnicodeError:  # one letter of Latin-1 is the commonest use
        return data.decode("latin-1")


_syntax = lru_cache(16)(Syntax)


def syntax_of(message: str) -> Syntax | None:
    found = _HEADER.match(message)
    return _syntax(*found.groups()) if found else None


def messages(lines: Iterable[str], name: str) -> Iterator[tuple[int, str]]:
    """Each with the number of its first line. A batch's headers and trailers stand alone."""
    held, first, length, has_text = list[str](), 1, 0, False
    for number, line in enumerate(lines, 1):
        for piece in _BEFORE_A_HEADER.split(line) if "MSH|" in line[2:] else [line]:
            if has_text and (_HEADER.match(piece) or _TRAILER.match(piece)):
                yield first, "".join(held)
                held, first, length = [], number, 0
            held.append(piece)
            has_text = has_text or bool(piece.strip(_FRAMING))
            if (length := length + len(piece)) > LONGEST_RECORD:
                raise too_long(f"{name}:{first}")
    if held:
        yield first, "".join(held)


def stated_encoding(head: bytes) -> str | None:
    """What the first message's MSH-18 says, where that is not UTF-8 or a part of it."""
    if head.startswith(b"\xef\xbb\xbf") or not (found := re.search(rb"MSH(.)[^\r\n]*", head)):
        return None
    stated = b"".join(found[0].split(found[1])[17:18]).decode("latin-1").partition("~")[0].strip().upper()
    if part := re.fullmatch(r"(?:ISO.?)?8859.([1-9]|15)", stated):
        return f"iso8859-{part[1]}"
    return _CHARACTER_SETS.get(stated)


def no_header(place: str) -> InputError:
    return InputError(
        f"{place}: this does not begin with an MSH, FHS or BHS segment, so its delimiters are unknown. Take out what "
        "stands before the first message or, if this is no HL7, add --format text."
    )
