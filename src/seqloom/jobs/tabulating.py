"""Results as new columns beside the table that their texts came from."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count
from typing import Any

from seqloom.data.example import Example, mentions
from seqloom.data.records.tables import Row, Sheet, Table
from seqloom.errors import InputError
from seqloom.runtime.engines.base import Engine
from seqloom.runtime.engines.tagger import unscored

_Column = tuple[type, Callable[[Any], Any]]

_COLUMNS: dict[str, dict[str, _Column]] = {
    "tag": {
        "predicted": (str, lambda result: mentions(result.text, unscored(result.spans))),
        "predicted_spans": (str, lambda result: [span.to_dict() for span in result.spans]),
    },
    "classify": {
        "predicted_label": (str, lambda result: result.label),
        "predicted_score": (float, lambda result: result.score),
    },
    "multi-label": {
        "predicted_labels": (str, lambda result: "|".join(result.labels)),
        "predicted_scores": (str, lambda result: {label: result.scores[label] for label in result.labels}),
    },
    "lm": {
        "log_prob": (float, lambda result: result.log_prob),
        "perplexity": (float, lambda result: result.perplexity),
    },
}


def as_table(examples: Iterator[Example]) -> Table:
    """For texts that came from no table."""
    first = next(examples, None)
    with_ids = first is not None and first.id is not None
    rows = (Row(each, [each.id] * with_ids + [each.text]) for each in chain(filter(None, [first]), examples))
    return Table(["id"] * with_ids + ["text"], rows)


def kind_of(model: Engine[Any]) -> str:
    return "multi-label" if model.manifest.multi_label else model.task


def as_cells(kind: str, results: Iterable[Any]) -> list[list[Any]]:
    return [[cell(result) for _, cell in _COLUMNS[kind].values()] for result in results]


def with_results(table: Table, kind: str, answered: Iterable[tuple[Row, list[Any]]]) -> Sheet:
    """`answered` has the table's rows, each with the cells of its result."""
    columns, width = _COLUMNS[kind], len(table.columns)

    def rows() -> Iterator[list[Any]]:
        for (example, values), cells in answered:
            if len(values) > width:
                raise InputError(f"{example.place}: has cells past the last column, where the results go. Name it.")
            yield [*values, *[None] * (width - len(values)), *cells]

    # A table may hold an earlier model's results, which stay.
    endings = chain([""], (f"_{number}" for number in count(2)))
    ending = next(each for each in endings if not {name + each for name in columns} & set(table.columns))
    added = {name + ending: kind for name, (kind, _) in columns.items()}
    return Sheet(table.columns, added, rows(), table.titles, table.style)
