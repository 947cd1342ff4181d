"""A name or a number that is known, or found once, is looked for throughout its document."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from seqloom.redact.folding import HAN, is_chinese, words
from seqloom.redact.kinds import NUMBERS, Finding
from seqloom.redact.phrases import Phrases

REPEATED = frozenset(("PERSON", "GPE", "FACILITY", "ORG", *NUMBERS))

_NAME_PART = re.compile(rf"[^\W\d_{HAN}]+|[{HAN}○◯●*]+")
_DOUBLE_SURNAME = re.compile(
    "[歐欧]陽|欧阳|司[馬马徒]|上官|[諸诸]葛|[東东]方|夏侯|皇甫|慕容|令狐|尉[遲迟]|公[孫孙]|張[簡廖]|范姜"
)


class _Sought(NamedTuple):
    kind: str
    source: int
    score: float
    written: str


class Repeats:
    def __init__(self) -> None:
        self._phrases = Phrases[_Sought]()

    def add(self, value: str, kind: str, source: int, score: float = 1.0) -> None:
        """`value` is folded."""
        for each in (value, *name_parts(value)) if kind == "PERSON" else (value,):
            if each.casefold() not in words("not-names"):
                self._phrases.add(each, _Sought(kind, source, score, each))

    def find(self, text: str) -> Iterator[Finding]:
        for start, end, sought in self._phrases.find(text):
            if not _is_another_word(text[start:end], sought.written):
                yield Finding(start, end, sought.kind, sought.source, sought.score)


def name_parts(name: str) -> list[str]:
    """Its words; of a Chinese name, the surname and the given name."""
    parts: list[str] = []
    for word in _NAME_PART.findall(name):
        parts += filter(None, split_chinese(word)) if is_chinese(word) else [word]
    return parts


def split_chinese(name: str) -> tuple[str, str]:
    """The surname, which is empty if the name seems to have none, and the rest."""
    if len(name) > 4:  # a foreign name, spelled by sound
        return "", name
    if len(name) == 4 or _DOUBLE_SURNAME.match(name):
        return name[:2], name[2:]
    return ("", name) if len(name) == 2 and name[0] not in words("surnames") else (name[:1], name[1:])


def _is_another_word(found: str, written: str) -> bool:
    """Mr. White has white cells, Ed went to the ED, and Alan is no "al. An"."""
    if found == written or not found.isascii() or any(map(str.isdigit, found)):
        return False
    if written.isalpha() and not found.isalpha() and len(written) < 6:
        return True
    if found.islower() and not written.islower():
        return len(found) == 2 or found in words("everyday")
    return len(found) == 2 and found.isupper()
