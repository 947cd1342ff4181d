"""Tasks for Label Studio to import, with the labels as pre-annotations that a person can correct."""

import html
from collections.abc import Iterator
from typing import Any

from seqloom.data.corpus import Corpus, count_labels, is_blank
from seqloom.data.example import Example
from seqloom.io.output import json_line

_NAMES = {"from_name": "label", "to_name": "text"}


def write_label_studio(corpus: Corpus) -> Iterator[str]:
    yield "[\n"
    for index, example in enumerate(corpus.examples):
        if example.annotated is not None and example.spans is not None:
            corpus.findings.add("lost", example.place, "which types were looked for")
        # A task's own id is Label Studio's to give. What is in its data comes back in the export.
        data = {"text": example.text} | ({} if example.id is None else {"id": example.id})
        yield "," * bool(index) + json_line({"data": data, "predictions": _predictions(example)})
    yield "]\n"


def _predictions(example: Example) -> list[dict[str, Any]]:
    if example.spans is not None:
        values = (
            {"start": start, "end": end, "text": example.text[start:end], "labels": [label]}
            for start, end, label in example.spans
        )
        result = [
            {"id": f"span{index}", **_NAMES, "type": "labels", "value": each} for index, each in enumerate(values)
        ]
    elif example.labels is not None and not is_blank(example):
        result = [{"id": "class", **_NAMES, "type": "choices", "value": {"choices": list(example.labels)}}]
    else:
        return []
    return [
        {"model_version": "seqloom", **({} if example.score is None else {"score": example.score}), "result": result}
    ]


def labelling_config(corpus: Corpus) -> str | None:
    """The project's settings must name the same fields and labels, or the pre-annotations are not shown."""
    if not (labels := sorted(set(count_labels(corpus.examples)).union(*(part.scored_labels for part in corpus.parts)))):
        return None
    tagged = corpus.examples[0].spans is not None
    group, item = ("Labels", "Label") if tagged else ("Choices", "Choice")
    choice = "" if tagged else f' choice="{"multiple" if corpus.multi_label else "single"}"'
    items = "".join(f'<{item} value="{html.escape(label)}"/>' for label in labels)
    return (
        f'<View><Text name="text" value="$text"/><{group} name="label" toName="text"{choice}>{items}</{group}></View>'
    )
