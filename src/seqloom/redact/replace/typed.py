"""New values for dates, ages and ZIP codes that stand alone, where a placeholder would not be valid.

Each is empty where the value cannot be read, or is itself too telling.
"""

import re
from datetime import date, timedelta

from seqloom.data.records.draft import Form
from seqloom.redact.detect.finder import Note
from seqloom.redact.detect.patterns.date_forms import OLD_AGE, REPUBLIC_ERA, shows_old_age
from seqloom.redact.folding import fold
from seqloom.redact.replace.shifting import WrittenDate

# As HL7 writes a time, and as ISO 8601 does.
_STAMP = re.compile(
    r"(?P<year>\d{4})(?:(?P<dash>-?)(?P<month>0\d|1[0-2])(?:(?P=dash)(?P<day>[0-3]\d)"
    r"(?:[T ]?\d\d(?::?\d\d){0,2}(?:\.\d+)?)?)?)?(?: ?(?:Z|[+-]\d\d(?::?\d\d)?))?",
    re.ASCII,
)
_REPUBLIC_DAY = re.compile(r"([01]\d\d)(0[1-9]|1[0-2])([0-3]\d)", re.ASCII)
"""Taiwan's systems write 5 March 2024 as 1130305."""
_NEVER = 9000
"""A year from here on stands for "no end". Moved, it would give the shift away."""
_MIDDLE_OF_MONTH = 15
# Areas of 20,000 people or fewer in the census of 2000, 2010 or 2020, and the armed forces' post offices.
_SMALL_AREAS = re.compile(
    "036|059|063|102|20[2-5]|369|556|692|753|772|790|821|823|83[01]|87[89]|884|89[03]|09[0-8]|340|96[2-6]"
)


def is_stamp(note: Note) -> bool:
    return note.form in (Form.TIME, Form.INSTANT) and bool(_read(note.text))


def year_of(value: str) -> int | None:
    """None for one of two digits too, whose century nothing says."""
    if found := _read(value):
        return int(found[1]) + REPUBLIC_ERA * (found.re is _REPUBLIC_DAY)
    written = WrittenDate.read(value.strip())
    return written.year if written and written.has_century else None


def in_year(note: Note) -> str:
    year = year_of(note.text)
    if year is None or shows_old_age(year):
        return ""
    return f"{year}-01-01T00:00:00Z" if note.form is Form.INSTANT else str(year)


def moved_stamp(value: str, days: int) -> str:
    found, year = _read(value), year_of(value)
    assert found and year is not None
    if shows_old_age(year):
        return ""
    if year >= _NEVER or (found.re is _STAMP and not found["month"]):
        return value
    month, day = ("month", "day") if found.re is _STAMP else (2, 3)
    try:
        new = date(year, int(found[month]), int(found[day] or _MIDDLE_OF_MONTH)) + timedelta(days)
    except ValueError:
        return ""
    if found.re is _REPUBLIC_DAY:
        return f"{new.year - REPUBLIC_ERA:03}{new:%m%d}"
    parts = [f"{new.year:04}", f"{new:%m}", *[f"{new:%d}"] * bool(found[day])]
    return found["dash"].join(parts) + found.string[found.end(day if found[day] else month) :]


def _read(value: str) -> re.Match[str] | None:
    """03052024 is no date of the year 305."""
    found = _STAMP.fullmatch(value := value.strip())
    is_likely = found and (found["dash"] or 1800 <= int(found["year"]) < 2200 or int(found["year"]) >= _NEVER)
    return found if is_likely else _REPUBLIC_DAY.fullmatch(value)


def capped_age(value: str) -> str:
    found = re.fullmatch(r"\s*[<>]?=?\s*(\d+(?:\.\d*)?)\s*\+?\s*([^\W\d][\w./ ]{0,12})?", fold(value))
    if not found or float(found[1]) >= 1000:
        return ""
    is_in_years = not re.match("(?i)mo|m$|w|d|[個个]?月|[週周天日]", found[2] or "")
    return str(OLD_AGE) if is_in_years and float(found[1]) >= OLD_AGE else value


def three_digit_zip(value: str) -> str:
    """A spreadsheet drops the zero from 02139."""
    if not (found := re.fullmatch(r"(\d{4,5})(?:[- ]?\d{4})?", value.strip(), re.ASCII)):
        return ""
    area = (found[1] if not found[0].isdigit() or len(found[0]) < 8 else found[0][:-4]).zfill(5)[:3]
    return "000" if _SMALL_AREAS.fullmatch(area) else area
