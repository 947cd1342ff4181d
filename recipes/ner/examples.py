"""All that the model learns from, mixed."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from recipes.ner import corpora
from recipes.ner.clinical import SOURCES, documents
from recipes.ner.grammar import Grammar
from recipes.ner.labelling import Labeller
from recipes.ner.lists import Lists, converter, split_of
from recipes.ner.markup import Row, read_notes, spliced
from recipes.ner.planting import planted, written_notes
from recipes.ner.swapping import Swapper
from recipes.ner.variety import clipped, generated, laid_out, name_like, renamed, restyled

_GENERATED, _GENERATED_FOR_DEV, _REHEARSED = 180_000, 2000, 2000
_AS_MODEL_LABELS = {"STATE": "GPE", "COUNTRY": "GPE"} | {
    label: label for label in ("PERSON", "GPE", "ADDRESS", "FACILITY", "ORG", "DATE")
}
# How often each is read, with other identifiers and in another style every time. Notes and talk count for most.
_READINGS = {
    "aci-bench-notes": 6, "mts-dialog-notes": 10, "aci-bench-dialogues": 2, "mts-dialog-dialogues": 3,
    "e3c-case-reports": 1.6, "medqa-usmle": 1.5, "medec-ms": 1.5, "medmcqa": 1, "roco-captions": 1, "drug-labels": 0.4,
    "medquad": 0.25, "pubmedqa": 0.6, "ncbi-disease": 0.5,
    "cn-huatuo-qa": 1.5, "cn-cmb-exam": 2, "cn-medqa": 2, "cn-tcm-cases-zhang-xichun": 0.3,
    "cn-tcm-cases-ding-ganren": 0.4,
    "tw-physician-exam-2019-2024": 1.5, "tw-physician-exam-2011-2012": 1, "tw-tcm-exam": 0.2, "tw-fda-drug-safety": 0.4,
    "tw-fda-indications": 1, "tw-nhi-payment-rules": 0.4,
}  # fmt: skip
_ROUNDS = 2
_WRITTEN_READINGS = 14
_CLIPPED = 0.16
_SWAPPED, _SWAPPED_IN_NOTES = 0.2, 0.55


def training(folder: Path, by_teachers: list[Row]) -> list[Row]:
    rows = {row["text"]: row for seed in range(_ROUNDS) for row in _round(folder, by_teachers, seed)}
    in_dev = {row["text"] for row in dev(folder)}
    return [row for text, row in rows.items() if text.strip() and text not in in_dev]


def _round(folder: Path, by_teachers: list[Row], seed: int) -> Iterator[Row]:
    """Each seed gives the same texts with other identifiers in them, and in other styles."""
    grammar = Grammar(folder, dev=False, seed=seed)
    chance, held_out = grammar.random, HeldOut(folder)
    general = [*corpora.labelled(folder, corpora.TRAIN), *by_teachers]
    rows = chain(
        general,
        (renamed(row, grammar) for row in general if any(span["label"] == "PERSON" for span in row["spans"])),
        corpora.without_names(folder),
        generated(grammar, _GENERATED),
        _medical(folder, grammar),
    )
    kept = filter(None, (held_out.removed(row, grammar) for row in rows))
    return (laid_out(restyled(row, chance), chance) for row in kept)


def dev(folder: Path) -> list[Row]:
    """For choosing the epoch and calibrating the scores. The benchmark's dev documents chose all else."""
    notes = [note for path in sorted(Path(__file__).parent.glob("dev/*.txt")) for note in read_notes(path)]
    held_out = generated(Grammar(folder, dev=True, seed=1), _GENERATED_FOR_DEV)
    return [*map(_for_the_model, notes), *held_out, *corpora.labelled(folder, corpora.DEV)]


def _for_the_model(note: Row) -> Row:
    """The dev notes mark numbers too, which are left to the patterns, and no times."""
    spans = [span | {"label": label} for span in note["spans"] if (label := _AS_MODEL_LABELS.get(span["label"]))]
    return note | {"spans": spans, "annotated": sorted(set(_AS_MODEL_LABELS.values()))}


def rehearsal(folder: Path) -> list[Row]:
    """Texts that may ship, since they are all our own."""
    grammar = Grammar(folder, dev=False, seed=_ROUNDS)
    notes = [row for language in ("en", "cn", "tw") for row in written_notes(language, grammar)]
    rows = (*notes, *generated(grammar, _REHEARSED))
    return [{"text": restyled(row, grammar.random)["text"]} for row in rows]


def _medical(folder: Path, grammar: Grammar) -> Iterator[Row]:
    chance, labeller, swapped = grammar.random, Labeller(folder), Swapper(folder, grammar)

    def varied(row: Row, language: str, share: float) -> Row:
        row = swapped(planted(row, language, grammar), share)
        return clipped(row, chance) if language == "en" and chance.random() < _CLIPPED else row

    for name, readings in _READINGS.items():
        for document in documents(folder, name, "train"):
            if times := int(readings + chance.random()):
                for passage in labeller.passages(name, document, chance):
                    yield from (
                        varied(renamed(passage, grammar), SOURCES[name].language, _SWAPPED) for _ in range(times)
                    )
    for _ in range(_WRITTEN_READINGS):
        for language in ("en", "cn", "tw"):
            yield from (varied(row, language, _SWAPPED_IN_NOTES) for row in written_notes(language, grammar))


class HeldOut:
    """The lists' entries for dev and for testing, which must not reach training by way of any other source."""

    def __init__(self, folder: Path) -> None:
        self._names, self._places = set[str](), set[str]()
        for lists in (Lists(folder, "dev"), Lists(folder, "test")):
            names = lists.first_names, lists.surnames, lists.indigenous_parts, *lists.everyday_chinese
            self._names |= {_plain(name) for own in (*names, *lists.given_names.values()) for name in own.weights}
            places = (
                lists.us_hospitals,
                lists.us_towns,
                *lists.chinese_hospitals.values(),
                *lists.chinese_towns.values(),
            )
            self._places |= {_plain(name) for own in places for name in own.weights}

    def removed(self, row: Row, grammar: Grammar) -> Row | None:
        """Such a person gets another name, and a text with such a place is left out."""
        changes = []
        for span in row["spans"]:
            value = row["text"][span["start"] : span["end"]]
            if span["label"] == "PERSON" and self._holds(value):
                while self._holds((other := name_like(value, grammar))["text"]):
                    pass
                changes.append((span["start"], span["end"], other))
            elif span["label"] in ("GPE", "FACILITY") and _plain(value) in self._places:
                return None
        return spliced(row, changes) if changes else row

    def _holds(self, name: str) -> bool:
        for part in re.findall(r"[^\W\d_]+", _plain(name)):
            is_chinese = "一" <= part[0] <= "鿿"
            if part in self._names or (is_chinese and part[-2:] in self._names):
                return True
            if is_chinese and len(part) == 2 and part[0] not in "阿小老" and split_of(part) != "train":
                return True
        return False


def _plain(value: str) -> str:
    return value.casefold() if value.isascii() else converter("t2s").convert(value).casefold()
