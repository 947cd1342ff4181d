"""The ways to write a date that shows a month. Finding looks for these, and shifting reads their fields."""

from datetime import date

from seqloom.redact.detect.patterns.common import NUMERAL, number_of, scan

OLD_AGE = 90
REPUBLIC_ERA = 1911

_MONTH, _DAY = r"(?P<month> 1[0-2] | 0?[1-9] )", r"(?P<day> 3[01] | [12]\d | 0?[1-9] )"
FULL_YEAR, _REPUBLIC_YEAR = r"(?:19|20)\d\d", r"(?: 1[0-4]\d | 0[1-9]\d )"
_START, _END = r"(?=\d) (?<!\d) (?<!\d[./])", r"(?! \d | [./]\d )"
MONTH_NAME = r"""(?<![A-Za-z]) (?P<month> (?i: jan(?:uary)? | feb(?:ruary)? | mar(?:ch)? | apr(?:il)? | may | june?
                   | july?
            | aug(?:ust)? | sep(?:t|tember)? | oct(?:ober)? | nov(?:ember)? | dec(?:ember)? ) ) (?![A-Za-z])"""
_NTH = rf"{_DAY} (?P<ordinal> (?i: st | nd | rd | th ) )?"
_THEN_YEAR = (
    rf"(?: (?: ,?[ ]{{0,2}} | [-/] | [ ](?i:of)[ ] ) (?P<year> {FULL_YEAR} ) | ,?[ ]?' (?P<short_year> \d\d ) )"
)
_ERA = r"(?P<era> (?:中[華华])?民[國国前] | 西元 | 公元 )"
HAN_YEAR = rf"(?: {_ERA} [ ]? )? (?P<year> \d{{1,4}} | {NUMERAL}{{1,5}} ) [ ]? 年"
_HAN_MONTH = r"(?P<month> 1[0-2] | 0?[1-9] | 十[一二]? | [一二三四五六七八九元正] ) [ ]? 月"
_HAN_DAY = (
    r"(?P<day> 3[01] | [12]\d | 0?[1-9] | (?: [二三]?十 | [廿卅] ) [一二三四五六七八九]? | [一二三四五六七八九] )"
)
# A day of one numeral and no 日 is too like 一月一次, once a month.
_AFTER_HAN_DAY = rf"(?: [ ]?[日號号] | (?: (?<=\d) | (?<={NUMERAL}{{2}}) ) (?![\d次天周週]) )"

NUMERIC = [
    scan(form)
    for form in (
        rf"""{_START} (?P<year> {FULL_YEAR} | {_REPUBLIC_YEAR} | 3[2-9] | [4-9]\d )
             (?P<mark>[-/.]) {_MONTH} (?P=mark) {_DAY} {_END}""",
        rf"""{_START} (?P<month> 3[01] | [12]\d | 0?[1-9] ) (?P<either_order>[-/.]) {_DAY} (?P=either_order)
             (?: (?P<year> {FULL_YEAR} ) | (?P<short_year> \d\d ) ) {_END}""",
        rf"{_START} {_MONTH} [-/] (?P<year> {FULL_YEAR} ) {_END}",
        rf"{_START} (?P<year> {FULL_YEAR} | 1[01]\d (?=/) ) [-/.] (?P<month> 1[0-2] | 0[1-9] | (?<=/)[1-9] ) {_END}",
    )
]
NAMED = [
    scan(form)
    for form in (
        rf"""{_START} (?P<year> {FULL_YEAR} ) (?P<mark>[-/. ]?) {MONTH_NAME} (?P=mark) {_DAY}
             (?! \d | ,?[ ]{FULL_YEAR} | [A-Za-z]{{2}} )""",
        rf"{MONTH_NAME} \.? [ -]{{0,2}} (?i:the[ ])? {_NTH} \b (?! [:.]\d ) (?: {_THEN_YEAR} (?!\d) )?",
        rf"{_START} {_DAY} (?P<mark>[-/.]?) {MONTH_NAME} (?P=mark) (?P<short_year> \d\d ) (?![\d:] | [-/]\d )",
        rf"""{_START} {_NTH} (?: (?i: [ ](?:day[ ])?of[ ] ) | [ ./-]{{0,2}} ) {MONTH_NAME} (?: \.? {_THEN_YEAR}
             (?!\d) )?""",
        rf"{MONTH_NAME} \.? {_THEN_YEAR} (?!\d)",
    )
]
DAY_THEN_NAME = NAMED[3]
CHINESE = [
    scan(form)
    for form in (
        rf"(?: {HAN_YEAR} [ ]? )? (?<!\d) {_HAN_MONTH} [ ]? {_HAN_DAY} {_AFTER_HAN_DAY}",
        rf"{HAN_YEAR} [ ]? {_HAN_MONTH} (?![余餘前])",
    )
]
# These are as often scores, names or numbers, and need a word beside them.
MONTH_AND_DAY = scan(rf"{_START} (?P<month> 3[01] | [12]\d | 0?[1-9] ) (?P<either_order>/) {_DAY} {_END}")
COMPACT = scan(
    rf"{_START} (?P<year> {FULL_YEAR} | {_REPUBLIC_YEAR} ) (?P<month> 1[0-2] | 0[1-9] ) (?P<day> [0-3]\d )"
    r"(?= \D | $ | (?: [01]\d | 2[0-3] ) [0-5]\d (?: [0-5]\d )? (?!\d) )"
)
LONE_MONTH = scan(MONTH_NAME)
LONE_HAN_MONTH = scan(rf"(?<!\d) {_HAN_MONTH}")

DAYS_IN_WORDS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
    fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth""".split()  # noqa: SIM905
DAYS_IN_WORDS += [*(f"twenty-{day}" for day in DAYS_IN_WORDS[:9]), "thirtieth", "thirty-first"]
_SPOKEN_DAY = rf"(?P<day> (?i: {'|'.join(day.replace('-', '[ -]') for day in reversed(DAYS_IN_WORDS))} ) )"
SPOKEN = [
    scan(form)
    for form in (
        rf"{MONTH_NAME} [ ] (?i:the[ ])? {_SPOKEN_DAY} \b (?: {_THEN_YEAR} (?!\d) )?",
        rf"\b {_SPOKEN_DAY} [ ](?i:of)[ ] {MONTH_NAME} (?: {_THEN_YEAR} (?!\d) )?",
    )
]
WEEKDAY = scan(
    r"""(?<![A-Za-z])
        (?P<english> (?i: (?: mon | tues | wednes | thurs | fri | satur | sun ) day | mon | tues? | weds?
          | thu (?:rs?)? | fri )
                   | Sat | Sun | SAT | SUN ) (?![A-Za-z])
      | (?: 星期 | [週周] | [禮礼]拜 | (?<=\() (?=.\)) ) (?P<chinese> [一二三四五六日天] ) (?![次回])"""
)
CLOCK = scan(
    r"""(?: [Tt_] | (?=\d) ) (?: [01]\d | 2[0-3] ) :? [0-5]\d (?: :? [0-5]\d (?: \.\d{1,9} )? )?
        (?: [Zz] | [-+] \d\d :? \d\d )? (?!\d)"""
)


def calendar_year(written: str, era: str | None = None) -> int:
    """A year of fewer than four digits is one of the Republic of China."""
    number = number_of(written)
    return REPUBLIC_ERA + 1 - number if era == "民前" else number + REPUBLIC_ERA * (number < 1000)


def shows_old_age(year: int) -> bool:
    return date.today().year - year >= OLD_AGE
