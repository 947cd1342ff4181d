"""The sets, and what a tool's spans come to on each."""

import re
from collections.abc import Iterator
from pathlib import Path

from benchmarks.clinical import texts
from benchmarks.clinical.planting import Planter
from recipes.ner.lists import Lists
from recipes.ner.markup import Row
from seqloom.redact.folding import fold

Spans = list[tuple[int, int]]

_PLANTED_IN = {
    "en": (4, ("notes", "case reports", "speech")),
    "cn": (8, ("mainland case records", "mainland patients' questions")),
    "tw": (20, ("Taiwanese exams",)),
}
"""How many times over, and in what."""
# Neither a title, a year nor a word such as "hospital" identifies anyone.
_MAY_STAY = re.compile(
    r"(?i)\b(?:the|of|and|at|hospital|clinic)\b|(?<!\d)(?:19|20)\d\d(?!\d)(?! ?年)|^[^月]{2,9}年|^1\d\d(?=[-/.])|"
    r"\b(?:two thousand|nineteen|twenty(?= twenty| \w+teen)|O(?= \w+$))\b.*"
)


def unplanted(corpora: Path, split: str) -> dict[str, list[Row]]:
    sets = {name: texts.real(corpora, name, split) for name in texts.REAL}
    notes = sets["notes"]
    sets |= {
        "notes in capitals": texts.recased(notes, str.upper),
        "notes in lower case": texts.recased(notes, str.lower),
    }
    sets["notes, hard-wrapped"] = texts.wrapped(notes)
    return sets | {f"{name} (model-written)": texts.written(name, split) for name in texts.WRITTEN}


def planted(corpora: Path, split: str) -> dict[str, list[Row]]:
    lists, sets = Lists(corpora, split), {}
    for language, (times, names) in _PLANTED_IN.items():
        rows = [row for name in names for row in texts.real(corpora, name, split)]
        sets[language] = [
            row for row in map(Planter(lists, language), rows * times) if any("group" in span for span in row["spans"])
        ]
    english = sets["en"]
    return {
        "English": english,
        "English in capitals": texts.recased(english, str.upper),
        "English in lower case": texts.recased(english, str.lower),
        "English, hard-wrapped": texts.wrapped(english),
        "mainland": sets["cn"],
        "Taiwan": sets["tw"],
        "mainland, hard-wrapped": texts.wrapped(sets["cn"]),
    }


def is_chinese(rows: list[Row]) -> bool:
    text = "".join(row["text"] for row in rows)
    return sum("一" <= char <= "鿿" for char in text) > len(text) / 10


def size(rows: list[Row]) -> int:
    """In words or, for Chinese, in characters that are not white space."""
    words = [word for row in rows for word in row["text"].split()]
    return sum(map(len, words)) if is_chinese(rows) else len(words)


def needless(row: Row, found: Spans) -> Spans:
    """The removals that touch no mark."""
    return [(start, end) for start, end in found if all(end <= s["start"] or s["end"] <= start for s in row["spans"])]


def judged(row: Row, found: Spans) -> Iterator[tuple[Row, bool]]:
    """Each span that must go, and whether every letter and digit of it did."""
    gone = {at for start, end in found for at in range(start, end)}
    for span in row["spans"]:
        if span["label"] != "REGION":
            value = _MAY_STAY.sub(lambda each: " " * len(each[0]), fold(row["text"][span["start"] : span["end"]]))
            yield span, all(at in gone for at, char in enumerate(value, span["start"]) if char.isalnum())
