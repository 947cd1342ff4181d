"""The names of files and folders, which often hold a patient's name or number."""

import re
from collections.abc import Iterable
from pathlib import Path

from seqloom.data.formats.registry import BY_SUFFIX, DOCUMENTS_BY_SUFFIX
from seqloom.data.records.draft import as_label
from seqloom.redact.detect.finder import Note
from seqloom.redact.folding import words
from seqloom.redact.kinds import PLACES
from seqloom.redact.pipeline import Pipeline
from seqloom.redact.replace.ids import Ids

# Any other ending may be part of the name, as in John.Smith.
_ENDINGS = "|".join(map(re.escape, [*BY_SUFFIX, *DOCUMENTS_BY_SUFFIX, ".txt", ".text", ".dat", ".md", ".log"]))
_NAME = re.compile(rf"(?is)(.+?)((?:{_ENDINGS})?(?:\.gz)?)")
_NUMBER = re.compile(r"(?<!\d)(?!00)\d{5}|\d{4}-\d\d-\d\d")
_AT_ONCE = 1024


def renamed(name: Path, ids: Ids) -> Path:
    """A file that is named after a record number gets the id that the number gets."""
    stem, ending = _split(name.name)
    return Path(*map(ids.replace, name.parts[:-1]), ids.replace(stem) + ending)


def count_telling(names: Iterable[Path], pipeline: Pipeline) -> int:
    """How many distinct names seem to hold an identifier."""
    stems = list(dict.fromkeys(_split(part)[0] for name in names for part in name.parts))
    # Thousands of files often differ only in a number.
    spelled = {stem: re.sub(r"\d+", " ", as_label(stem)).strip() for stem in stems if not _NUMBER.search(stem)}
    distinct, telling = list(filter(None, set(spelled.values()))), set[str]()
    for at in range(0, len(distinct), _AT_ONCE):
        texts = distinct[at : at + _AT_ONCE]
        found = pipeline.find([[Note(text.title())] for text in texts], pipeline.policy.threshold)
        for text, (own,) in zip(texts, found, strict=True):
            if any(each.kind not in PLACES and not _is_plain(text[each.start : each.end]) for each in own):
                telling.add(text)
    return sum(stem not in spelled or spelled[stem] in telling for stem in stems)


def _is_plain(text: str) -> bool:
    """With no sentence around it, a tagger may take any short word for a name."""
    return text.isascii() and all(len(word) < 4 or word in words("everyday") for word in text.lower().split())


def _split(name: str) -> tuple[str, str]:
    found = _NAME.fullmatch(name)
    assert found
    return found[1], found[2]
