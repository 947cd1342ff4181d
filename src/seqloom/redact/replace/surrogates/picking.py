"""Choosing stand-ins by the key, so that within a document no two values share one."""

import re
import string
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from seqloom.redact.detect.layout import Layout
from seqloom.redact.folding import HAN, LATIN, like_original, words
from seqloom.redact.secret import Secret

_WORD = re.compile(rf"(?:[ODod]')?[^\W\d_{HAN}]+|\d+|[{HAN}]+")
_IMITATED = re.compile(rf"[{LATIN}'\d{HAN}]+")
_ATTEMPTS = 200


class NoSurrogate(Exception):
    """A placeholder must serve."""


class Picker:
    def __init__(self, secret: Secret) -> None:
        self.secret = secret
        self._chosen: dict[tuple[str, str], str] = {}
        self._taken: set[str] = set()

    def avoid(self, value: str) -> None:
        self._taken.add(value.casefold())

    def word(self, choices: Sequence[str], purpose: str, value: str, fits: Callable[[str], bool] = bool) -> str:
        return self._unique(
            (purpose, value.casefold()), lambda again: pick(self.secret, choices, purpose + again, value), fits
        )

    def characters(self, choices: str, value: str, fits: Callable[[str], bool] = bool) -> str:
        """As many as `value` has, and none in the place that it has there."""

        def drawn(again: str) -> str:
            return "".join(
                pick(self.secret, choices.replace(char, ""), f"character {at}{again}", value)
                for at, char in enumerate(value)
            )

        return self._unique((choices, value), drawn, fits)

    def initials(self, value: str) -> str:
        return self.characters(string.ascii_uppercase, value.upper())

    def _unique(self, key: tuple[str, str], drawn: Callable[[str], str], fits: Callable[[str], bool]) -> str:
        if key not in self._chosen or not fits(self._chosen[key]):
            attempts = (drawn(f" {attempt}" if attempt else "") for attempt in range(_ATTEMPTS))
            made = next((each for each in attempts if each.casefold() not in self._taken and fits(each)), None)
            if made is None:
                raise NoSurrogate
            self._chosen[key] = made
            self.avoid(made)
        return self._chosen[key]


def pick(secret: Secret, choices: Sequence[str], purpose: str, value: str) -> str:
    """Never the value itself."""
    at = secret.number(purpose, value.casefold()) % len(choices)
    return choices[at - (choices[at].casefold() == value.casefold())]


def words_of(value: str) -> list[re.Match[str]]:
    """Words, numbers and runs of Chinese, in a tidied text."""
    return list(_WORD.finditer(value))


def word_by_word(original: str, change: Callable[[list[re.Match[str]]], Iterator[str]]) -> str:
    """`change` gives a new word for each. They take the old ones' case, between the old punctuation."""
    layout, pieces, at = Layout(original), [], 0
    found = words_of(layout.text)
    if not all(_IMITATED.fullmatch(word[0]) for word in found):  # a script that we have no names in
        raise NoSurrogate
    for word, made in zip(found, change(found), strict=True):
        start, end = layout.as_written(*word.span())
        pieces += [original[at:start], like_original(made, original[start:end])]
        at = end
    return "".join(pieces) + original[at:]


@cache
def listed(name: str) -> list[str]:
    return sorted(words(name))
