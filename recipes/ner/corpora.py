"""Real text, from the corpora whose licences allow a shipped model, under our labels."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from nltk.tokenize.treebank import TreebankWordDetokenizer

from recipes.ner.markup import Row
from seqloom.data.example import Example
from seqloom.data.loading import load_corpus
from seqloom.io.reading import Reading
from seqloom.redact.detect.patterns.dates import find_dates
from seqloom.redact.folding import fold
from seqloom.text.tokens import locate_words

TRAIN = [
    *(f"{name}/train.iob2" for name in ("uner-en-ewt", "uner-zh-gsd", "uner-zh-gsdsimp")),
    *(f"{name}/train.conll" for name in ("wnut17", "btc", "wikigold")),
    "crossner/train.txt",
]
DEV = ["uner-en-ewt/dev.iob2", "uner-zh-gsd/dev.iob2"]

_LABELS = {
    "PERSON": "PER person politician scientist writer musicalartist researcher",
    "GPE": "LOC location country",
    "ORG": "ORG corporation group organisation politicalparty band",
    "FACILITY": "university",
}
_OURS = {theirs: ours for ours, names in _LABELS.items() for theirs in names.split()}
# No corpus tells a hospital or a street from other places, but the last or the first word does.
_FACILITY = re.compile(
    r"(?i:\b(?:hospital|clinic|school|college|university|academy|hotel|inn|restaurant|cafe|grill|pizza|bar|church|"
    r"cathedral|museum|library|airport|station|stadium|theat(?:re|er)|cent(?:re|er)|mall|market|hall|spa|salon)$|"
    r"^(?:university|college|hotel) )|"
    r"(?:[醫医學学書书]院|大[學学]|[中小][學学]|[學学]校|[飯饭酒]店|[機机][場场]|[車车]站|[館馆寺廟庙])$"
)
_STREET = re.compile(r"\b(?:Street|St|Avenue|Ave|Road|Rd|Boulevard|Blvd|Lane|Drive)\.?$|(?<![鐵铁公])路$|街$|大道$")
# The corpora mark none of these types, so a text says that one is absent only if it shows no sign of it.
_SIGNS = {
    "DATE": re.compile(
        r"(?i)\d|\b(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)|[〇零一二三四五六七八九十元正][年月日號号]"
    ),
    "TIME": re.compile(r"(?i)\d ?(?:[:h時时點点]|[ap]\.?m)|o'clock|\bat \d|[一二兩两三四五六七八九十][時时點点]"),
    "ADDRESS": re.compile(r"\d [A-Z]|\d{5}|\d[號号]"),
}


def labelled(corpora: Path, files: Iterable[str]) -> Iterator[Row]:
    for file in files:
        yield from map(as_row, load_corpus(corpora / file, Reading(), "tag").examples)


def without_names(corpora: Path) -> Iterator[Row]:
    """Customers' questions to a bank, which name countries and firms but no people or buildings."""
    for example in load_corpus(corpora / "banking77" / "train.csv", Reading(), "classify").examples[::3]:
        row = as_row(example)
        yield row | {"annotated": [label for label in row["annotated"] if label not in ("GPE", "ORG")]}


def as_row(example: Example) -> Row:
    text, marked = _as_typed(example)
    spans = [
        {"start": start, "end": end, "label": _finer(_OURS[label], text[start:end])}
        for start, end, label in marked
        if label in _OURS
    ]
    for start, end, *_ in sorted(find_dates(fold(text)), key=lambda date: date.start - date.end):
        if all(end <= span["start"] or span["end"] <= start for span in spans):
            spans.append({"start": start, "end": end, "label": "DATE"})
    annotated = [*_LABELS, *(label for label, sign in _SIGNS.items() if not sign.search(text))]
    return {"text": text, "spans": sorted(spans, key=lambda span: span["start"]), "annotated": annotated}


def _finer(label: str, value: str) -> str:
    if label != "PERSON" and _FACILITY.search(value):
        return "FACILITY"
    return "ADDRESS" if label == "GPE" and _STREET.search(value) else label


def _as_typed(example: Example) -> tuple[str, list[tuple[int, int, str]]]:
    """Given words as a person would have spaced them, where that changes none of them."""
    spans, words = list(example.spans or ()), example.word_strings()
    text = "" if example.real_spacing else TreebankWordDetokenizer().detokenize(words)
    if not text or not (extents := locate_words(text, words)):
        return example.text, spans
    starts, ends = ({old[side]: new[side] for old, new in zip(example.words, extents, strict=True)} for side in (0, 1))
    return text, [(starts[start], ends[end], label) for start, end, label in spans]
