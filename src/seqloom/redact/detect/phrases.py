"""Looking for many values at once, as whole tokens, in any case and with any spacing."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Generic, TypeVar

from seqloom.redact.folding import TOKEN, key_of

_Note = TypeVar("_Note")

LONGEST_VALUE = 200
"""Letters and digits. This bounds the work at each token."""
_GAP = re.compile(r"(?:(?<=[\x00-\x7f]),)?[\s\-./()'·•‧@&+_#:]{0,4}")


class Phrases(Generic[_Note]):
    def __init__(self) -> None:
        self._notes: dict[str, _Note] = {}
        self._beginnings: set[str] = set()

    def add(self, value: str, note: _Note) -> None:
        """A value of one character is ignored, and the first note for a value stays."""
        if 2 <= len(key := key_of(value)) <= LONGEST_VALUE and key not in self._notes:
            self._notes[key] = note
            self._beginnings.update(accumulate(key))

    def find(self, text: str) -> Iterator[tuple[int, int, _Note]]:
        """Every occurrence in a folded text, with its note. They may overlap."""
        if not self._notes:
            return
        beginnings = self._beginnings
        for first in TOKEN.finditer(text):
            key, end = first[0].casefold(), first.end()
            while key in beginnings:
                if key in self._notes:
                    yield first.start(), end, self._notes[key]
                if not (gap := _GAP.match(text, end)) or not (token := TOKEN.match(text, gap.end())):
                    break
                key, end = key + token[0].casefold(), token.end()
