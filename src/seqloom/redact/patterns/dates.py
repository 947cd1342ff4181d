"""Dates that show a month, and the year at either end of one. Shifting reads a date's fields from these forms too."""

import re
from collections.abc import Iterator
from datetime import date

from seqloom.redact.folding import words
from seqloom.redact.kinds import FORM, GUESS, PATTERN, Finding
from seqloom.redact.patterns.common import MARKUP, MEASURE_BEFORE, NUMERAL, UNIT_AFTER, Before, number_of, scan

OLD_AGE = 90
REPUBLIC_ERA = 1911

_MONTH, _DAY = r"(?P<month> 1[0-2] | 0?[1-9] )", r"(?P<day> 3[01] | [12]\d | 0?[1-9] )"
_FULL_YEAR, _REPUBLIC_YEAR = r"(?:19|20)\d\d", r"(?: 1[0-4]\d | 0[1-9]\d )"
_START, _END = r"(?=\d) (?<!\d) (?<!\d[./])", r"(?! \d | [./]\d )"
_NAME = r"""(?<![A-Za-z]) (?P<month> (?i: jan(?:uary)? | feb(?:ruary)? | mar(?:ch)? | apr(?:il)? | may | june? | july?
            | aug(?:ust)? | sep(?:t|tember)? | oct(?:ober)? | nov(?:ember)? | dec(?:ember)? ) ) (?![A-Za-z])"""
_NTH = rf"{_DAY} (?P<ordinal> (?i: st | nd | rd | th ) )?"
_THEN_YEAR = (
    rf"(?: (?: ,?[ ]{{0,2}} | [-/] | [ ](?i:of)[ ] ) (?P<year> {_FULL_YEAR} ) | ,?[ ]?' (?P<short_year> \d\d ) )"
)
_ERA = r"(?P<era> (?:中[華华])?民[國国前] | 西元 | 公元 )"
_HAN_YEAR = rf"(?: {_ERA} [ ]? )? (?P<year> \d{{1,4}} | {NUMERAL}{{1,5}} ) [ ]? 年"
_HAN_MONTH = r"(?P<month> 1[0-2] | 0?[1-9] | 十[一二]? | [一二三四五六七八九元正] ) [ ]? 月"
_HAN_DAY = (
    r"(?P<day> 3[01] | [12]\d | 0?[1-9] | (?: [二三]?十 | [廿卅] ) [一二三四五六七八九]? | [一二三四五六七八九] )"
)
# A day of one numeral and no 日 is too like 一月一次, once a month.
_AFTER_HAN_DAY = rf"(?: [ ]?[日號号] | (?: (?<=\d) | (?<={NUMERAL}{{2}}) ) (?![\d次天周週]) )"

NUMERIC = [
    scan(form)
    for form in (
        rf"""{_START} (?P<year> {_FULL_YEAR} | {_REPUBLIC_YEAR} | 3[2-9] | [4-9]\d )
             (?P<mark>[-/.]) {_MONTH} (?P=mark) {_DAY} {_END}""",
        rf"""{_START} (?P<month> 3[01] | [12]\d | 0?[1-9] ) (?P<either_order>[-/.]) {_DAY} (?P=either_order)
             (?: (?P<year> {_FULL_YEAR} ) | (?P<short_year> \d\d ) ) {_END}""",
        rf"{_START} {_MONTH} [-/] (?P<year> {_FULL_YEAR} ) {_END}",
        rf"{_START} (?P<year> {_FULL_YEAR} | 1[01]\d (?=/) ) [-/.] (?P<month> 1[0-2] | 0[1-9] | (?<=/)[1-9] ) {_END}",
    )
]
NAMED = [
    scan(form)
    for form in (
        rf"{_START} (?P<year> {_FULL_YEAR} ) (?P<mark>[-/. ]?) {_NAME} (?P=mark) {_DAY} (?! \d | ,?[ ]{_FULL_YEAR} | [A-Za-z]{{2}} )",
        rf"{_NAME} \.? [ -]{{0,2}} (?i:the[ ])? {_NTH} \b (?! [:.]\d ) (?: {_THEN_YEAR} (?!\d) )?",
        rf"{_START} {_DAY} (?P<mark>[-/.]?) {_NAME} (?P=mark) (?P<short_year> \d\d ) (?![\d:] | [-/]\d )",
        rf"{_START} {_NTH} (?: (?i: [ ](?:day[ ])?of[ ] ) | [ ./-]{{0,2}} ) {_NAME} (?: \.? {_THEN_YEAR} (?!\d) )?",
        rf"{_NAME} \.? {_THEN_YEAR} (?!\d)",
    )
]
CHINESE = [
    scan(form)
    for form in (
        rf"(?: {_HAN_YEAR} [ ]? )? (?<!\d) {_HAN_MONTH} [ ]? {_HAN_DAY} {_AFTER_HAN_DAY}",
        rf"{_HAN_YEAR} [ ]? {_HAN_MONTH} (?![余餘前])",
    )
]
# These are as often scores, names or numbers, and need a word beside them.
MONTH_AND_DAY = scan(rf"{_START} (?P<month> 3[01] | [12]\d | 0?[1-9] ) (?P<either_order>/) {_DAY} {_END}")
COMPACT = scan(
    rf"{_START} (?P<year> {_FULL_YEAR} | {_REPUBLIC_YEAR} ) (?P<month> 1[0-2] | 0[1-9] ) (?P<day> [0-3]\d )"
    r"(?= \D | $ | (?: [01]\d | 2[0-3] ) [0-5]\d (?: [0-5]\d )? (?!\d) )"
)
LONE_MONTH = scan(_NAME)
LONE_HAN_MONTH = scan(rf"(?<!\d) {_HAN_MONTH}")

DAYS_IN_WORDS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
    fifteenth sixteenth seventeenth eighteenth nineteenth twentieth""".split()  # noqa: SIM905
DAYS_IN_WORDS += [*(f"twenty-{day}" for day in DAYS_IN_WORDS[:9]), "thirtieth", "thirty-first"]
_SPOKEN_DAY = rf"(?P<day> (?i: {'|'.join(day.replace('-', '[ -]') for day in reversed(DAYS_IN_WORDS))} ) )"
SPOKEN = [
    scan(form)
    for form in (
        rf"{_NAME} [ ] (?i:the[ ])? {_SPOKEN_DAY} \b (?: {_THEN_YEAR} (?!\d) )?",
        rf"\b {_SPOKEN_DAY} [ ](?i:of)[ ] {_NAME} (?: {_THEN_YEAR} (?!\d) )?",
    )
]
_SPOKEN_SIGN = scan(r"(?: st | [nr]d | th ) \b")
WEEKDAY = scan(
    r"""(?<![A-Za-z]) (?P<english> (?i: (?: mon | tues | wednes | thurs | fri | satur | sun ) day | mon | tues? | weds? | thu (?:rs?)? | fri )
                                 | Sat | Sun | SAT | SUN ) (?![A-Za-z])
      | (?: 星期 | [週周] | [禮礼]拜 | (?<=\() (?=.\)) ) (?P<chinese> [一二三四五六日天] ) (?![次回])"""
)
_WEEKDAY_BEFORE = Before(rf"(?: {WEEKDAY.pattern} ) [.,()\ ]{{0,3}} (?i: the[ ] )?")
_WEEKDAY_AFTER = scan(
    rf"[,\ ]{{0,2}} (?: \( (?: {WEEKDAY.pattern.replace('?P<english>', '').replace('?P<chinese>', '')} ) \.? \) | (?: {WEEKDAY.pattern} ) (?! [.,\ ]{{0,2}} (?: \d{{1,2}} [/月] | {_NAME} ) ) )"
)
# A year that is not part of one of the forms, but would be false if the rest moved without it.
_YEAR_AFTER = scan(
    rf"(?i: ,? [ ] (?:of[ ])? (?: {_FULL_YEAR} (?! [-/.:]?\d ) | (?: nineteen | twenty | two[ ]thousand ) (?: [ -] (?:and[ ])? (?: oh | [a-z]{{3,5}}(?:teen|ty) | one | two | three | four | five | six | seven | eight | nine | ten | eleven | twelve ) \b ){{1,2}} ) )"
)
_RANGE_START = Before(
    r"(?i: (?<![\w/.:-]) (?: 3[01] | [12]\d | 0?[1-9] ) (?:st|nd|rd|th)? [ ]? (?: [-~&] | to | and ) [ ]? )"
)
CLOCK = scan(
    r"""(?: [Tt_] | (?=\d) ) (?: [01]\d | 2[0-3] ) :? [0-5]\d (?: :? [0-5]\d (?: \.\d{1,9} )? )?
        (?: [Zz] | [-+] \d\d :? \d\d )? (?!\d)"""
)
_LUNAR = scan(r"(?: 十[一二]? | [一二三四五六七八九正冬臘腊] ) 月初 [一二三四五六七八九十]")
_NUMERIC_SIGN = scan(r"\d [-/.] \d")
_NAME_SIGN = scan(r"jan | feb | ma[ry] | apr | ju[nl] | aug | sep | oct | nov | dec")
_RANGE_END = scan(r"[ ]? (?i: [-~至到] | to | and ) [ ]? \d{1,2} (?: [日號号] | (?i:st|nd|rd|th)? \b (?![-/.:]\d|月) )")
_DATE_BEFORE = Before(
    rf"""(?: \b (?i: on | since | until | till | dated? | dob | dos | born | admitted | discharged | lmp | ed[cd]
               | due | thru | through | placed | planned | scheduled )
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

_LEADING_YEAR = scan(
    rf"(?: {_HAN_YEAR} | (?:民[國国][ ]?)? (?P<digits> {_FULL_YEAR} | 1[0-4]\d ) (?: [sS]?$ | [-/. ] ) ) [ 代]?"
)
_TRAILING_YEAR = scan(rf"(?: [-/., ]{{1,3}} | [ ](?i:of)[ ] | (?<=[A-Za-z]) ) (?P<digits> {_FULL_YEAR} ) $")


def find_dates(text: str) -> Iterator[Finding]:
    """With the time of day that runs on from one, as in a timestamp."""
    found: list[re.Match[str]] = []
    if _NUMERIC_SIGN.search(text):
        found += (each for form in NUMERIC for each in form.finditer(text) if _is_possible(each))
        found += (each for each in MONTH_AND_DAY.finditer(text) if _is_possible(each) and _is_no_score(text, each))
    found += (each for each in COMPACT.finditer(text) if _is_compact_date(text, each))
    if _NAME_SIGN.search(text.lower()) and (months := list(LONE_MONTH.finditer(text))):
        found += (each for form in NAMED for each in form.finditer(text) if _is_no_word(text, each))
        found += (each for each in months if _is_a_month(text, each))
        spoken = SPOKEN if _SPOKEN_SIGN.search(text.lower()) else ()
        found += (
            each
            for form in spoken
            for each in form.finditer(text)
            if each[0] not in ("may first", "MAY FIRST") or _DATE_BEFORE(text, each.start())
        )
    if "月" in text:
        found += _LUNAR.finditer(text)
        found += (each for form in CHINESE for each in form.finditer(text))
        found += (each for each in LONE_HAN_MONTH.finditer(text) if _PART_OF_MONTH.match(text, each.end()))
    for each in found:
        start, end = each.span()
        fields = each.groupdict()
        if fields.get("year") or not each[0][-1].isdigit() or not UNIT_AFTER.match(text, end):
            more = _RANGE_END.match(text, end) if fields.get("day") else None
            if each.re is NAMED[3] and (earlier := _RANGE_START(text, start)):
                start = earlier.start()
            is_bare = (each.re in NUMERIC or each.re in (MONTH_AND_DAY, COMPACT)) and not _DATE_BEFORE(text, start)
            source, score = FORM if is_bare else PATTERN, GUESS if is_bare and each.re is MONTH_AND_DAY else 1.0
            yield Finding(
                start, more.end() if more and not UNIT_AFTER.match(text, more.end()) else end, "DATE", source, score
            )
            if fields.get("year") and (clock := CLOCK.match(text, end)):
                yield Finding(*clock.span(), "TIME")


def in_full(text: str, start: int, end: int) -> tuple[int, int]:
    """A date with its weekday and its year, which must move when it does."""
    if (
        not re.search(_FULL_YEAR, text[start:end])
        and (year := _YEAR_AFTER.match(text, end))
        and not UNIT_AFTER.match(text, year.end())
    ):
        end = year.end()
    if before := _WEEKDAY_BEFORE(text, start):
        return before.start(), end
    return start, after.end() if (after := _WEEKDAY_AFTER.match(text, end)) else end


def _is_compact_date(text: str, found: re.Match[str]) -> bool:
    """Seven digits are as often a chart's number as a date of the Republic."""
    if not 1 <= int(found["day"]) <= 31:
        return False
    is_in_a_code = (
        text[found.start() - 1 : found.start()].isascii() and text[found.start() - 1 : found.start()].isalpha()
    )
    return bool(_DATE_BEFORE(text, found.start())) or (len(found["year"]) == 4 and not is_in_a_code)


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
    return bool(_DATE_BEFORE(text, found.start())) or (month <= 12 < day and day not in _ENDS_OF_SCALES)


def is_no_date(text: str, start: int, end: int) -> bool:
    """Of what a tagger calls a date: an ordinal that counts something, or numbers that something was measured in."""
    if _ORDINAL.fullmatch(text, start, end):
        return bool(noun := _NEXT_WORD.match(text, end)) and noun[1].lower() not in words("function-words")  # type: ignore[index]
    if not _RATIO.fullmatch(text, start, end):
        return bool(_FIGURES.fullmatch(text, start, end) and UNIT_AFTER.match(text, end))
    least = min(map(int, text[start:end].split("/")))
    beside = _SCORE_AFTER.match(text, end) or UNIT_AFTER.match(text, end) or MEASURE_BEFORE(text, start)
    return least > 12 or bool(beside and not _DATE_BEFORE(text, start))


def _is_no_word(text: str, found: re.Match[str]) -> bool:
    """As in "1 may help", "dec 10" for a decrease, or the genes SEPT9 and OCT4."""
    fields, month = found.groupdict(), found["month"]
    if any(map(fields.get, ("year", "short_year", "ordinal"))) or month.istitle() or _DATE_BEFORE(text, found.start()):
        return True
    return month.lower() not in ("may", "dec", "mar") and not (found[0].isalnum() and found[0].startswith(month))


def calendar_year(written: str, era: str | None = None) -> int:
    """A year of fewer than four digits is one of the Republic of China."""
    number = number_of(written)
    return REPUBLIC_ERA + 1 - number if era == "民前" else number + REPUBLIC_ERA * (number < 1000)


def shows_old_age(year: int) -> bool:
    return date.today().year - year >= OLD_AGE


def without_year(text: str, start: int, end: int) -> tuple[int, int]:
    """The rest of a date, which is empty for a bare year. A year that could be the birth of someone old stays in."""
    value = text[start:end]
    if found := _LEADING_YEAR.match(value):
        year = calendar_year(found["digits"] or found["year"], found["era"])
        return (start, end) if shows_old_age(year) and found.end() < len(value) else (start + found.end(), end)
    if (found := _TRAILING_YEAR.search(value)) and not shows_old_age(int(found["digits"])):
        return start, start + found.start()
    return start, end
