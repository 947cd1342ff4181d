"""A name or a number that is known, or surely found once, is looked for throughout its document."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from seqloom.redact.detect.phrases import Phrases
from seqloom.redact.folding import HAN, is_chinese, words
from seqloom.redact.kinds import GIVEN, NUMBERS, Finding

REPEATED = frozenset(("PERSON", "GPE", "FACILITY", "ORG", *NUMBERS))

_SUBJECT_OF = re.compile(
    r"(?i)'s\b| (?:reports|reported|states|stated|denies|denied|says|said|presents|presented|complains|agrees|returns|"
    r"feels|lives|called|asks|asked|wants|understands)\b"
)
_INSIDE_A_SENTENCE = re.compile(r"[a-z],? ")
_IS_TELLING = re.compile(rf"[^\W\d]{{2}}[\W_]+[^\W\d]{{2}}|\d{{5}}|\d{{3}}\W\d{{4}}|[^\W\d]\W?\d{{3}}|[{HAN}]{{3}}")
_PARTICLES_OR_NAMES = ("le", "do", "la", "di", "da", "du", "al", "van", "bin")
_BETWEEN_NAMES = (" ", ",", ", ", "-", "^", "_")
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
            is_a_short_name = source == GIVEN and each.casefold() in _PARTICLES_OR_NAMES and not each.islower()
            if is_a_short_name or each.casefold() not in words("not-names"):
                self._phrases.add(each, _Sought(kind, source, score, each))

    def find(self, text: str, hints: Container[int] | None) -> Iterator[Finding]:
        """`hints` are where a tagger, if there is one, saw even a slight chance of an identifier."""
        found = list(self._phrases.find(text))
        in_full_names = _side_by_side(text, [(start, end) for start, end, sought in found if sought.kind == "PERSON"])
        for start, end, sought in found:
            is_a_name = start in in_full_names or (hints is not None and start in hints)
            if is_a_name or _is_the_same(text, start, end, sought, is_tagged=hints is not None):
                yield Finding(start, end, sought.kind, sought.source, sought.score)

    def find_whole(self, text: str) -> Iterator[Finding]:
        """For the name of a code, where White is a race and Parkinson a disease, whoever the patient is."""
        for start, end, sought in self._phrases.find(text):
            is_telling = sought.kind != "GPE" and _IS_TELLING.search(text, start, end)
            if is_telling and _is_the_same(text, start, end, sought, is_tagged=True):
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


def _side_by_side(text: str, names: list[tuple[int, int]]) -> set[int]:
    """The starts of those that stand beside another. In "Will Smith will call", the case parts the last from them."""
    ends, beside = dict(names), set[int]()
    for start, end in names:
        for other in (end + len(gap) for gap in _BETWEEN_NAMES if text.startswith(gap, end)):
            if other in ends and not (text[other].islower() and text[start:end].istitle()):
                beside |= {start, other}
    return beside


def _is_the_same(text: str, start: int, end: int, sought: _Sought, *, is_tagged: bool) -> bool:
    """Mr. White has white cells, Dr. He says that he is well, Ed went to the ED, and Alan is no "al. An"."""
    found = text[start:end]
    if is_chinese(found):  # two characters are as often a word
        return len(found) > 2 or sought.source == GIVEN or not is_tagged
    if any(map(str.isdigit, found)):
        return True
    if sought.kind == "ID" and "-" in sought.written:  # the id blood-pressure is not those two words
        return " " not in found
    if not found.isalpha():
        return not (sought.written.isalpha() and len(sought.written) < 6)
    is_function_word = found.lower() in words("function-words")
    if not (is_function_word or found.lower() in words("everyday")):
        return len(found) > 2 or found == sought.written or found.istitle()
    is_inside = found.istitle() and bool(_INSIDE_A_SENTENCE.search(text[max(start - 3, 0) : start]))
    is_subject = sought.kind == "PERSON" and bool(_SUBJECT_OF.match(text, end))
    if is_function_word:
        return sought.source == GIVEN and (is_inside or (is_subject and found.lower() not in ("he", "she", "it")))
    if sought.source == GIVEN and not is_tagged and (found.isupper() or found == sought.written):
        return True  # with no tagger to ask, a known value must not rest on a guess
    return is_inside or is_subject or (found.istitle() and (sought.source == GIVEN or not is_tagged))
