"""The rows of a JSON file: one a line, or the items of one list, which is never held whole."""

import io
import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from seqloom.errors import InputError
from seqloom.io.files import BYTE_ORDER_MARK, DataFile
from seqloom.io.limits import DEEPEST_JSON, LONGEST_RECORD, too_long

_NOT_JSON = re.compile(r'"(?:[^"\\]+|\\.)*+"|NaN(?=\s*(?:[,\]}]|$))')
_HALF_SHIFT = 0x10F800 - 0xD800
_HALVES = {half + _HALF_SHIFT: half for half in range(0xD800, 0xE000)}
_ESCAPE = re.compile(r"\\ud[89ab]..\\ud[c-f]..|(?P<half>\\ud[89a-f]..)|\\.", re.IGNORECASE)


def read_values(file: DataFile) -> Iterator[tuple[str, Any]]:
    """Each row with its place."""
    first = file.first_line()
    if not (first.startswith("[") or first == "{"):
        return _line_values(file)
    if file.reject:
        raise InputError(f"{file.name}: --rejects needs each row on a line of its own. Save it as JSON Lines.")
    return _spread_values(file)


def is_spread(file: DataFile) -> bool:
    """Whether the file is one value and not one a line. A first line that is merely broken has a row below it."""
    first = file.first_line()
    if first.startswith("[") or first.endswith(("{", "[")):
        return True
    bare = _NOT_JSON.sub("", first)
    return bare.count("{") > bare.count("}") and "".join(file.top(2)[1:]).lstrip().startswith(('"', ",", "}"))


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


def line_value(line: str, place: str, **options: Any) -> Any:
    try:
        value = json.loads(line.removeprefix(BYTE_ORDER_MARK), **options)  # files that were joined keep their marks
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        if "\n" in line.strip() and isinstance(error, json.JSONDecodeError):
            raise _invalid(f"{place}:{error.lineno}", error, "Mend it, or export it again.") from error
        raise _invalid(place, error, "Each line must hold one whole object.") from error
    if line.count("[") + line.count("{") > DEEPEST_JSON:
        _check_depth(value, place)
    return value


def _spread_values(file: DataFile) -> Iterator[tuple[str, Any]]:
    """The items of a list; or objects one after another, each over several lines."""
    import ijson

    stream, builder, depth, count = _Stream(file), ijson.ObjectBuilder(), 0, 1
    try:
        # Not `ijson.items`, whose memory grows with the square of the depth.
        for event, value in ijson.basic_parse(stream, multiple_values=True):
            if not depth and event.endswith("_array") and (event == "end_array" or not stream.is_in_list):
                stream.is_in_list = event == "start_array"
                continue
            builder.event(event, _plain(value, stream))
            if (depth := depth + event.startswith("start_") - event.startswith("end_")) > DEEPEST_JSON:
                raise _too_deep(f"{file.name}: item {count}")
            if not depth:
                yield f"{file.name}: item {count}", builder.value
                builder, count, stream.in_item = ijson.ObjectBuilder(), count + 1, 0
    except ijson.JSONError as error:
        said = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        cause = said.partition("\n")[0].strip(" .")  # the rest quotes the text
        raise InputError(
            f"{file.name}:{stream.lines}: not valid JSON ({cause}), at item {count}. Mend it or, if the file is cut "
            "short, export it again."
        ) from error


class _Stream:
    """A file for ijson, a line at a time so that a fault's line is known."""

    def __init__(self, file: DataFile) -> None:
        self._name, self._pieces, self._line = file.name, file.pieces(), io.StringIO()
        self.lines, self.in_item, self.is_in_list, self.is_mended = 0, 0, False, False

    def read(self, size: int) -> bytes:
        # yajl reads an unfinished string again with each piece, so the pieces grow with the item.
        text = self._line.read(size and max(size, self.in_item))
        if size and not text and (line := next(self._pieces, "")):
            if "NaN" in line or "\\ud" in line.lower():
                line, self.is_mended = _NOT_JSON.sub(_as_json, line), True
            self._line, self.lines = io.StringIO(line, newline=""), self.lines + 1
            return self.read(size)
        if self.in_item > LONGEST_RECORD:
            raise too_long(f"{self._name}:{self.lines}")
        self.in_item += len(text)
        return text.encode()


def _as_json(found: re.Match[str]) -> str:
    """Python's writer gives NaN for a missing value, and half a pair of surrogates for a cut emoji. yajl takes neither,
    so a half passes as a character from the last private plane."""
    if found[0] == "NaN":
        return "null"
    return _ESCAPE.sub(lambda each: chr(int(each[0][2:], 16) + _HALF_SHIFT) if each["half"] else each[0], found[0])


def _plain(value: Any, stream: _Stream) -> Any:
    if isinstance(value, str) and stream.is_mended:
        return value.translate(_HALVES)
    return float(value) if isinstance(value, Decimal) else value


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
