"""Looking for what would mislead training, in data that has been read."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby

from seqloom.data.corpus import Corpus, Part, count_labels, labels_of
from seqloom.data.example import Example, Span
from seqloom.io.findings import Findings, quote
from seqloom.text.features import normalise
from seqloom.text.schemes import OUTSIDE, illegal_tags, longest_first
from seqloom.text.tokens import LONGEST_TOKEN, join_words

# Controls but for tabs and line breaks; halves of a pair of surrogates; private characters; the sign for a lost one.
_ODD = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\uf8ff\ufffd]")
_TEXT_FAULTS = {
    "odd_characters": _ODD,
    "html": re.compile(r"&(?:[a-z]{2,6}|#\d{2,6}|#x[0-9a-fA-F]{2,5});"),
    "long_token": re.compile(rf"(?<![A-Za-z])[A-Za-z]{{{LONGEST_TOKEN + 1}}}|(?<!\d)\d{{{LONGEST_TOKEN + 1}}}"),
}
_JOINERS = re.compile(r"[|,;/#，、；]")
_CONTEXT = 20
_SHORTEST_TELLING_LINE = 40
"""Shorter lines, such as headings, are in any two texts."""
_FEW_EXAMPLES = 50
"""Among fewer, a label with one example is no surprise."""


def check_training_data(corpus: Corpus, dev: Corpus | None, *, inherited: Collection[str] = ()) -> None:
    """Add to their findings. A model that goes on from another knows the `inherited` labels already."""
    check_corpus(corpus)
    check_labels(corpus)
    if dev is not None:
        check_corpus(dev)
        labels, texts = {*inherited, *count_labels(corpus.examples)}, set(map(_wording, corpus.examples))
        check_against(dev, labels=labels, texts=texts)


def check_corpus(corpus: Corpus) -> None:
    findings = corpus.findings
    for part in corpus.parts:
        for example in part.examples:
            _check_text(example, findings)
            if not example.text.strip():
                findings.add("empty_text", example.place)
            _check_words(example, part.scheme, findings)
            if example.spans and not corpus.per_word:
                _check_spans(example, findings)
        _check_order(part, findings)
    _check_repeats(corpus.examples, findings)


def check_labels(corpus: Corpus, *, only_misread: bool = False) -> None:
    places, findings = _first_places(corpus.examples), corpus.findings
    spellings = defaultdict(list)
    for label in places:
        spellings[normalise(label).casefold().rstrip(".。")].append(label)
    for first, *others in () if only_misread else spellings.values():
        for other in others:
            findings.add("label_case", places[other], f"{quote(first)} and {quote(other)}")
    counts = count_labels(corpus.examples)
    for label, place in places.items():
        parts = [part.strip(" []'\"") for part in _JOINERS.split(label)]
        if corpus.examples[0].labels is not None and len(parts) > 1 and (label[0] == "[" or places.keys() & parts):
            findings.add("joined_labels", place, quote(label))
        elif counts[label] == 1 and len(corpus.examples) >= _FEW_EXAMPLES and not only_misread:
            findings.add("lone_label", place, quote(label))


def check_against(dev: Corpus, *, labels: Collection[str], texts: Collection[str] = ()) -> None:
    """For data that scores a model, which was trained on these `labels` and `texts`."""
    for label, place in _first_places(dev.examples).items():
        if label not in labels:
            dev.findings.add("absent_label", place, quote(label))
    for example in dev.examples:
        if texts and _wording(example) in texts:
            dev.findings.add("shared_text", example.place, quote(example.text))


class ProseChecks:
    """For a language model's text, which is streamed. Only dev's is kept, so it must be shown first."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._dev_places: dict[str, list[str]] = {}

    def dev(self, example: Example) -> None:
        _check_text(example, self._findings)
        if len(example.text) >= _SHORTEST_TELLING_LINE:
            self._dev_places.setdefault(example.text, []).append(example.place)

    def train(self, example: Example) -> None:
        _check_text(example, self._findings)
        for place in self._dev_places.pop(example.text, ()):
            self._findings.add("shared_text", place, quote(example.text))


def _check_text(example: Example, findings: Findings) -> None:
    for kind, pattern in _TEXT_FAULTS.items():
        if found := pattern.search(example.text):
            findings.add(kind, example.place, quote(example.text[max(found.start() - _CONTEXT, 0) :][:100]))


def _wording(example: Example) -> str:
    """Where words were given, the spacing between them makes no difference."""
    return example.text if example.words is None or not example.real_spacing else join_words(example.word_strings())[0]


def _first_places(examples: Iterable[Example]) -> dict[str, str]:
    places: dict[str, str] = {}
    for example in examples:
        for label in labels_of(example):
            places.setdefault(label, example.place)
    return places


def _check_words(example: Example, scheme: str | None, findings: Findings) -> None:
    words, tags = example.word_strings(), example.tags or ()
    for index, word in enumerate(words):
        if not word.strip():
            findings.add("blank_word", example.place_of_word(index))
    for index in illegal_tags(tags, scheme):
        near = range(max(index - 1, 0), min(index + 2, len(tags)))
        findings.add(
            "illegal_tags", example.place_of_word(index), " ".join(f"{words[at]:.30}/{tags[at]}" for at in near)
        )


def _check_spans(example: Example, findings: Findings) -> None:
    def shown(span: Span) -> str:
        return f"{quote(example.text[span.start : span.end])} ({span.label}, {span.start} to {span.end})"

    word_at = {start: index for index, (start, _) in enumerate(example.words or ())}
    tokens = example.tokenize()
    for span, covered, longer in longest_first(tokens.starts, tokens.ends, example.spans or ()):
        if span.label == OUTSIDE:
            findings.add("outside_as_type", _place_of(span, example, word_at), shown(span))
        if longer is not None:
            findings.add("overlap", _place_of(span, example, word_at), f"{shown(span)} and {shown(longer)}")
            continue
        start, end = tokens.starts[covered[0]], tokens.ends[covered[-1]]
        if start < span.start or end > span.end:
            whole = quote(example.text[start:end])
            findings.add("token_edges", _place_of(span, example, word_at), f"{shown(span)} in {whole}")


def _place_of(span: Span, example: Example, word_at: dict[int, int]) -> str:
    return example.place_of_word(word_at[span.start]) if example.word_lines and span.start in word_at else example.place


def _check_order(part: Part, findings: Findings) -> None:
    runs = sum(1 for _ in groupby(example.labels for example in part.examples))
    if 1 < runs == len({example.labels for example in part.examples}) <= len(part.examples) / 5:
        findings.add("sorted", part.name)


def _check_repeats(examples: Sequence[Example], findings: Findings) -> None:
    def shown(example: Example, other: Example) -> str:
        own = sorted(set(example.spans or ()).difference(other.spans or ()))
        spans = [f"{example.text[start:end]:.30}/{label}" for start, end, label in own[:5]]
        return ", ".join(example.labels or spans) or ("no label" if example.spans is None else "no such span")

    firsts: dict[tuple[str, frozenset[str] | None], Example] = {}
    for example in examples:
        first = firsts.setdefault((example.text, example.annotated), example)
        if first is example or not example.text.strip():
            continue
        text = quote(example.text)
        if (first.spans, set(first.labels or ())) == (example.spans, set(example.labels or ())):
            findings.add("duplicate", example.place, f"{text}, as at {first.place}")
        else:
            findings.add(
                "conflict",
                example.place,
                f"{text} has {shown(example, first)}, but {shown(first, example)} at {first.place}",
            )
