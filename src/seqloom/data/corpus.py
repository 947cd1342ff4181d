"""Examples held in memory, file by file."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from seqloom.data.example import Example
from seqloom.errors import InputError, counted
from seqloom.io.findings import Findings
from seqloom.text.schemes import PER_WORD

_NOT_DETAILS = ("name", "examples", "format", "shape")
_DETAILS = {"delimiter": "{} delimiter", "text": "text from {}", "label": "labels from {}", "scheme": "{} tags"}


@dataclass(frozen=True)
class Part:
    """One file of a corpus."""

    name: str
    examples: list[Example]
    recognised: dict[str, str] = field(default_factory=dict)
    text_columns: list[str] = field(default_factory=list)
    """Those that the user chose by name."""
    scored_labels: frozenset[str] = frozenset()
    """As for `Origin`."""

    @property
    def scheme(self) -> str | None:
        """How the tags were written, where there were tags."""
        return self.recognised.get("scheme")

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, **self.recognised, "examples": len(self.examples)}


class Corpus:
    def __init__(self, parts: list[Part], findings: Findings | None = None) -> None:
        self.parts = parts
        self.findings = Findings() if findings is None else findings
        self.name = ", ".join(part.name for part in parts)
        self.examples = [example for part in parts for example in part.examples]
        self.scheme = ", ".join(dict.fromkeys(part.scheme for part in parts if part.scheme)) or None
        self.per_word = self.scheme == PER_WORD
        self.multi_label = any(example.multi_label for example in self.examples)

    def check_kind(self, *, per_word: bool, multi_label: bool) -> None:
        """Refuse to score a model on labels of another kind than those that it learned."""
        if self.scheme is not None and self.per_word != per_word:
            kinds = ["entity tags", "a plain tag for each word"]
            raise InputError(
                f"{self.name}: has {kinds[self.per_word]}, but the model is trained on {kinds[per_word]}. "
                "Use another file, or choose another column with --label-column."
            )
        odd = (example for example in self.examples if example.labels is not None and len(example.labels) != 1)
        if not multi_label and (example := next(odd, None)):
            raise InputError(
                f"{example.place}: has {len(example.labels or ())} labels, but the model gives each text one. "
                "Leave one label, or train on lists of labels."
            )


def corpus_of(name: str, examples: list[Example], *, per_word: bool) -> Corpus:
    """Of examples that came from no file."""
    return Corpus([Part(name, examples, {"scheme": PER_WORD} if per_word else {})])


def labels_of(example: Example) -> tuple[str, ...]:
    """An example's classes, or the type of each of its spans."""
    return example.labels or tuple(span.label for span in example.spans or ())


def count_labels(examples: Iterable[Example]) -> Counter[str]:
    return Counter(label for example in examples for label in labels_of(example))


def is_blank(example: Example) -> bool:
    """An empty list of labels is an answer; a blank where the only label should be is not."""
    return example.labels == () and not example.multi_label


def reading_summary(file: dict[str, Any]) -> str:
    """One line, such as: train.csv: 812 texts; csv, comma delimiter, text from 'review', labels from 'stars'."""
    kind = file.get("format", "rows") + (f" ({file['shape']})" if "shape" in file else "")
    named = {
        key: f"'{file[key]}'"
        for key in ("text", "label", "sheet")
        if not file.get(key, "column ").startswith("column ")
    }
    details = [
        _DETAILS.get(key, f"{key} {{}}").format(value)
        for key, value in (file | named).items()
        if key not in _NOT_DETAILS
    ]
    count = file["examples"]
    return f"{file['name']}: {counted(count, 'text')}; {', '.join([kind, *details])}."
