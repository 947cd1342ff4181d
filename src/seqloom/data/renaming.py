"""Names for numbered labels, and the user's new names for old ones."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from seqloom.data.example import Example
from seqloom.data.records.fields import as_text, clean_labels, whole_number
from seqloom.errors import InputError
from seqloom.io.files import DataFile, Origin
from seqloom.io.findings import quote_name
from seqloom.io.reading import Reading
from seqloom.text.schemes import OUTSIDE


def with_names(examples: list[Example], origin: Origin) -> Iterator[Example]:
    """Numbers become names. As classes they may do without; as tags they would hide where entities begin."""
    names = _label_names(origin.reading)
    tags = {tag for example in examples for tag in example.tags or ()}
    if not names and tags and all(whole_number(tag) is not None for tag in tags):
        raise InputError(
            f"{next(example.place for example in examples if example.tags)}: the tags are numbers. Give their names "
            "in order from 0 with --label-names, such as O,B-PER,I-PER, or as a file with one name a line."
        )
    for example in examples:
        if names and example.tags is not None:
            example = replace(example, tags=tuple(_name(tag, names, example) for tag in example.tags))
        elif names and example.labels is not None:
            # The datasets library writes -1 for a label that it withholds.
            example = replace(
                example, labels=tuple(_name(each, names, example) for each in example.labels if each != "-1")
            )
        yield example


def _name(label: str, names: Sequence[str], example: Example) -> str:
    if (number := whole_number(label)) is None:
        return label
    if not (0 <= number < len(names) and names[number]):
        raise InputError(
            f"{example.place}: the label {label} has no name: --label-names gives {len(names)}, counting from 0. "
            "Add the rest; if the numbers start at 1, begin the list with a comma, or its file with an empty line."
        )
    return names[number]


def _label_names(reading: Reading) -> list[str]:
    given = reading.label_names or []
    if isinstance(given, str) and "," in given:
        given = given.split(",")
    elif isinstance(given, str | Path):
        text = DataFile(Path(given), reading).whole().rstrip()
        try:
            given = json.loads(text) if text.startswith("[") else text.splitlines()
        except (ValueError, RecursionError) as error:
            raise InputError(f"{given}: not valid JSON ({error}). Give a list of names, or one name a line.") from error
        if text.startswith("{"):
            raise InputError(f"{reading.label_names}: holds objects, not names. Give a list of names, or one a line.")
    return [as_text(name).strip() for name in given]


def new_name(label: str, changes: Mapping[str, str], *, per_word: bool) -> str:
    starts = (name for old, name in changes.items() if old.endswith("*") and label.startswith(old[:-1]))
    name = changes[label] if label in changes else next(starts, label)
    if per_word and not name:
        raise InputError(
            f"--relabel: every word needs a tag, so {quote_name(label)} cannot be dropped. Give a new name."
        )
    return name


def relabelled(example: Example, changes: Mapping[str, str], *, per_word: bool) -> Example:
    def new(label: str) -> str:
        name = new_name(label, changes, per_word=per_word)
        return "" if name == OUTSIDE != label and example.spans is not None and not per_word else name

    spans = example.spans and tuple(sorted({span._replace(label=new(span.label)) for span in example.spans}))
    return replace(
        example,
        spans=spans and tuple(span for span in spans if span.label),
        labels=example.labels and clean_labels(map(new, example.labels)),
        annotated=example.annotated and frozenset(clean_labels(map(new, example.annotated))),
    )
