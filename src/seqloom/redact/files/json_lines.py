"""JSON Lines. A new text is spliced into its line, so every other byte stays."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from seqloom.data.formats.fields import as_text, find_texts
from seqloom.data.formats.json_values import line_value
from seqloom.errors import InputError, offer
from seqloom.redact.files.records import Cell, Record, TextContainer

_PUNCTUATION = re.compile(r"[\s\ufeff]*[{:,]\s*")
_DECODER = json.JSONDecoder()
_MOST_NAMED = 100


class JsonLines(TextContainer):
    name = "jsonl"
    suffixes = (".jsonl", ".ndjson", ".json")
    drops_rows = True

    def read(self) -> Iterator[Record]:
        first = self.file.first_line()
        if first.startswith("[") or first == "{":
            raise InputError(f"{self.file.name}: this is not JSON Lines. Write one whole object on each line.")
        return self.by_line(self._record)

    def _record(self, place: str, line: str) -> Record:
        if line.isspace():
            return Record(place, {}, (line, []))
        row, reading = line_value(line, place), self.wanted.reading
        if not isinstance(row, dict):
            raise InputError(f'{place}: found {type(row).__name__}, expected an object such as {{"text": "..."}}.')
        names = list(row)
        if not (keys := find_texts(names, reading, place)):
            missing = next((name for name in reading.text_columns if name not in row), "text")
            advice = offer(missing, names) if names else ""
            raise InputError(f"{place}: the row has no '{missing}'. Name its key with --text-column. {advice}")
        if odd := next((key for key in keys if isinstance(row[key], list | dict)), None):
            raise InputError(f"{place}: '{odd}' holds {type(row[odd]).__name__}. Write it as a string.")
        extents = [(key, extent) for key, extent in _members(line) if key in keys]
        if len(extents) > len(set(keys)):
            raise InputError(f"{place}: the text's key stands twice in this row. Keep one.")
        if len(self.unscanned) < _MOST_NAMED:
            self.note_columns(name for name in names if name not in keys)
        return Record(
            place,
            {key: Cell(as_text(row[key]), line[start:end]) for key, (start, end) in extents},
            (line, [extent for _, extent in extents]),
            rest={name: value for name, value in row.items() if name not in keys},
            fields={column: as_text(row[names[at]]) for column, at in self.positions(names, place).items()},
            id=row.get("id") if "id" not in keys else None,
        )

    def written(self, records: Iterable[Record]) -> Iterator[str]:
        for record in records:
            (line, extents), at = record.own, 0
            for (text, stored), (start, end) in zip(record.cells.values(), extents, strict=True):
                new = stored or json.dumps(text, ensure_ascii=line[start:end].isascii())
                yield line[at:start] + new.encode(errors="backslashreplace").decode()  # a lone surrogate stays escaped
                at = end
            yield line[at:]


def _members(line: str) -> Iterator[tuple[Any, tuple[int, int]]]:
    """Each key of a valid object that is not empty, and where its value stands."""
    end = 0
    while before_key := _PUNCTUATION.match(line, end):
        key, end = _DECODER.raw_decode(line, before_key.end())
        start = _PUNCTUATION.match(line, end).end()  # type: ignore[union-attr]
        end = _DECODER.raw_decode(line, start)[1]
        yield key, (start, end)
