"""JSON Lines, in the shape that `predict` prints or in another tool's. A JSON array is read too."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from seqloom.data.corpus import Corpus, is_blank
from seqloom.data.example import Example
from seqloom.data.records.fields import as_text, find_texts
from seqloom.data.records.json_values import line_value, read_values
from seqloom.data.records.rewriting import Cell, Record, TextRewriter
from seqloom.data.records.rows import read_row
from seqloom.errors import InputError, offer
from seqloom.io.files import DataFile
from seqloom.io.output import json_line
from seqloom.text.schemes import spans_to_tags

_PUNCTUATION = re.compile(r"[\s\ufeff]*[{:,]\s*")
_DECODER = json.JSONDecoder()
_MOST_NAMED = 100


def read_json(file: DataFile) -> Iterator[Example]:
    for place, row in read_values(file):
        if example := read_row(row, place, file):
            yield example


def write_json_lines(corpus: Corpus) -> Iterator[str]:
    for example in corpus.examples:
        row = {"id": example.id, "document": example.document, "text": example.text}
        row = {key: value for key, value in row.items() if value is not None} | _answer(example, corpus)
        yield json_line(row if example.annotated is None else row | {"annotated": sorted(example.annotated)})


def _answer(example: Example, corpus: Corpus) -> dict[str, Any]:
    answer: dict[str, Any] = {}
    if example.spans is not None:
        answer["spans"] = [span._asdict() | {"text": example.text[span.start : span.end]} for span in example.spans]
    if example.words is not None:
        answer["tokens"] = example.word_strings()
    if example.words is not None and corpus.per_word:  # without these, they would be read as entities
        answer["tags"] = spans_to_tags(example.words, example.spans or (), per_word=True)
    if is_blank(example):
        answer["label"] = None
    elif example.labels is not None:
        answer |= {"labels": list(example.labels)} if corpus.multi_label else {"label": example.labels[0]}
    return answer


class JsonLinesRewriter(TextRewriter):
    """A new text is spliced into its line, so every other byte stays."""

    name = "jsonl"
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
            other_size=len(line),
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
