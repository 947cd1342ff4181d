"""Labelled data, read whole and made ready for a task."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from seqloom.data.example import Example, Span
from seqloom.data.files import Origin
from seqloom.data.findings import Findings, quote
from seqloom.data.limits import LONGEST_LABEL
from seqloom.data.reading import Reading
from seqloom.data.renaming import relabelled, with_names
from seqloom.data.sources import Source, open_source
from seqloom.errors import InputError
from seqloom.text.schemes import PER_WORD, StrayTagError, recognise_scheme, spans_to_tags, tags_to_runs


@dataclass(frozen=True)
class Part:
    """One file of a corpus."""

    name: str
    examples: list[Example]
    recognised: dict[str, str] = field(default_factory=dict)
    text_columns: list[str] = field(default_factory=list)
    """Those that the user chose by name."""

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


def load_corpus(
    source: Source, reading: Reading, task: str, findings: Findings | None = None, *, keep_blank: bool = False
) -> Corpus:
    findings = Findings() if findings is None else findings
    parts = [
        _read_part(list(examples), origin, keep_blank=keep_blank)
        for origin, examples in open_source(source, reading, task, findings)
    ]
    corpus = Corpus(parts, findings)
    if len({part.scheme == PER_WORD for part in parts}) > 1:
        raise InputError(
            f"{corpus.name}: some of these files mark entities and others give each word a plain tag. "
            "Train one model for each kind, or choose another column with --label-column."
        )
    return corpus


def _read_part(examples: list[Example], origin: Origin, *, keep_blank: bool) -> Part:
    if not any(example.text.strip() for example in examples):
        advice = " ".join(origin.findings.warnings()) or "Check that this is the data you meant."
        raise InputError(f"{origin.name}: empty: there is no labelled text in it. {advice}")
    if origin.unlabelled and "label" not in origin.recognised:
        raise origin.unlabelled
    examples = _with_spans(list(with_names(examples, origin)), origin)
    if changes := origin.reading.relabel:
        per_word = origin.recognised.get("scheme") == PER_WORD
        examples = [relabelled(example, changes, per_word=per_word) for example in examples]
    for example in examples:
        if len(longest := max(labels_of(example), key=len, default="")) > LONGEST_LABEL:
            raise InputError(
                f"{example.place}: the label {quote(longest)} is over the limit of {LONGEST_LABEL} characters. "
                "Choose the labels' column with --label-column."
            )
        if is_blank(example) and not keep_blank:
            origin.findings.add("blank_label", example.place, quote(example.text))
    kept = [example for example in examples if keep_blank or not is_blank(example)]
    if not kept:
        raise InputError(f"{origin.name}: every label is blank. Fill them in, or name the column with --label-column.")
    return Part(
        origin.name, kept, origin.recognised, [name for name in origin.reading.text_columns if not name.isdecimal()]
    )


def _with_spans(examples: list[Example], origin: Origin) -> list[Example]:
    sentences = [example.tags for example in examples if example.tags is not None]
    if not sentences:
        return examples
    try:
        scheme = origin.recognised["scheme"] = recognise_scheme(sentences)
    except StrayTagError as error:
        example = next(example for example in examples if error.tag in (example.tags or ()))
        raise InputError(
            f"{example.place_of_word((example.tags or ()).index(error.tag))}: the tag is {quote(error.tag)}, but the "
            "other tags are O or have a prefix, like B-PER. Mend it, or choose a column with --label-column."
        ) from error
    return [_tags_as_spans(example, per_word=scheme == PER_WORD) for example in examples]


def _tags_as_spans(example: Example, *, per_word: bool) -> Example:
    if example.tags is None or example.words is None:
        return example
    words, tags = example.words, example.tags
    runs = ((index, index + 1, tag) for index, tag in enumerate(tags)) if per_word else tags_to_runs(tags)
    spans = []
    for first, stop, label in runs:
        # A few corpora have words that are empty or a space. They cannot be a span's edge.
        if solid := [(start, end) for start, end in words[first:stop] if example.text[start:end].strip()]:
            spans.append(Span(solid[0][0], solid[-1][1], label))
    if example.spans is None:
        return replace(example, spans=tuple(spans))
    if spans_to_tags(words, example.spans, per_word=per_word) != spans_to_tags(words, spans, per_word=per_word):
        raise InputError(f"{example.place}: 'spans' and 'tags' disagree. Remove the one that you did not correct.")
    return example
