"""Clinical values in the shape of a date or a number: codes, variants, sums of money, ratios and durations.

What only a guess puts inside one of these stays. A label such as MRN still takes what follows it.
"""

import re
from collections.abc import Iterator

from seqloom.redact.detect.patterns.common import MARKUP, RATIO_BEFORE, UNIT_AFTER, Before, scan
from seqloom.redact.detect.patterns.dates import DATE_BEFORE

_DIAGNOSIS = r"(?: [A-Z]\d[\dA-Z] (?: \.[\dA-Z]{1,6} | [\dA-Z]{1,2} )? | \d{2,3} \.\d{1,4} )"
# Each terminology's names, and the form of its codes, so that a date or a phone number after them is none. A name
# that is also a device's or a phone's, as ICD and HP are, takes a narrow form.
_TERMINOLOGIES = {
    r"snomed (?:[ -]?ct)? | sctid": r"\d{6,18}",
    r"loinc | (?<=\^) ln": r"(?:L[AP])? \d{1,7} - \d",
    r"icd [ -]? (?: 9 | 1[01] | o (?:-?3)? ) (?: [ -]? (?:cm|pcs) )?": rf"{_DIAGNOSIS} | [\dA-Z]{{7}} | \d{{4}}/\d",
    r"icd": _DIAGNOSIS,
    r"hpo?": r"0\d{6}",
    r"cpt (?:-?4)? | hcpcs": r"[A-Z\d] \d{3} [\dFTU] (?: -\w\w )?",
    r"ndc": r"\d{4,5} - \d{3,4} (?: - \d{1,2} )? | \d{10,11}",
    r"rxnorm | rxcui | meddra | pmid | o?mim | mckusick | orpha (?:net|code)? | doid | mondo": r"\d{3,9}",
    r"umls | cui | mesh | ncit | clinvar | cosmic | dbsnp | genbank | atc | drugbank": r"[A-Z]{1,4} \d [A-Z\d]{3,11}",
    r"cas": r"\d{2,7} - \d\d - \d",
    r"ec": r"\d \.\d{1,2} \.\d{1,2} \.\d{1,3}",
    r"doi": r"10\.\d{4,9} / [^\s,;]{1,80}",
}
_LINK = rf"""(?: {MARKUP} | [\#(.,-] | (?: codes? | concept | id | no | number | is | of | org ) \b
              | [代編编]?[碼码] | [為为是] ){{0,12}}"""
_AND = r"(?: [,;、/] [ ]? | ,?[ ] (?: and | or | \+ ) [ ] )"
_NAMED_CODES = [
    (
        scan(
            rf"""(?i: (?:{names}) (?![A-Za-z]) {_LINK} (?P<value> (?:{code}) (?: {_AND} (?:{code}) ){{0,30}} ) )
                 (?! [\w-] | [/.]\d )"""
        ),
        Before(rf"(?i: (?<![\w-]) (?P<value> {code} ) (?: [ ]?\( | \^ [^|^]{{0,80}} \^ ) (?:{names}) )"),
    )
    for names, code in _TERMINOLOGIES.items()
]
_TERMINOLOGY = scan(rf"\b (?: {' | '.join(f'({names})' for names in _TERMINOLOGIES)} ) (?![a-z])")
_VARIANT = scan(
    r"""(?i: \b (?: (?: N[CGMPR] | X[MP] | LRG ) _ | ENS[GTP] | rs | COS[MV] ) \d{2,12} (?: \.\d{1,2} )?
           | \b chr [ ]? (?: \d{1,2} | [XYM] ) : [ ]? (?:g\.)? [\d,]{3,12} (?: [-_] [\d,]{3,12} )?
           | \b (?: [cgmnr] \. [ ]? | IVS ) [-*(]? \d [\d_+*()?-]{0,40} [ ]?
             (?: [ACGTU] [ ]?>[ ]? [ACGTU] | (?: del | dup | ins | inv ){1,2} [ACGT\d]{0,40} )
           | \b (?: t | del | inv | dup | der | ins ) \( [\dXY;:,]{1,12} \) (?: \( [pq\d.;]{2,24} \) )?
           | \b (?: \d{1,2} | X ) [pq] \d{1,2} [pq\d.-]{0,12} (?: [ ]? \( [\d,_-]{11,30} \) )?
           | \b (?: RP\d{1,2} | CT[BCD] ) - \d{1,4} [A-P] \d{1,2} )"""
)
_VARIANT_SIGN = scan(
    r"_\d | rs\d | ens[gtp] | cos[mv] | chr | ivs | \b[cgmnr]\. | [a-z]\(\d | [\dx][pq]\d | rp\d | ct[bcd]-"
)
_AMOUNT = r"\d [\d,]{0,12} (?: \.\d{1,2} )?"
_MONEY = scan(
    rf"""(?: [$€£¥] | \b (?i: usd | eur | gbp | rmb | cny | ntd | twd ) | 人民币 | [台臺]幣 ) [ ]? {_AMOUNT}
       | (?=\d) (?<![\d.]) {_AMOUNT} (?= [ ]? (?: [元塊块圓€] | (?i: dollars | euros | yuan | usd ) \b ) )"""
)
_SLASHED = scan(
    r"""(?=\d) (?<![\d./])
        (?: [\d.]{1,7} (?: / [\d.]{0,6}\d ){1,7} | \d{1,3} - \d{1,2}\.\d (?: - [\d.]{0,3}\d ){1,5} ) (?![\d/])"""
)
_COULD_BE_A_DATE = scan(
    r"(?: [12]?\d | 3[01] ) / \d{1,2} / (?:\d\d){1,2} | \d{3,4} / \d{1,2} / \d{1,2} | 0\d / .{1,8} | \d{1,2} / 0.{1,8}"
)
_NO_MONTH = scan(r"(?: [3-9]\d | [12]\d\d ) / (?: 1[3-9] | [2-9]\d | 1\d\d )")
"""A blood pressure with no label."""
# British clinicians write days, weeks and months as sevenths, fifty-seconds and twelfths, and gestation in fortieths.
# An American's 3/7 is a date, so only a word that no date follows makes it a duration.
_DURATION = scan(r"\d{1,2} / (?: (?P<sure> 52 | 40 | 60 ) | 7 | 12 )")
_DURATION_BEFORE = Before(
    r"""(?: \b (?i: for | x | in | past | the[ ](?:last|next) | over | within | every | approx | further | another
                  | than | aged? ) | (?<![\w'"]) [~<>] | (?<![\d/]) \d- ) [ ]?"""
)
_DURATION_AFTER = scan(r"[ ] (?i: hx | h/o | history | ago | of | course | duration | old | later ) \b")


def clinical_values(text: str) -> Iterator[tuple[int, int]]:
    lower = text.lower() if text.isascii() else re.sub("[A-Z]{1,99}", lambda word: word[0].lower(), text)
    for name in _TERMINOLOGY.finditer(lower):
        after, before = _NAMED_CODES[(name.lastindex or 1) - 1]
        if found := after.match(text, name.start()):
            # With the name, since "SNOMED CT 44054006" has the form of a town, a state and a postcode.
            yield found.span()
        elif earlier := before(text, name.end()):
            yield earlier.span("value")
    if _VARIANT_SIGN.search(lower):
        yield from (found.span() for found in _VARIANT.finditer(text))
    yield from (found.span() for found in _MONEY.finditer(text))
    yield from (found.span() for found in _SLASHED.finditer(text) if _is_measured(text, found))


def _is_measured(text: str, found: re.Match[str]) -> bool:
    start, end = found.span()
    if "." in found[0] or _NO_MONTH.fullmatch(found[0]):
        return True
    if _COULD_BE_A_DATE.fullmatch(found[0]) or DATE_BEFORE(text, start):
        return False
    duration = _DURATION.fullmatch(found[0])
    if duration and (duration["sure"] or _DURATION_BEFORE(text, start) or _DURATION_AFTER.match(text, end)):
        return True
    return bool(RATIO_BEFORE(text, start) or (found[0].count("/") == 1 and UNIT_AFTER.match(text, end)))
