"""Moving a date, and writing it as it was written."""

import re
from datetime import date, timedelta

from seqloom.redact.folding import like_original
from seqloom.redact.patterns import dates
from seqloom.redact.patterns.common import number_of

_FORMS = (*dates.NUMERIC, *dates.NAMED, *dates.CHINESE, dates.MONTH_AND_DAY, dates.COMPACT)
_FORMS += (dates.LONE_MONTH, dates.LONE_HAN_MONTH)
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_NUMERALS = "〇一二三四五六七八九"
_HARMLESS = re.compile(r"(?:\W|the|民[國国]|[份初底末]|[上中下]旬)*")
_MIDDLE_OF_MONTH = 15


class WrittenDate:
    def __init__(self, found: re.Match[str], *, day_first: bool) -> None:
        self._found, fields = found, found.groupdict()
        self._fields = {name: name for name in ("year", "short_year", "month", "day", "ordinal") if fields.get(name)}
        if fields.get("either_order") and (int(found["month"]) > 12 or (day_first and int(found["day"]) <= 12)):
            self._fields |= {"month": "day", "day": "month"}
        self.year: int | None = None
        if "year" in self._fields:
            self.year = dates.calendar_year(found["year"], fields.get("era"))
        elif "short_year" in self._fields:
            self.year = 2000 + int(found["short_year"])

    @classmethod
    def read(cls, value: str, *, day_first: bool) -> "WrittenDate | None":
        """None unless the folded `value` is one date and nothing more."""
        for form in _FORMS:
            found = form.search(value)
            if found and _HARMLESS.fullmatch(value[: found.start()] + value[found.end() :]):
                return cls(found, day_first=day_first)
        return None

    def moved(self, original: str, days: int, *, usual_year: int) -> str | None:
        """None if there is no such day, or its year could be the birth of someone old."""
        written = {name: self._found[group] for name, group in self._fields.items()}
        day = number_of(written["day"]) if "day" in written else _MIDDLE_OF_MONTH
        try:
            new = date(self.year or usual_year, _month_of(written["month"]), day) + timedelta(days)
        except ValueError:
            return None
        if self.year and dates.shows_old_age(self.year):
            return None
        numbers = [written[name] for name in ("month", "day") if written.get(name, "").isdigit()]
        padded = any(each[0] == "0" for each in numbers) or (
            not any(map(str.isalpha, self._found[0])) and all(len(each) == 2 for each in numbers)
        )
        values = {
            "year": _year_like(new.year, written.get("year", "0000")),
            "short_year": f"{new.year % 100:02}",
            "month": _month_like(
                new.month, written["month"], padded=padded, spaced=" " in self._found[0] or len(written) == 1
            ),
            "day": _number_like(new.day, written.get("day", "1"), padded=padded),
            "ordinal": "th" if 10 < new.day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(new.day % 10, "th"),
        }
        for name, group in sorted(self._fields.items(), key=lambda item: -self._found.start(item[1])):
            start, end = self._found.span(group)
            original = original[:start] + like_original(values[name], original[start:end]) + original[end:]
        return original


def _month_of(written: str) -> int:
    if written.isascii() and written.isalpha():
        return 1 + [name[:3] for name in _MONTHS].index(written[:3].title())
    return 1 if written in "元正" else number_of(written)


def _month_like(month: int, written: str, *, padded: bool, spaced: bool) -> str:
    if not (written.isascii() and written.isalpha()):
        return _number_like(month, written, padded=padded)
    # May is its own short form, which dates such as 05-May-24 use.
    is_whole = written.title() in _MONTHS and (spaced or len(written) > 3)
    return _MONTHS[month - 1][: None if is_whole else 3]


def _year_like(year: int, written: str) -> str:
    number = year if number_of(written) >= 1000 else year - dates.REPUBLIC_ERA
    if written.isascii():
        return str(number).zfill(len(written) * (written[0] == "0"))
    return "".join(_NUMERALS[int(digit)] for digit in str(number))


def _number_like(number: int, written: str, *, padded: bool) -> str:
    if written.isascii():
        return str(number).zfill(2 * padded)
    tens, ones = divmod(number, 10)
    return _NUMERALS[tens] * (tens > 1) + "十" * (tens > 0) + _NUMERALS[ones] * (ones > 0)
