"""Which of the things that are written like a date are one."""

import re
from collections.abc import Iterator

from seqloom.redact.detect.patterns.common import MARKUP, MEASURE_BEFORE, UNIT_AFTER, Before, scan
from seqloom.redact.detect.patterns.date_forms import (
    CHINESE,
    CLOCK,
    COMPACT,
    DAY_THEN_NAME,
    LONE_HAN_MONTH,
    LONE_MONTH,
    MONTH_AND_DAY,
    NAMED,
    NUMERIC,
    SPOKEN,
)
from seqloom.redact.folding import words
from seqloom.redact.kinds import FORM, GUESS, Finding

_FIGURES_ALONE = (*NUMERIC, MONTH_AND_DAY, COMPACT)
_VERB = ("may first", "MAY FIRST")
_RANGE_START = Before(
    r"(?i: (?<![\w/.:-]) (?: 3[01] | [12]\d | 0?[1-9] ) (?:st|nd|rd|th)? [ ]? (?: [-~&] | to | and ) [ ]? )"
)
_SPOKEN_SIGN = scan(r"(?: st | [nr]d | th ) \b")
_LUNAR = scan(r"(?: 十[一二]? | [一二三四五六七八九正冬臘腊] ) 月初 [一二三四五六七八九十]")
_NUMERIC_SIGN = scan(r"\d [-/.] \d")
_NAME_SIGN = scan(r"jan | feb | ma[ry] | apr | ju[nl] | aug | sep | oct | nov | dec")
_RANGE_END = scan(r"[ ]? (?i: [-~至到] | to | and ) [ ]? \d{1,2} (?: [日號号] | (?i:st|nd|rd|th)? \b (?![-/.:]\d|月) )")
DATE_BEFORE = Before(
    rf"""(?: \b (?i: on | since | until | till | dated? | dob | dos | born | admitted | discharged | lmp | ed[cd]
               | due | thru | through | placed | (?: planned | scheduled | booked | set | appt
                 | appointment ) (?:[ ]for)? )
          | [於于自] | 日期 | 生日 | 出生 | [入出住]院日? | 年月日 ) (?: {MARKUP} ){{0,8}}"""
)
_SCORE_AFTER = scan(
    r"[ ]? (?: (?i: pain | strength | murmur | systolic | bottles | sides | of | in | nodes ) \b | 分 )"
)
_RATIO = scan(r"[1-9]\d? / [1-9]\d?")
_FIGURES = scan(r"\d{1,6} (?: [-./] \d{1,6} )?")
_ORDINAL = scan(r"(?i: (?:the[ ])? \d{1,2} (?: st | nd | rd | th ) )")
_NEXT_WORD = scan(r"[ -] ([A-Za-z]{1,30})")
_ENDS_OF_SCALES = (15, 20, 27, 30)
_MONTH_BEFORE = Before(
    r"\b (?i: (?P<sure> in | since | until | early | late | mid | during ) | last | next | this | of ) [ -]"
)
_ALSO_WORDS = ("may", "mar", "dec", "oct", "sep")  # the last four in shorthand, as for a decrease or a scan
_PART_OF_MONTH = scan(r"[份初底末] | [上中下]旬")


def find_dates(text: str) -> Iterator[Finding]:
    """With the time of day that runs on from one, as in a timestamp."""
    for each in _candidates(text):
        (start, end), fields = each.span(), each.groupdict()
        if not fields.get("year") and each[0][-1].isdigit() and UNIT_AFTER.match(text, end):
            continue
        if fields.get("year") and (clock := CLOCK.match(text, end)):
            yield Finding(*clock.span(), "TIME")
        if fields.get("day") and (more := _RANGE_END.match(text, end)) and not UNIT_AFTER.match(text, more.end()):
            end = more.end()
        if each.re is DAY_THEN_NAME and (earlier := _RANGE_START(text, start)):
            start = earlier.start()
        if each.re in _FIGURES_ALONE and not DATE_BEFORE(text, start):
            yield Finding(start, end, "DATE", FORM, GUESS if each.re is MONTH_AND_DAY else 1.0)
        else:
            yield Finding(start, end, "DATE")


def _candidates(text: str) -> Iterator[re.Match[str]]:
    if _NUMERIC_SIGN.search(text):
        yield from (each for form in NUMERIC for each in form.finditer(text) if _is_possible(each))
        yield from (each for each in MONTH_AND_DAY.finditer(text) if _is_possible(each) and _is_no_score(text, each))
    yield from (each for each in COMPACT.finditer(text) if _is_compact_date(text, each))
    if _NAME_SIGN.search(lower := text.lower()) and (months := list(LONE_MONTH.finditer(text))):
        yield from (each for form in NAMED for each in form.finditer(text) if _is_no_word(text, each))
        yield from (each for each in months if _is_a_month(text, each))
        for form in SPOKEN if _SPOKEN_SIGN.search(lower) else ():
            yield from (each for each in form.finditer(text) if each[0] not in _VERB or DATE_BEFORE(text, each.start()))
    if "月" in text:
        yield from _LUNAR.finditer(text)
        yield from (each for form in CHINESE for each in form.finditer(text))
        yield from (each for each in LONE_HAN_MONTH.finditer(text) if _PART_OF_MONTH.match(text, each.end()))


def _is_compact_date(text: str, found: re.Match[str]) -> bool:
    """Seven digits are as often a chart's number as a date of the Republic."""
    if not 1 <= int(found["day"]) <= 31:
        return False
    before = text[found.start() - 1 : found.start()]
    is_in_a_code = before.isascii() and before.isalpha()
    return bool(DATE_BEFORE(text, found.start())) or (len(found["year"]) == 4 and not is_in_a_code)


def _is_a_month(text: str, found: re.Match[str]) -> bool:
    before = _MONTH_BEFORE(text, found.start())
    if before is None or found[0].istitle() or found[0].lower() not in _ALSO_WORDS:
        return before is not None
    return found[0].lower() == "may" and bool(before["sure"])


def _is_possible(found: re.Match[str]) -> bool:
    return min(int(found["month"]), int(found.groupdict().get("day", 1))) <= 12


def _is_no_score(text: str, found: re.Match[str]) -> bool:
    if found["month"][0] == "0" or found["day"][0] == "0":
        return True
    if _SCORE_AFTER.match(text, found.end()) or MEASURE_BEFORE(text, found.start()):
        return False
    month, day = int(found["month"]), int(found["day"])
    return bool(DATE_BEFORE(text, found.start())) or (month <= 12 < day and day not in _ENDS_OF_SCALES)


def is_no_date(text: str, start: int, end: int) -> bool:
    """Of what a tagger calls a date: an ordinal that counts something, or numbers that something was measured in."""
    if _ORDINAL.fullmatch(text, start, end):
        noun = _NEXT_WORD.match(text, end)
        return noun is not None and noun[1].lower() not in words("function-words")
    if not _RATIO.fullmatch(text, start, end):
        return bool(_FIGURES.fullmatch(text, start, end) and UNIT_AFTER.match(text, end))
    least = min(map(int, text[start:end].split("/")))
    beside = _SCORE_AFTER.match(text, end) or UNIT_AFTER.match(text, end) or MEASURE_BEFORE(text, start)
    return least > 12 or bool(beside and not DATE_BEFORE(text, start))


def _is_no_word(text: str, found: re.Match[str]) -> bool:
    """As in "1 may help", "dec 10" for a decrease, or the genes SEPT9 and OCT4."""
    fields, month = found.groupdict(), found["month"]
    if any(map(fields.get, ("year", "short_year", "ordinal"))) or month.istitle() or DATE_BEFORE(text, found.start()):
        return True
    return month.lower() not in ("may", "dec", "mar") and not (found[0].isalnum() and found[0].startswith(month))
