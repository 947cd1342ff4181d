"""One word a line with BIO tags: plain CoNLL columns, or Universal NER, which keeps the spacing and the id too."""

import re
from collections.abc import Iterator
from itertools import pairwise

from seqloom.data.corpus import Corpus
from seqloom.data.example import Example, Span
from seqloom.data.findings import Findings, quote
from seqloom.data.formats.fields import as_text
from seqloom.data.writers.output import encodable
from seqloom.errors import InputError
from seqloom.text.schemes import longest_first, spans_to_tags
from seqloom.text.tokens import Extent, tokenize

_WORD = re.compile(r"\S+")
_BREAKS = re.compile(r"[^\S ]")  # some tools end a line at any of these


def write_conll(corpus: Corpus, *, universal: bool = False) -> Iterator[str]:
    document = None
    for example in corpus.examples:
        if example.spans is None:
            raise InputError(
                f"{corpus.name}: has no spans or tags, and CoNLL columns hold nothing else. Write JSON Lines instead."
            )
        words, tags = _tagged_words(example, corpus.findings, per_word=corpus.per_word)
        if not words:
            corpus.findings.add("lost", example.place, "an empty text")
            continue
        if example.document not in (document, None):
            yield f"# newdoc id = {_one_line(example.document)}\n" if universal else "-DOCSTART-\tO\n\n"
        document = example.document
        if universal and example.id is not None:
            yield f"# sent_id = {_one_line(example.id)}\n"
        if universal and example.real_spacing:
            yield f"# text = {_one_line(example.text)}\n"
        for number, ((start, end), tag) in enumerate(zip(words, tags, strict=True), 1):
            yield f"{number}\t" * universal + encodable(f"{example.text[start:end]}\t{tag}\n")
        yield "\n"


def _one_line(value: object) -> str:
    return encodable(_BREAKS.sub(" ", as_text(value)))


def _tagged_words(example: Example, findings: Findings, *, per_word: bool) -> tuple[list[Extent], list[str]]:
    if example.annotated is not None:
        findings.add("lost", example.place, "which types were looked for")
    spans = example.spans or ()
    if odd := next((span.label for span in spans if _BREAKS.search(span.label)), None):
        raise InputError(f"{example.place}: the label {quote(odd)} holds a tab or a line break. Use --relabel.")
    words = _words(example)
    starts, ends = [start for start, _ in words], [end for _, end in words]
    kept: list[Span] = []
    for span, _, longer in longest_first(starts, ends, spans):
        if longer is None:
            kept.append(span)
        else:
            findings.add("lost", example.place, f"{quote(example.text[span.start : span.end])}, which overlaps")
    return words, spans_to_tags(words, sorted(kept), per_word=per_word)


def _words(example: Example) -> list[Extent]:
    """The given words, or else our tokens; either way cut at white space and at each span's edges."""
    text = example.text
    edges = {edge for span in example.spans or () for edge in (span.start, span.end)}
    if example.words is None:
        tokens = tokenize(text, cuts=sorted(edges))
        return list(zip(tokens.starts, tokens.ends, strict=True))
    edges.update(edge for word in example.words for edge in word)
    stretches = pairwise(sorted(edges))
    return [found.span() for start, end in stretches for found in _WORD.finditer(text, start, end)]
