"""Labelled data, read whole and made ready for a task."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from seqloom.data.example import Example, Span
from seqloom.data.files import Reading
from seqloom.data.sources import Source, read_labelled
from seqloom.errors import InputError
from seqloom.text.schemes import PER_WORD, StrayTagError, recognise_scheme, spans_to_tags, tags_to_runs


@dataclass(frozen=True)
class Corpus:
    name: str
    examples: list[Example]
    scheme: str | None = None
    """How the tags were written, where there were tags."""
    warnings: list[str] = field(default_factory=list)

    @property
    def per_word(self) -> bool:
        return self.scheme == PER_WORD

    @property
    def multi_label(self) -> bool:
        return any(example.multi_label for example in self.examples)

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

    def warnings_for(self, known: Collection[str]) -> list[str]:
        """What to know when this scores a model with the `known` labels."""
        unknown = sorted({label for example in self.examples for label in labels_of(example)}.difference(known))
        if not unknown:
            return list(self.warnings)
        names = ", ".join(unknown[:10]) + ", ..." * (len(unknown) > 10)
        return [
            *self.warnings,
            f"Labels in {self.name} but not in the training data, counted as errors: {names}.",
        ]


def labels_of(example: Example) -> tuple[str, ...]:
    """An example's classes, or the type of each of its spans."""
    return example.labels or tuple(span.label for span in example.spans or ())


def tally(places: list[str]) -> str:
    """For warnings: '3, the first at train.csv:7'."""
    return f"{len(places):,}, {'the first ' * (len(places) > 1)}at {places[0]}"


def load_corpus(source: Source, reading: Reading, task: str) -> Corpus:
    files = read_labelled(source, reading, task)
    name = ", ".join(name for name, _ in files)
    if task == "classify":
        return _classified(name, [example for _, examples in files for example in examples])
    tagged = [_tagged(*file) for file in files]
    if len({corpus.per_word for corpus in tagged}) > 1:
        raise InputError(
            f"{name}: some of these files mark entities and others give each word a plain tag. "
            "Train one model for each kind, or choose another column with --label-column."
        )
    schemes = dict.fromkeys(corpus.scheme for corpus in tagged if corpus.scheme)
    return Corpus(name, [example for corpus in tagged for example in corpus.examples], ", ".join(schemes) or None)


def _classified(name: str, examples: list[Example]) -> Corpus:
    # An empty list of labels is an answer; a blank cell for the only label is not.
    kept = [example for example in examples if example.labels or example.multi_label]
    if not kept:
        raise InputError(f"{name}: every label is blank. Fill them in, or name the column with --label-column.")
    blank = [example.place for example in examples if not (example.labels or example.multi_label)]
    warnings = [f"Rows left out for a blank label: {tally(blank)}."] if blank else []
    return Corpus(name, kept, warnings=warnings)


def _tagged(name: str, examples: list[Example]) -> Corpus:
    sentences = [example.tags for example in examples if example.tags is not None]
    if not sentences:
        return Corpus(name, examples)
    try:
        scheme = recognise_scheme(sentences)
    except StrayTagError as error:
        example = next(example for example in examples if error.tag in (example.tags or ()))
        number = (example.tags or ()).index(error.tag) + 1
        raise InputError(
            f"{example.place}: word {number} of the sentence that starts here has the tag '{error.tag}', but the "
            "other tags are O or have a prefix, like B-PER. Mend the tag, or choose a column with --label-column."
        ) from error
    return Corpus(name, [_with_spans(example, per_word=scheme == PER_WORD) for example in examples], scheme)


def _with_spans(example: Example, *, per_word: bool) -> Example:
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
