"""Streets with a number, postcodes, and the parts that may follow either. The model finds the looser forms."""

import re
from collections.abc import Iterator

from seqloom.redact.detect.patterns.common import MARKUP, UNIT_AFTER, Before, scan
from seqloom.redact.folding import HAN, LATIN, words
from seqloom.redact.kinds import Finding

_WORD = rf"(?: [A-Z][{LATIN}'.-]{{0,24}} | \d{{1,3}}(?i:st|nd|rd|th) )"
_STATE_CODE = f"(?:{'|'.join(sorted(words('state-codes')))})"
_POSTCODE = r"(?i: \d{5} (?:-\d{4})? | [A-Z]{1,2}\d[A-Z\d]?[ ]\d[A-Z]{2} | [A-Z]\d[A-Z][ ]\d[A-Z]\d )"
_UNIT = r"""(?: (?i: apt | apartment | suite | ste | unit | flat | floor | bldg | lot ) \.? [ ]? \#? | \# )
            [ ]? [A-Za-z]? -? \d{1,5} [A-Za-z]?"""

_STREET = scan(
    rf"""(?=\d) (?<![\w/:.-]) \d{{1,6}} [A-Za-z]? [ ] (?P<name> (?: (?i: {_WORD} ) [ ] ){{1,4}}? )
         (?: (?i: (?P<plain> street | avenue | ave | road | rd | boulevard | blvd | lane | parkway | pkwy | highway
           | hwy | crescent )
                | ln | drive | court | terrace | circle | trail | square | place | way | (?: st | dr | ct | pl
                  | cir ) (?= \.?, ) )
           | St ) \b (?: [ ] (?i: [NS]?[EW] ) \b )?"""
)
_COUNTED = scan(
    r"(?i: (?: year | month | week | day | hour | minute | mile | block | time | step )s? | [cm]m | mg | yo ) \b"
)
_BOX = scan(r"(?i: \b p\.?[ ]?o\.?[ ]box | \b apt\.? | \b apartment ) [ ]\#? \d{1,6} [A-Za-z]? \b")
_ZIP = scan(rf"{_POSTCODE} \b")
_STATE = "|".join(
    sorted(name.replace(" ", "[ ]") for name in words("states") | {"New York", "Washington"} if name.isascii())
)
_BEFORE_ZIP = Before(
    rf"""(?P<value> (?: (?: (?: {_WORD} [ ] )? {_WORD} | \b [a-z]{{3,24}} ) ,[ ] (?i: {_STATE_CODE} | {_STATE} )
           | \b (?i: [ADF]PO [ ] A[AEP] ) ) ,? [ ] )
       | \b (?i: zip | post(?:al)? ) [ _]? (?i: code )? (?: {MARKUP} | (?i:is) ){{1,8}}
       | \b (?! IN | OR | OK | ME | HI ) {_STATE_CODE} [ ] | \b (?i: {_STATE} ) ,? [ ]"""
)
_CUED_POSTCODE = scan(
    rf"""(?: (?i: zip | postal | post[ ]?code ) [ _]? (?i: code )? | [郵邮](?:[遞递][區区][號号]|政?[編编][碼码]?) )
        (?: {MARKUP} | [是為为] | (?i:is) ){{0,8}} (?P<value> \d{{3,6}} ) \b"""
)

_N = r"[ ]? (?: \d{1,5} | [〇零一二三四五六七八九十百]{1,5} ) [ ]?"
_INDOORS = rf"""(?: [A-Z]? {_N} (?: [號号][樓楼院]? | [樓楼室棟栋幢座層层戶户房巷弄] | [單单]元 | F\b )
                  | [之-] {_N} | [A-Z][棟栋座區区] )"""
_CHINESE_STREET = scan(
    rf"""(?: [路街村里] | 大道 | 胡同 ) (?: {_N} [段鄰組组] )? (?: {_N} [巷弄] ){{0,2}}
         {_N} (?: [之-] {_N} )? [號号巷弄] (?![線线床病]) {_INDOORS}{{0,8}}"""
)
_DIVISION = "[省市縣县區区鄉乡鎮镇村里]"
_CHINESE_HEAD = Before(rf"(?: [{HAN}]{{2}} {_DIVISION} ){{1,4}} [{HAN}]{{1,4}}? | [{HAN}]{{2}}")

TAIL = scan(
    rf"""(?: \.? ,? [ ]{{0,2}} \r?\n? [ ]{{0,8}} (?<=\s|,) (?: {_UNIT} | {_POSTCODE} | (?<=,[ ]) {_STATE_CODE} ) \b )
       | {_INDOORS} (?<!-)"""
)
"""What belongs to an address if it follows one."""


def find_addresses(text: str) -> Iterator[Finding]:
    yield from (Finding(*found.span(), "ADDRESS") for found in _STREET.finditer(text) if _is_a_street(found))
    lower = text.lower()
    if "box" in lower or "apt" in lower or "apartment" in lower:
        yield from (Finding(*found.span(), "ADDRESS") for found in _BOX.finditer(text))
    for found in _ZIP.finditer(text):
        if (before := _BEFORE_ZIP(text, found.start())) and not UNIT_AFTER.match(text, found.end()):
            yield Finding(before.start() if before["value"] else found.start(), found.end(), "ADDRESS")
    if "zip" in lower or "post" in lower or "郵" in text or "邮" in text:
        yield from (Finding(*found.span("value"), "ADDRESS") for found in _CUED_POSTCODE.finditer(text))
    if not text.isascii():
        for found in _CHINESE_STREET.finditer(text):
            if head := _CHINESE_HEAD(text, found.start()):
                yield Finding(head.start(), found.end(), "ADDRESS")


def _is_a_street(found: re.Match[str]) -> bool:
    """Where no capitals set a name off, "2 sutures in place" and "3 blocks down the road" are none."""
    name = found["name"].split()
    if not found["name"].isupper() and all(word[0].isupper() or word[0].isdigit() for word in name):
        return not found[0].rpartition(" ")[2].islower() or bool(found["plain"])
    if _COUNTED.match(found["name"]) or words("function-words") & {word.lower() for word in name}:
        return False
    return (found[0].isupper() or found[0].islower()) and (
        bool(found["plain"]) or (found[0][:2].isdigit() and len(name) < 3)
    )
