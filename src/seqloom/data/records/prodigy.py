"""Prodigy's rows, whose labels mean nothing without their `answer`."""

from collections.abc import Mapping
from dataclasses import replace

from seqloom.data.example import Example
from seqloom.data.records.fields import Keyed, as_text, clean_labels, list_at
from seqloom.data.records.spans import read_spans
from seqloom.io.files import Origin
from seqloom.io.findings import quote


def is_answered(row: Keyed) -> bool:
    return row.get("answer") in ("accept", "reject", "ignore")


def accepted(example: Example, row: Keyed, origin: Origin) -> bool:
    if row["answer"] != "accept":
        origin.findings.add("not_accepted", example.place, quote(example.text))
    return row["answer"] == "accept"


def with_answer(example: Example, row: Keyed, origin: Origin) -> Example | None:
    """A rejected label is a negative. A rejected choice or set of spans says only that it was wrong somewhere."""
    origin.recognised["shape"], answer = "Prodigy", row["answer"]
    asked = as_text(row.get("label")).strip() if origin.task == "classify" and not row.get("accept") else ""
    if asked and answer != "ignore":
        return replace(example, labels=(asked,) * (answer == "accept"), multi_label=True, annotated=frozenset([asked]))
    if not accepted(example, row, origin):
        return None
    if origin.task == "tag":
        # The "ner" view asks about one span alone, so the rest of its text is not known to be free of entities.
        partial = frozenset[str]() if row.get("_view_id") == "ner" else None
        return replace(
            example, spans=read_spans(list_at(row, "spans", example.place), example, origin), annotated=partial
        )
    labels = clean_labels(map(as_text, list_at(row, "accept", example.place)))
    several = isinstance(config := row.get("config"), Mapping) and config.get("choice_style") == "multiple"
    return replace(example, labels=labels, multi_label=several or len(labels) > 1)
