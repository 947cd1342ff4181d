"""Labelled data, read whole and made ready for a task."""

from dataclasses import replace

from seqloom.data.corpus import Corpus, Part, is_blank, labels_of
from seqloom.data.example import Example, Span
from seqloom.data.renaming import relabelled, with_names
from seqloom.data.sources import Source, open_source
from seqloom.errors import InputError
from seqloom.io.files import Origin
from seqloom.io.findings import Findings, quote
from seqloom.io.limits import LONGEST_LABEL
from seqloom.io.reading import Reading
from seqloom.text.schemes import PER_WORD, StrayTagError, as_prefixes, recognise_scheme, spans_to_tags, tags_to_runs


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
    columns = [name for name in origin.reading.text_columns if not name.isdecimal()]
    return Part(origin.name, kept, origin.recognised, columns, frozenset(origin.scored_labels))


def _with_spans(examples: list[Example], origin: Origin) -> list[Example]:
    if prefixed := as_prefixes({tag for example in examples for tag in example.tags or ()}):
        examples = [replace(each, tags=each.tags and tuple(map(prefixed.__getitem__, each.tags))) for each in examples]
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
