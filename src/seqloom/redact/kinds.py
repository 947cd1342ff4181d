"""The kinds of identifier, and one that has been found."""

from typing import NamedTuple

PLACES = ("GPE", "STATE", "COUNTRY", "ADDRESS", "FACILITY", "ORG")
NUMBERS = ("PHONE", "NATIONAL_ID", "RECORD", "HEALTH_PLAN", "ACCOUNT", "LICENCE", "VEHICLE", "DEVICE", "ID")
KINDS = ("PERSON", *PLACES, "DATE", "YEAR", "TIME", "AGE", "OLD_AGE", "EMAIL", "URL", "IP", *NUMBERS, "OTHER")

# Where a finding came from. A later one is surer of its kind.
MODEL, REPEAT, PATTERN, GIVEN = range(4)


class Finding(NamedTuple):
    start: int
    end: int
    kind: str
    source: int = PATTERN
    score: float = 1.0
