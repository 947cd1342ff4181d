"""Where a date begins and ends: without the year that may stay, or with all that must move when it is shifted."""

import re

from seqloom.redact.detect.patterns.common import UNIT_AFTER, Before, scan
from seqloom.redact.detect.patterns.date_forms import (
    FULL_YEAR,
    HAN_YEAR,
    MONTH_NAME,
    WEEKDAY,
    calendar_year,
    shows_old_age,
)
from seqloom.redact.detect.patterns.spoken import NUMBER_WORD

_LEADING_YEAR = scan(
    rf"(?: {HAN_YEAR} | (?:民[國国][ ]?)? (?P<digits> {FULL_YEAR} | 1[0-4]\d ) (?: [sS]?$ | [-/. ] ) ) [ 代]?"
)
_TRAILING_YEAR = scan(rf"(?: [-/., ]{{1,3}} | [ ](?i:of)[ ] | (?<=[A-Za-z]) ) (?P<digits> {FULL_YEAR} ) $")
_YEAR_AFTER = scan(
    rf"""(?i: ,? [ ] (?:of[ ])?
              (?: {FULL_YEAR} (?! [-/.:]?\d )
                | (?: nineteen | twenty | two[ ]thousand ) (?: [ -] (?:and[ ])? {NUMBER_WORD} ){{1,2}} ) )"""
)
_WEEKDAY_BEFORE = Before(rf"(?: {WEEKDAY.pattern} ) [.,()\ ]{{0,3}} (?i: the[ ] )?")
# Unless it is the next date's.
_WEEKDAY_AFTER = scan(
    rf"""[,\ ]{{0,2}} (?P<bracket> \( )? (?: {WEEKDAY.pattern} )
         (?(bracket) \.? \) | (?! [.,\ ]{{0,2}} (?: \d{{1,2}} [/月] | {MONTH_NAME} ) ) )"""
)


def without_year(text: str, start: int, end: int) -> tuple[int, int]:
    """The rest of a date, which is empty for a bare year. A year that could be the birth of someone old stays in."""
    value = text[start:end]
    if found := _LEADING_YEAR.match(value):
        year = calendar_year(found["digits"] or found["year"], found["era"])
        return (start, end) if shows_old_age(year) and found.end() < len(value) else (start + found.end(), end)
    if (found := _TRAILING_YEAR.search(value)) and not shows_old_age(int(found["digits"])):
        return start, start + found.start()
    return start, end


def in_full(text: str, start: int, end: int) -> tuple[int, int]:
    """A date with its weekday and its year, which must move when it does."""
    if (
        not re.search(FULL_YEAR, text[start:end])
        and (year := _YEAR_AFTER.match(text, end))
        and not UNIT_AFTER.match(text, year.end())
    ):
        end = year.end()
    if before := _WEEKDAY_BEFORE(text, start):
        return before.start(), end
    return start, after.end() if (after := _WEEKDAY_AFTER.match(text, end)) else end
