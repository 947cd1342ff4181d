"""Ages, and years of birth that give away an age of 90 or more."""

from collections.abc import Iterator

from seqloom.redact.detect.patterns.common import MARKUP, NUMERAL, Before, number_of, scan
from seqloom.redact.detect.patterns.date_forms import OLD_AGE, calendar_year, shows_old_age
from seqloom.redact.kinds import Finding

_NUMBER = scan(
    rf"\d (?<![\d.]\d) \d{{0,3}} (?!\d) (?: \.\d (?!\d) )? | {NUMERAL}{{1,5}} (?=[多餘余周週足]?[歲岁年了])"
    rf"| (?<=[歲岁齡龄年壽寿:]) [九一] {NUMERAL}{{1,3}}"
)
_IN_WORDS = scan(
    r"""(?i: \b (?: ninety | (?:one|a)[ -]hundred (?:[ -]and)? )
        (?: [ -] (?: one | two | three | four | five | six | seven | eight | nine | ten ) )? \b )"""
)
_AGE_AFTER = scan(
    r"""[ -]{0,2}
    (?: (?i: (?: years? | yrs?\.? | y ) [ -]? (?: old | of[ ]age ) | y[/.]?o\.?[mf]? | yrs? (?=[ ](?:fe)?male)
           | (?:st|nd|rd|th) [ ]birthday ) \b
      | (?i: [MF] ) (?= ,?[ ] (?i: with | w/ | who | p/w | presents | s/p | h/o | hx | pmh | c/o | admitted | from ) )
      | (?<=9\d) (?<!-99) /? [Mm] \b | (?<=9[0-4]) [Ff] \b | (?<=9\d) / [Ff] \b | [♀♂]
      | [多餘余周週足]? [歲岁] | 高[齡龄] | 大[壽寿] )"""
)
_LABEL = r"""
    aged? (?: [ ]of | [ ]?/[ ]? (?: sex | gender ) | [ _]? \(? (?:in[ _])? y(?:ea)?rs \)? | [ ]at[ ]\w{4,9} )?"""
_IS = r"(?: [ ]is | [ ]was | 's | [ ]will[ ]be ) (?: [ ] (?: now | almost | nearly | already | just ) )?"
_SOMEONE_IS = rf"""
    (?: s?he | who | (?:grand)? (?: mother | father | ma | pa ) | mom | mum | dad | aunt | uncle | wife | husband
      | sister | brother | spouse | partner | friend | neighbou?r | (?:wo|gentle)?man | lady | resident | client
      | patient | pt ) {_IS}"""
_LIST_OF_AGES = r"""
    \b (?i: age[sd] ) (?: [ ][A-Za-z]{1,12} ){0,3} :? [ ]
    (?: \d{1,3} (?: , | ,?[ ] (?i: and | or | to ) | - ) [ ]? ){0,12}"""
_AGE_BEFORE = Before(
    rf"""
    (?: (?<!(?i:gestational)[ ]) (?<![A-Za-z])
        (?i: {_LABEL} | {_SOMEONE_IS} | turn(?:ed|s|ing) | i'm | i[ ]am | (?: died | living | alive ) [ ]at
           | lived [ ] (?: to (?:[ ]be)? | until ) )
      | 年[齡龄] (?: /性[別别] | \([歲岁]\) )? | [虛虚實实周足][歲岁] | 高[齡龄] | 享[年壽寿]
      | [媽妈爸奶爺爷嬤婆公姥] (?: 今年 | 都 | 已[經经] | 快 )? | 今年
      | (?: [男女]性? | \b (?i: (?:fe)?male | mr?s? \.? [ ] [a-z]{{2,20}} ) | (?<![\d°][ ]) (?<![\w°]) [MF] ) [,/] )
    (?: {MARKUP} | (?i: [MF] ) / ){{0,8}}
    | {_LIST_OF_AGES}"""
)
_OTHER_UNIT = scan(
    r"""[ -]? (?: (?i: days? | weeks? | wks? | months? | mos? | kg | lbs? | pounds | cm | degrees | percent ) \b
                | [%天斤分] | [個个]月 | 公[斤分] | /\d )"""
)
_AFTER_A_NAME = scan(
    rf"""(?i: {_IS} [ ] | ,[ ]? (?: now[ ] )? (?= \d+ (?: [,.;] (?!\d) | [ ]?[MF]\b | $ ) ) | [ ]? \( (?= \d+ [,)] )
           | 已[經经] | 都 | 快 )
    (?P<value> (?: 9\d | 1[01]\d ) (?: (?=了) | (?! \w | [.,:-]\d ) )
             | (?i: ninety (?: [ -] (?: one | two | three | four | five | six | seven | eight | nine ) )? \b ) )"""
)
_BIRTH_BEFORE = Before(
    rf"""(?: \b (?i: born (?: [^.;\d]{{0,40}} [ ]in | [ ]in [^.;\d]{{0,30}} , )? | [dy]ob | b\.
           | birth [ _]? (?:year|date)? (?:[ ]is)? )
          | 生[於于日] | 出生年?份? ) (?: {MARKUP} ){{0,8}} (?:民[國国])?"""
)
_BIRTH_AFTER = scan(r"年 (?: 次 | 出?生 )")
_OLD_DECADE = scan(
    r"""(?i: \b (?: his | her | their | my ) [ ] (?: (?: early | mid | late ) [ -] )? (?P<value> 90'?s | nineties )
           | \b (?: nonagenarian | centenarian ) ) \b | 九旬 | 九十有[一二三四五六七八九]
             | (?<![一二三四五六七八九])百[歲岁]"""
)
_OLD_IN_WORDS = scan(r"(?i: ninety | hundred )")


def find_ages(text: str) -> Iterator[Finding]:
    for found in _NUMBER.finditer(text):
        start, end = found.span()
        number = number_of(found[0].partition(".")[0])
        if number < 125 and _is_age(text, start, end, cued=number >= OLD_AGE):
            yield Finding(start, end, "OLD_AGE" if number >= OLD_AGE else "AGE")
        elif _is_an_old_birth_year(text, start, end, number):
            yield Finding(start, end, "OLD_AGE")
    lower = text.lower()
    if any(sign in lower for sign in ("90s", "90's", "nineties", "narian", "旬", "百", "九十有")):
        yield from (Finding(*found.span(found.lastgroup or 0), "OLD_AGE") for found in _OLD_DECADE.finditer(text))
    if "ninety" in lower or "hundred" in lower:
        spans = (found.span() for found in _IN_WORDS.finditer(text))
        yield from (Finding(*span, "OLD_AGE") for span in spans if _is_age(text, *span, cued=True))


def old_ages_of(text: str, findings: list[Finding]) -> list[Finding]:
    """A bare number is an age after a name, as it is after "she is"."""
    after = (_AFTER_A_NAME.match(text, each.end) for each in findings if each.kind == "PERSON")
    return [
        Finding(*found.span("value"), "OLD_AGE")
        for found in after
        if found and not _OTHER_UNIT.match(text, found.end())
    ]


def _is_an_old_birth_year(text: str, start: int, end: int, number: int) -> bool:
    if not (1880 < number < 2100 or text[end : end + 1] == "年") or not shows_old_age(calendar_year(str(number))):
        return False
    return bool(_BIRTH_AFTER.match(text, end) or _BIRTH_BEFORE(text, start))


def _is_age(text: str, start: int, end: int, *, cued: bool) -> bool:
    """A word before it counts if `cued`, and otherwise only the word "age", since notes are full of small numbers."""
    if _AGE_AFTER.match(text, end):
        return True
    near = text[max(start - 8, 0) : start].lower()
    worth_asking = cued or "age" in near or "年" in near
    return bool(worth_asking and _AGE_BEFORE(text, start) and not _OTHER_UNIT.match(text, end))


def is_old(value: str) -> bool:
    """Of what a tagger calls an age."""
    found = _NUMBER.search(value)
    return number_of(found[0].partition(".")[0]) >= OLD_AGE if found else bool(_OLD_IN_WORDS.search(value))
