"""Labelled texts in a file that a person can correct, and that `train` reads back as it is."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from seqloom.data.conversion import choose_target
from seqloom.data.corpus import Corpus, corpus_of
from seqloom.data.example import Example
from seqloom.data.formats.jsonl import as_row
from seqloom.data.records.fields import PLAIN_LABELS, as_text, fold
from seqloom.data.records.tables import Row, Sheet, Table
from seqloom.data.writing import check_rows_file, is_table, write_rows, write_table
from seqloom.errors import InputError
from seqloom.io.findings import Findings
from seqloom.io.output import open_text

Notes = Sequence[Mapping[str, Any]]
"""For each text, what a person should see beside it. Every text has the same keys."""


def check_correctable(path: Path, *, needs_json: bool) -> None:
    """Before the work. A table cannot say that tags are per word, or which labels were looked for."""
    if not is_table(path):
        choose_target(path, None)
    elif needs_json:
        raise InputError(f"{path}: a table cannot hold a tag for each word, or partial labels. Write a .jsonl file.")
    else:
        check_rows_file(path)


def write_for_correction(
    examples: list[Example],
    notes: Notes,
    path: Path,
    findings: Findings,
    *,
    per_word: bool,
    source: Table | None = None,
) -> None:
    """A table keeps the columns of its `source`, whose rows go with the examples."""
    corpus = Corpus(corpus_of(path.name, examples, per_word=per_word).parts, findings)
    if is_table(path):
        write_table(_sheet(examples, notes, source or _as_table(examples)), path)
    elif (target := choose_target(path, None)).name == "jsonl":
        write_rows((as_row(example, corpus) | dict(own) for example, own in zip(examples, notes, strict=True)), path)
    else:
        assert target.write_examples
        with open_text(path) as file:
            file.writelines(target.write_examples(corpus))


def _as_table(examples: Sequence[Example]) -> Table:
    names = [name for name in ("id", "document") if any(getattr(each, name) is not None for each in examples)] + [
        "text"
    ]
    return Table(names, (Row(each, [getattr(each, name) for name in names]) for each in examples))


def _sheet(examples: Sequence[Example], notes: Notes, source: Table) -> Sheet:
    width = len(source.columns)
    given = [[*row.values, *[None] * width][:width] for row in source.rows]
    added: dict[str, type] = {"label": str}
    added |= {name: float if name in ("score", "suspicion") else str for name in (notes[0] if notes else ())}
    # No column of the source may be taken for the one to correct.
    names = [f"earlier {name}" if fold(name) in (*added, *PLAIN_LABELS) else name for name in source.columns]
    rows = (
        [*values, label_cell(example), *own.values()]
        for values, example, own in zip(given, examples, notes, strict=True)
    )
    style = {key: value for key, value in source.style.items() if key != "schema" or names == source.columns}
    return Sheet(names, added, rows, source.titles, style)


def label_cell(example: Example) -> str:
    if example.spans is not None:
        return as_text([span.to_dict(example.text) for span in example.spans])
    return as_text(list(example.labels or ())) if example.multi_label else "".join(example.labels or ())
