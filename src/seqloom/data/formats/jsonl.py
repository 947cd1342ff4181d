"""JSON Lines, in the shape that `predict` prints or in another tool's. A JSON array is read too."""

from collections.abc import Iterator
from typing import Any

from seqloom.data.corpus import Corpus, is_blank
from seqloom.data.example import Example
from seqloom.data.records.json_values import read_values
from seqloom.data.records.rows import read_row
from seqloom.io.files import DataFile
from seqloom.io.output import json_line
from seqloom.text.schemes import spans_to_tags


def read_json(file: DataFile) -> Iterator[Example]:
    for place, row in read_values(file):
        if example := read_row(row, place, file):
            yield example


def write_json_lines(corpus: Corpus) -> Iterator[str]:
    return (json_line(as_row(example, corpus)) for example in corpus.examples)


def as_row(example: Example, corpus: Corpus) -> dict[str, Any]:
    row = {"id": example.id, "document": example.document, "text": example.text}
    row = {key: value for key, value in row.items() if value is not None} | _answer(example, corpus)
    return row if example.annotated is None else row | {"annotated": sorted(example.annotated)}


def _answer(example: Example, corpus: Corpus) -> dict[str, Any]:
    answer: dict[str, Any] = {}
    if example.spans is not None:
        answer["spans"] = [span.to_dict(example.text) for span in example.spans]
    if example.words is not None:
        answer["tokens"] = example.word_strings()
    if example.words is not None and corpus.per_word:  # without these, they would be read as entities
        answer["tags"] = spans_to_tags(example.words, example.spans or (), per_word=True)
    if is_blank(example):
        answer["label"] = None
    elif example.labels is not None:
        answer |= {"labels": list(example.labels)} if corpus.multi_label else {"label": example.labels[0]}
    return answer
