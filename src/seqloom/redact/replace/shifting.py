"""Moving a date, and writing it as it was written."""

import re
from datetime import date, timedelta
from typing import NamedTuple

from seqloom.redact.detect.layout import Layout
from seqloom.redact.detect.patterns import date_forms
from seqloom.redact.detect.patterns.common import number_of, scan
from seqloom.redact.folding import fold, like_original

_FORMS = (
    *date_forms.NUMERIC,
    *date_forms.NAMED,
    *date_forms.SPOKEN,
    *date_forms.CHINESE,
    date_forms.MONTH_AND_DAY,
    date_forms.COMPACT,
)
_FORMS += (date_forms.LONE_MONTH, date_forms.LONE_HAN_MONTH)
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()  # noqa: SIM905
_HAN_WEEKDAYS = "一二三四五六日"
_NUMERALS = "〇一二三四五六七八九"
_HARMLESS = scan(
    rf"""(?: [^\w\x80-\U0010ffff] | [、。] | (?i: the ) | 民[國国] | [份初底末] | [上中下]旬
         | {date_forms.CLOCK.pattern} | \d\d?(?=:) | (?<=:)\d\d )*"""
)
_RANGE = scan(
    r"""(?i: (?<![\d/.-]) (?P<first> \d{1,2} (?:st|nd|rd|th)? ) (?P<link> [日號号]? \s? (?: [-~至到&] | to | and ) \s? )
        (?P<last> \d{1,2} (?:st|nd|rd|th)? ) (?![\d月] | [/.:-]\d ) )
     | (?<=\d/) (?P<short_first> \d{1,2} ) (?P<short_link> [ ]?[-~][ ]? ) (?P<short_last> \d{1,2} ) $"""
)
_MIDDLE_OF_MONTH = 15


class Moved(NamedTuple):
    """A date as it is now written, around its day."""

    before: str
    day: str
    after: str


class WrittenDate:
    def __init__(self, layout: Layout, found: re.Match[str], weekday: re.Match[str] | None) -> None:
        self._layout, self._found, self._weekday = layout, found, weekday
        fields = found.groupdict()
        self.year: int | None = None
        if fields.get("year"):
            self.year = date_forms.calendar_year(found["year"], fields.get("era"))
        elif fields.get("short_year"):
            self.year = 2000 + int(found["short_year"])
        self.has_century = bool(fields.get("year"))
        self.is_day_first: bool | None = None
        """What its numbers prove, if they could be written in either order."""
        if fields.get("either_order") and max(int(found["month"]), int(found["day"])) > 12:
            self.is_day_first = int(found["month"]) > 12

    @classmethod
    def read(cls, value: str) -> "WrittenDate | None":
        """None unless `value` is one date, with at most a weekday and a time of day."""
        layout = Layout(value)
        for form in _FORMS:
            if found := form.search(layout.text):
                rest = layout.text[: found.start()] + " " * len(found[0]) + layout.text[found.end() :]
                if _HARMLESS.fullmatch(date_forms.WEEKDAY.sub(" ", rest, count=1)):
                    return cls(layout, found, date_forms.WEEKDAY.search(rest))
        return None

    def moved(self, days: int, *, usual_year: int, day_first: bool) -> Moved | None:
        """None if there is no such day, or its year could be the birth of someone old."""
        found, fields = self._found, self._found.groupdict()
        groups = {name: name for name in ("year", "short_year", "month", "day", "ordinal") if fields.get(name)}
        if fields.get("either_order") and (day_first if self.is_day_first is None else self.is_day_first):
            groups |= {"month": "day", "day": "month"}
        written = {name: found[group] for name, group in groups.items()}
        try:
            day = _day_of(written["day"]) if "day" in written else _MIDDLE_OF_MONTH
            new = date(self.year or usual_year, _month_of(written["month"]), day) + timedelta(days)
        except ValueError:
            return None
        if self.year and date_forms.shows_old_age(self.year):
            return None
        numbers = [written[name] for name in ("month", "day") if written.get(name, "").isdigit()]
        padded = any(each[0] == "0" for each in numbers) or (
            (" " not in found[0] and found[0].isascii())
            and all(len(each) == 2 for each in numbers)
            and (self.year is not None or len(numbers) > 1)
        )
        values = {
            "year": _year_like(new.year, written.get("year", "0000")),
            "short_year": f"{new.year % 100:02}",
            "month": _month_like(
                new.month, written["month"], padded=padded, spaced=" " in found[0] or len(written) == 1
            ),
            "day": _day_like(new.day, written.get("day", "1"), padded=padded),
            "ordinal": "th" if 10 < new.day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(new.day % 10, "th"),
        }
        changes = [(found.span(group), name, values[name]) for name, group in groups.items()]
        if weekday := self._weekday:
            name = weekday.lastgroup or 0
            changes.append((weekday.span(name), "weekday", _weekday_like(weekday[name], days)))
        return self._rewritten(sorted(changes))

    def _rewritten(self, changes: list[tuple[tuple[int, int], str, str]]) -> Moved:
        original, parts, part, at = self._layout.written, ["", "", ""], 0, 0
        for span, name, value in changes:
            start, end = self._layout.as_written(*span)
            parts[part] += original[at:start]
            is_day = name in ("day", "ordinal")
            parts[1 if is_day else part] += like_original(value, original[start:end])
            part, at = 2 if is_day else part, end
        parts[part] += original[at:]
        return Moved(*parts)


class WrittenDays:
    """One date, or a range of days that names its month once, as in May 2-5."""

    def __init__(self, value: str) -> None:
        self._link, self.dates = "", [WrittenDate.read(value)]
        for found in _RANGE.finditer(fold(value)) if self.dates[0] is None else ():
            (start, first), _, (last, end) = (found.span(at) for at in ((1, 2, 3) if found["first"] else (4, 5, 6)))
            ends = [value[:first] + value[end:], value[:start] + value[last:]]
            if all(both := list(map(WrittenDate.read, ends))):
                self._link, self.dates = value[first:last], both

    def moved(self, days: int, *, usual_year: int, day_first: bool) -> str | None:
        moved = [each.moved(days, usual_year=usual_year, day_first=day_first) if each else None for each in self.dates]
        first, last = moved[0], moved[-1]
        if first is None or last is None or not self._link:
            return "".join(first) if first and last else None
        if (first.before, first.after) == (last.before, last.after):
            return first.before + first.day + self._link + last.day + last.after
        return "".join(first) + self._link.lstrip("日號号") + "".join(last)


def _month_of(written: str) -> int:
    if written.isascii() and written.isalpha():
        return 1 + [name[:3] for name in _MONTHS].index(written[:3].title())
    return 1 if written in "元正" else number_of(written)


def _day_of(written: str) -> int:
    is_in_words = written.isascii() and not written.isdigit()
    return 1 + date_forms.DAYS_IN_WORDS.index(written.lower().replace(" ", "-")) if is_in_words else number_of(written)


def _month_like(month: int, written: str, *, padded: bool, spaced: bool) -> str:
    if not (written.isascii() and written.isalpha()):
        return _number_like(month, written, padded=padded)
    # May is its own short form, which dates such as 05-May-24 use.
    is_whole = written.title() in _MONTHS and (spaced or len(written) > 3)
    return _MONTHS[month - 1][: None if is_whole else 3]


def _day_like(day: int, written: str, *, padded: bool) -> str:
    if not written.isascii() or written.isdigit():
        return _number_like(day, written, padded=padded)
    in_words = date_forms.DAYS_IN_WORDS[day - 1].replace("-", " " if " " in written else "-")
    return in_words.capitalize() if written[0].isupper() else in_words


def _weekday_like(written: str, days: int) -> str:
    if not written.isascii():
        return _HAN_WEEKDAYS[(_HAN_WEEKDAYS.index(written.replace("天", "日")) + days) % 7]
    name = _WEEKDAYS[([name[:3] for name in _WEEKDAYS].index(written[:3].title()) + days) % 7]
    return name if written.lower().endswith("day") else name[:3]


def _year_like(year: int, written: str) -> str:
    number = year if number_of(written) >= 1000 else year - date_forms.REPUBLIC_ERA
    if written.isascii():
        return str(number).zfill(len(written) * (written[0] == "0"))
    return "".join(_NUMERALS[int(digit)] for digit in str(number))


def _number_like(number: int, written: str, *, padded: bool) -> str:
    if written.isascii():
        return str(number).zfill(2 * padded)
    tens, ones = divmod(number, 10)
    return _NUMERALS[tens] * (tens > 1) + "十" * (tens > 0) + _NUMERALS[ones] * (ones > 0)
