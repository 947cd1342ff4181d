"""The tasks of a Label Studio JSON export."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from seqloom.data.example import Example
from seqloom.data.records.fields import Keyed, as_text, find_texts, join_texts, read_labels
from seqloom.data.records.spans import read_spans
from seqloom.errors import InputError, excerpt
from seqloom.io.files import Origin
from seqloom.io.findings import quote

_KINDS = {"tag": "labels", "classify": "choices"}


def is_task(row: Keyed) -> bool:
    return isinstance(row.get("data"), Mapping) and "text" not in row


def read_task(task: Keyed, place: str, origin: Origin) -> Example | None:
    origin.recognised["shape"] = "Label Studio"
    # An export's predictions are a model's guesses. They are the answers only in a file that is yet to be imported.
    key = next((key for key in ("annotations", "completions") if key in task), "predictions")
    annotations = [
        each for each in _objects(task, key, place) if not (each.get("was_cancelled") or each.get("skipped"))
    ]
    annotations.sort(key=lambda each: (bool(each.get("ground_truth")), as_text(each.get("updated_at"))))
    results = [_objects(each, "result", place) for each in annotations]

    data = task["data"]
    text = _text(data, [result.get("to_name") for own in results for result in own], place, origin)
    example = Example(text, place, id=data.get("id", task.get("id")))
    if origin.task is None:
        return example
    if not results:
        origin.findings.add("not_annotated", place, quote(text))
        return None
    *others, chosen = (_answered(example, own, origin) for own in results)
    if any((other.spans, set(other.labels or ())) != (chosen.spans, set(chosen.labels or ())) for other in others):
        origin.findings.add("annotators_disagree", place, quote(text))
    for kind in sorted({as_text(result.get("type")) for result in results[-1]} - {_KINDS[origin.task]}):
        if origin.task == "tag" and kind.endswith("labels"):
            raise InputError(f"{place}: '{kind}' do not count their offsets in plain text. Annotate with a Text tag.")
        origin.findings.add("unused_annotations", place, kind)
    return chosen


def _objects(holder: Keyed, key: str, place: str) -> list[Keyed]:
    value = holder.get(key) or []
    if not isinstance(value, list) or not all(isinstance(item, Mapping) for item in value):
        raise InputError(f"{place}: '{key}' holds {excerpt(value)}, not a list of objects. Export the project as JSON.")
    return value


def _text(data: Keyed, annotated_names: list[Any], place: str, origin: Origin) -> str:
    names = [str(key) for key, value in data.items() if not isinstance(value, list | Mapping) and key != "id"]
    keys = [] if origin.reading.text_columns else [name for name in names if name in annotated_names][:1]
    keys = keys or find_texts(names, origin.reading, place)
    if not keys and (len(names) != 1 or origin.reading.text_columns):
        raise InputError(
            f"{place}: cannot tell which of the task's data is the text: {', '.join(names) or 'none'}. "
            "Choose with --text-column."
        )
    origin.recognised.setdefault("text", " + ".join(keys or names))
    return join_texts(as_text(data[key]) for key in keys or names)


def _answered(example: Example, results: list[Keyed], origin: Origin) -> Example:
    kind, chosen = _KINDS[origin.task or ""], origin.reading.label_column
    results = [each for each in results if each.get("type") == kind and chosen in (None, each.get("from_name"))]
    values = [each.get("value") for each in results]
    if origin.task == "tag":
        return replace(example, spans=read_spans(values, example, origin))

    for question in (as_text(each.get("from_name")) for each in results):
        if (first := origin.recognised.setdefault("label", question)) != question:
            raise InputError(
                f"{example.place}: the project asks several questions, such as {quote(first)} and {quote(question)}. "
                "Choose one with --label-column."
            )
    choices = [value.get("choices") if isinstance(value, Mapping) else None for value in values]
    if not all(isinstance(each, list) for each in choices):
        raise InputError(f"{example.place}: an answer has no list of 'choices'. Export the project as JSON.")
    labels, multi_label = read_labels([as_text(choice) for each in choices for choice in each or ()], origin.reading)
    return replace(example, labels=labels, multi_label=multi_label or choices == [[]])
