"""Streets with a number, postcodes, and the parts that may follow either. The model finds the looser forms."""

from collections.abc import Iterator

from seqloom.redact.folding import HAN, LATIN, words
from seqloom.redact.kinds import Finding
from seqloom.redact.patterns.common import Before, scan

_WORD = rf"(?: [A-Z][{LATIN}'.-]{{0,24}} | \d{{1,3}}(?i:st|nd|rd|th) )"
_STATE_CODE = f"(?:{'|'.join(sorted(words('state-codes')))})"
_POSTCODE = r"(?: \d{5} (?:-\d{4})? | [A-Z]{1,2}\d[A-Z\d]?[ ]\d[A-Z]{2} | [A-Z]\d[A-Z][ ]\d[A-Z]\d )"
_UNIT = r"""(?: (?i: apt | apartment | suite | ste | unit | flat | floor | bldg | lot ) \.? [ ]? \#? | \# )
            [ ]? [A-Z]? -? \d{1,5} [A-Z]?"""

_STREET = scan(
    rf"""(?=\d) (?<![\w/:.-]) \d{{1,6}} [A-Z]? [ ] (?: {_WORD} [ ] ){{1,4}}
         (?: (?=[A-Z]) (?i: street | avenue | ave | road | rd | boulevard | blvd | lane | ln | drive | court | terrace
                          | parkway | pkwy | highway | hwy | circle | trail | crescent | square | place | way )
           | St | (?: Dr | Ct | Pl | Cir ) (?= \.?, ) ) \b (?: [ ] [NS]?[EW] \b )?"""
)
_BOX = scan(r"(?i: \b p\.?[ ]?o\.?[ ]box | \b apt\.? | \b apartment ) [ ]\#? \d{1,6} [A-Z]? \b")
_ZIP = scan(rf"{_POSTCODE} \b")
_BEFORE_ZIP = Before(
    rf"""(?P<value> (?: (?: {_WORD} [ ] )? {_WORD} ,[ ] {_STATE_CODE} | \b [ADF]PO [ ] A[AEP] ) ,? [ ]{{1,2}} )
       | \b (?i: zip | post(?:al)? ) [ ]? (?i: code )? (?: [ :] | is ){{1,5}} | \b {_STATE_CODE} [ ]"""
)
_CUED_POSTCODE = scan(
    r"""(?: (?i: zip | postal | post[ ]?code ) [ ]? (?i: code )? | [郵邮](?:[遞递][區区][號号]|政?[編编][碼码]?) )
        (?: [ :是為为] | is ){0,5} (?P<value> \d{3,6} ) \b"""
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
    yield from (Finding(*found.span(), "ADDRESS") for found in _STREET.finditer(text))
    lower = text.lower()
    if "box" in lower or "apt" in lower or "apartment" in lower:
        yield from (Finding(*found.span(), "ADDRESS") for found in _BOX.finditer(text))
    for found in _ZIP.finditer(text):
        if before := _BEFORE_ZIP(text, found.start()):
            yield Finding(before.start() if before["value"] else found.start(), found.end(), "ADDRESS")
    if "zip" in lower or "post" in lower or "郵" in text or "邮" in text:
        yield from (Finding(*found.span("value"), "ADDRESS") for found in _CUED_POSTCODE.finditer(text))
    if not text.isascii():
        for found in _CHINESE_STREET.finditer(text):
            if head := _CHINESE_HEAD(text, found.start()):
                yield Finding(head.start(), found.end(), "ADDRESS")
