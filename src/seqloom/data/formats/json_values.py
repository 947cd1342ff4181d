"""The rows of a JSON file: one a line, or the items of one list, which is never held whole."""

import json
import re
from collections.abc import Iterator
from typing import Any

from seqloom.data.files import BYTE_ORDER_MARK, DataFile
from seqloom.data.limits import DEEPEST_JSON, LONGEST_RECORD, too_long
from seqloom.errors import InputError

_SPACE = re.compile(r"[ \t\r\n]*")
_LEAST_READ = 2**16
_DECODER = json.JSONDecoder()
_LONGEST_LITERAL = len(r"\ud83d\ude00")


def read_values(file: DataFile) -> Iterator[tuple[str, Any]]:
    """Each row with its place."""
    first = file.first_line()
    if not (first.startswith("[") or first == "{"):
        return _line_values(file)
    if file.reject:
        raise InputError(f"{file.name}: --rejects needs each row on a line of its own. Save it as JSON Lines.")
    return _spread_values(file)


def _line_values(file: DataFile) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(file.lines(), 1):
        if not line.isspace():
            try:
                file.check_bytes(line, place := f"{file.name}:{number}")
                value = line_value(line, place)
            except InputError as error:
                file.set_aside(error, line)
            else:
                yield place, value


def line_value(line: str, place: str) -> Any:
    try:
        value = json.loads(line.removeprefix(BYTE_ORDER_MARK))  # files that were joined keep their marks
    except (ValueError, RecursionError) as error:
        raise _invalid(place, error, "Each line must hold one whole object.") from error
    if line.count("[") + line.count("{") > DEEPEST_JSON:
        _check_depth(value, place)
    return value


def _spread_values(file: DataFile) -> Iterator[tuple[str, Any]]:
    """The items of a list; or objects one after another, each over several lines."""
    text, count = _Text(file), 0
    while text.peek():
        listed = text.take("[")
        while not (listed and text.take("]")):
            count += 1
            yield (place := f"{file.name}: item {count}"), text.value(place)
            if not listed:
                break
            if not text.take(",") and text.peek() != "]":
                raise InputError(
                    f"{text.place()}: not valid JSON: a comma or ] must follow item {count}. If the file is cut "
                    "short, export it again."
                )


class _Text:
    """The part of a file that has been read but not yet parsed."""

    def __init__(self, file: DataFile) -> None:
        self._name, self._pieces = file.name, file.pieces()
        self._text, self._at, self._lines_before = "", 0, 0

    def place(self, position: int | None = None) -> str:
        lines = self._text.count("\n", 0, self._at if position is None else position)
        return f"{self._name}:{self._lines_before + lines + 1}"

    def peek(self) -> str:
        """The next character that is not white space; none at the end."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def take(self, character: str) -> bool:
        found = self.peek() == character
        self._at += found
        return found

    def value(self, place: str) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
                break
            except json.JSONDecodeError as error:
                unfinished = error.msg.startswith("Unterminated") or len(self._text) - error.pos <= _LONGEST_LITERAL
                if unfinished and len(self._text) - self._at > LONGEST_RECORD:
                    raise too_long(place) from error
                if not (unfinished and self._read_more()):
                    raise _invalid(self.place(error.pos), error, "Mend it, or export it again.") from error
            except (ValueError, RecursionError) as error:
                raise _invalid(place, error, "Mend it, or export it again.") from error
        if end - self._at > LONGEST_RECORD:
            raise too_long(place)
        self._at = end
        _check_depth(value, place)
        return value

    def _read_more(self) -> bool:
        """As much again as is waiting, so that all the tries at a long value take linear time."""
        parts, wanted = [self._text[self._at :]], max(len(self._text) - self._at, _LEAST_READ)
        while wanted > 0 and (piece := next(self._pieces, "")):
            parts.append(piece)
            wanted -= len(piece)
        if len(parts) > 1:
            self._lines_before += self._text.count("\n", 0, self._at)
            self._text, self._at = "".join(parts), 0
        return len(parts) > 1


def _invalid(place: str, error: Exception, advice: str) -> InputError:
    if isinstance(error, RecursionError):
        return _too_deep(place)
    cause = (
        f"{error.msg.removesuffix(' at')} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
    )
    return InputError(f"{place}: not valid JSON ({cause}). {advice}")


def _too_deep(place: str) -> InputError:
    return InputError(f"{place}: the JSON is nested deeper than the limit of {DEEPEST_JSON} levels. Flatten it.")


def _check_depth(value: Any, place: str) -> None:
    level = [value]
    for _ in range(DEEPEST_JSON + 1):
        holders = [each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)]
        if not holders:
            return
        level = [item for holder in holders for item in holder]
    raise _too_deep(place)
