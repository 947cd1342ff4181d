"""The kinds of identifier, and one that has been found."""

from collections.abc import Collection
from typing import NamedTuple

from seqloom.errors import InputError, offer

PLACES = ("GPE", "STATE", "COUNTRY", "ADDRESS", "FACILITY", "ORG")
NUMBERS = ("PHONE", "NATIONAL_ID", "RECORD", "HEALTH_PLAN", "ACCOUNT", "LICENCE", "VEHICLE", "DEVICE", "ID")
KINDS = ("PERSON", *PLACES, "DATE", "YEAR", "TIME", "AGE", "OLD_AGE", "EMAIL", "URL", "IP", *NUMBERS, "OTHER")
OPERATORS = ("keep", "placeholder", "mask", "pseudonym", "surrogate", "shift")

# Where a finding came from. A later one is surer of its kind. FORM is a pattern with no label beside it.
MODEL, REPEAT, FORM, PATTERN, GIVEN = range(5)

SURE = 0.8
"""A finding with a lower score goes, but it does not spread, and nothing that looks real takes its place."""
GUESS = 0.6
"""The score of a form that many other things have too."""


class Finding(NamedTuple):
    start: int
    end: int
    kind: str
    source: int = PATTERN
    score: float = 1.0

    def at(self, place: tuple[int, int]) -> "Finding":
        return Finding(*place, self.kind, self.source, self.score)


def check_choice(word: object, choices: Collection[str], place: str, what: str) -> None:
    if not isinstance(word, str) or word not in choices:
        nearest = str(word).upper() if str(word).upper() in choices else str(word)
        raise InputError(f"{place}: '{word}' is not {what}. {offer(nearest, choices)}")
