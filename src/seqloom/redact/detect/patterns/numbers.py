"""Identifying numbers. A word before one, its form or its length gives it away. No checksum can release one."""

import re
from collections.abc import Iterable, Iterator

from seqloom.redact.detect.patterns.common import MARKUP, MEASURE_BEFORE, UNIT_AFTER, UNITS, Before, scan
from seqloom.redact.folding import HAN
from seqloom.redact.kinds import FORM, GUESS, PATTERN, Finding

_CUES = {
    "PHONE": r"""
        \b (?i: (?:tele|cell)?phones? | tel | ph | cell | mobile | mob | gsm | fax(?:ed)? | pager | beeper | whatsapp
              | call(?:ed|ing|back)? | text | dial | reach(?:ed|able)? | contact(?:ed)? | ext(?:ension)? )
        | [電电][話话] | 手[機机] | [傳传]真 | 分[機机] | 座机 | 市話 | [聯联連][絡繫系]方式 | [致回][電电]
        | [撥拨]打""",
    "NATIONAL_ID": r"""
        \b (?i: ss[n#]? | social(?:[ ]security)? | passport | national[ ]id | [it]?tin | nino | nhs | arc )
        | 身[分份][證证] | 居留[證证] | [護护]照 | [證证]件 | [統统]一[證证]""",
    "RECORD": r"""
        \b (?i: mrn? | emr | ehr | csn | fin | med(?:ical)?\.?[ _]?rec(?:ord)? | record | rec | chart | accession
              | encounter | specimen | visit | hospital | (?:patient|pt) [ _]? id | case | acc )
        | 病[歷历案理] | [住入]院(?=[號号]) | [門门就急][診诊](?=[號号卡]) | 影像
        | [檢检標标][體本驗验查](?=[編编單单]?[號号])""",
    "HEALTH_PLAN": r"""
        \b (?i: insurance | ins | insurer | medicare | medicaid | member(?:ship)? | subscriber | beneficiary
              | policy | plan | group | mbi | hicn | claim | auth(?:orization)? )
        | 健保 | [醫医社]保 | 保[單单險险]""",
    "ACCOUNT": r"\b (?i: account | acct | card | iban | routing | invoice | visa ) | [帳账賬][號号戶户] | 卡",
    "LICENCE": r"""
        \b (?i: licen[sc]e | lic | (?<!/) dl | certificate | cert | dea | npi | permit | registration | gmc )
        | [駕驾執执][照業业] | [駕驾][駛驶][證证] | [證证][書书]""",
    "VEHICLE": r"\b (?i: plates? | vin | vehicle | tag | reg ) | [車车]牌 | [車车](?=[號号]) | 牌照",
    "DEVICE": r"\b (?i: serial | s/?n | device | udi | imei | implant | lot ) | 序列?(?=[號号])",
    "ID": r"""
        \b (?i: id | identifier | no | number | num | ref(?:erence)? | code | order | rx | badge | subject | pin
              | participant | ticket | tracking | confirmation | booking | end(?:ing|s)(?:[ ]in|[ ]with)?
              | last[ ](?:four|4)(?:[ ]digits)? | qq )
        | \# | [編编單单學学工案尾字證证][號号] | [號号代][碼码] | 統編 | [末後后][三四五3-5][碼码位]""",
}
_LINK = rf"""
    (?: {MARKUP} | [\#.(,-] | (?i: number | num | id ) (?![A-Za-z])
      | (?<![A-Za-z]) (?i: no | is | was | at | on | me | us | her | him | my | of | to ) \b
      | [號号碼码字卡是為为第] | [編编][號号] | 改成 ){{0,14}}"""


def _cue_of(kinds: Iterable[str]) -> Before:
    """A label may be a key such as home_phone, in which an underscore parts words."""
    cues = "|".join(f"(?P<{kind}> {_CUES[kind]} )" for kind in kinds).replace(r"\b", "(?<![A-Za-z])")
    return Before(f"(?: {cues} ) {_LINK}")


_CUE, _SPECIFIC_CUE = _cue_of(_CUES), _cue_of(kind for kind in _CUES if kind != "ID")
# In a dialogue the cue is in the turn before.
_ASKED_FOR = Before(
    r"""(?: \b (?i: number | digits | zip | last[ ]four ) | [號号][碼码] | [末後后][三四五3-5][碼码位] ) [^\d:]{1,32}
        : [ ]?"""
)

_PIECE = r"[A-Za-z\d*]{1,64}"
_CODE = scan(
    rf"\d [A-Za-z\d*]{{0,64}} (?: [-_/.] (?: (?=[A-Za-z*]{{0,12}}\d) {_PIECE} | [A-Za-z*]{{1,4}} \b ) ){{0,12}}"
)
_CODE_HEAD = Before(r"(?: (?<![\w*•]) [A-Za-z*•]{1,12} [-_] ){0,3} (?: [A-Za-z*•]{1,24} [-_]? )?")
_SPACED_HEAD = Before(r"\b (?i: (?! (?: for | and | the | in | by | x | mg | up ) \b ) [a-z]{1,3} ) [ ]")
_MASKED_HEAD = Before(r"(?<![A-Za-z]) [Xx*•\#]{3,12} (?: [ .-] [Xx*•\#]{2,6} ){0,3} [ .-]?")
_GROUPS = scan(
    r"""(?=[\d+(]) (?<![\w.+]) (?<!\d[-/:]) (?: \(? \+ [ ]? | \( )? \d{1,8}
        (?: (?: \) [ .-]? \(? | [ ]?\( | [ .] | [ ]?-[ ]? ) \d{1,13} ){1,8} [Xx]? (?! [/:]?\d )"""
)
# The next thing may be a list's number or an age.
_WHOLE_BEFORE_ANOTHER = scan(r"( (?: \(\d{3}\) [ ]? \d{3}-\d{4} | [\d-]{10,24} ) ) [ ] \d{1,2}")
_EXTENSION = scan(r",? [ ]? (?: (?i: ext(?:ension)?\.? | x ) | \# | 分[機机] | [轉转] ) [ :]? \d{1,6}")
_MORE_GROUPS = scan(
    r"(?i: (?: [ ] (?= [A-Z]{0,4}\d ) [A-Z\d]{2,6} \b (?! [-/.:]\d ) ){1,4} | [ ] [A-Z]{3} (?= [,.] ) )"
)
_CHECKED_ID = scan(
    r"(?<![A-Za-z\d]) (?: [A-Za-z]{1,2} \d{6} | [157] \d{6} ) [ ]? \( [\dAa] \)"
)  # Hong Kong's and Macau's
_CERTIFICATE = scan(rf"[{HAN}]{{1,5}} 字第? [ ]? [A-Z]? \d{{3,14}} [ ]? [號号]")
_IBAN = scan(
    r"""(?i: \b [A-Z]{2} \d\d [ ][A-Z\d]{4} (?: [ ] (?=[A-Z]{0,3}\d) [A-Z\d]{4} ){1,6} (?: [ ]
        (?=[A-Z]{0,2}\d) [A-Z\d]{1,3} \b )? )"""
)
_MAINLAND_PLATE = scan(
    r"""[京津沪滬渝冀豫云辽黑湘皖鲁新苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼] [ ]? [A-Z] [ ·•.-]?
        (?= [A-Z]{0,5}\d | [A-Z]{5}\b ) [A-Z\d]{4,6} (?: [挂学警港澳] | \b )"""
)

_FORMS = {
    "NATIONAL_ID": scan(r"\d{3}[- ]\d\d[- ]\d{4} | [A-Za-z][A-D1289]\d{8} | \d{6}[ ]?(?:19|20)\d{6}[ ]?\d{3}[\dXx]"),
    "PHONE": scan(
        r"""[+(] .{7,40} | 0 [\d .-]{8,16} | 1[3-9]\d (?: [ -]?\d{4} ){2} | (?:1[ .-])? \d{3} [ .-] \d{3} [ .-] \d{4}"""
    ),
    "ACCOUNT": scan(r"\d (?: [ -]?\d ){14,18} | [A-Za-z]{2} \d\d [A-Za-z\d]{11,30}"),
    "VEHICLE": scan(r"[A-Z]{2,3}-\d{4} | \d{3,4}-[A-Z]{2,3} | \d[A-Z]{3}\d{3} | [A-HJ-NPR-Z\d]{13}\d{4}"),
}
# Trials, genes and their variants, diagnoses, and amounts or times that are written without a space.
_NO_IDENTIFIER = scan(
    rf"""(?i: (?: NCT | ISRCTN | ChiCTR | PMC | rs | N[MPC]_ | ENS[GT] ) [\d.]{{1,20}} | [A-Z]\d\d\.[\dxX]{{1,6}}[A-Z]?
       | [\d_]{{1,20}} (?: del | ins | dup ) \w{{0,20}} | \d{{1,12}} \.\d{{1,12}} (?: - \d{{1,12}} \.\d{{1,12}} )?
       | [A-Za-z]{{0,8}} (?: [\d.]{{1,9}} (?: {UNITS} | [A-Za-z]{{1,5}} )? [/x*] ){{1,6}}
         [\d.]{{0,9}} [A-Za-z]{{0,5}}\d?
       | [A-Za-z]{{0,8}} [\d.-]{{1,14}} {UNITS} (?: / \w{{1,6}} ){{0,2}} | [A-Z]\d (?: [A-Z]\d ){{2,6}} | \d\dT\d\d
       | G\d\d? P\d{{1,4}} | [0-2]\d[03]0 - [0-2]\d[03]0 )"""
)
_RANGE = scan(r"(\d{1,6}) [ ]?-[ ]? (\d{1,6})")
_YEARS = scan(r"(?:19|20)\d\d (?: [ -]{1,3} (?:19|20)\d\d ){0,8}")
_DECIMAL = scan(r"\.\d (?!\d)")
_TAG = scan(r"<[^<>]{1,42}>")
_NOT_DIGIT = re.compile(r"\D")


def find_numbers(text: str, dates: Iterable[Finding]) -> Iterator[Finding]:
    in_date = {position for date in dates for position in range(date.start, date.end)}
    for start, end, spaced in _candidates(text):
        digits = (position for position in range(start, end) if text[position].isdigit())
        # A record number may happen to read as a date with no punctuation.
        is_date = in_date.issuperset(digits) and not (
            text[start:end].isalnum() and end - start > 7 and cue_before(text, start)
        )
        if not is_date and (found := _judge(text, start, end, spaced=spaced, in_date=in_date)):
            extension = _EXTENSION.match(text, end) if found.kind == "PHONE" else None
            yield found._replace(end=extension.end()) if extension else found
    if not text.isascii():
        yield from (Finding(*found.span(), "VEHICLE") for found in _MAINLAND_PLATE.finditer(text))
    if "字" in text:
        for written in _CERTIFICATE.finditer(text):
            yield Finding(*written.span(), "LICENCE" if set(written[0]) & set("醫医藥药護护") else "ID")
    if ")" in text:
        yield from (Finding(*found.span(), "NATIONAL_ID") for found in _CHECKED_ID.finditer(text))


def cue_before(text: str, position: int) -> bool:
    """Whether a label plainly announces a number here."""
    cue = _SPECIFIC_CUE(text, position) or _CUE(text, position)
    return cue is not None and (_is_plain(cue[0]) or bool(cue.groupdict()["PHONE"] or cue.groupdict()["NATIONAL_ID"]))


def _candidates(text: str) -> Iterator[tuple[int, int, bool]]:
    """Runs of letters and digits, and then groups of digits that spaces or brackets part."""
    seen = 0
    for found in _CODE.finditer(text):
        start, end = found.span()
        seen += end - start
        if start and text[start - 1].isascii() and text[start - 1] != " " and (head := _CODE_HEAD(text, start)):
            start = head.start()
        if end - start > 2:
            yield start, end, False
    if seen > 5:
        for found in _GROUPS.finditer(text):
            whole = _WHOLE_BEFORE_ANOTHER.fullmatch(found[0])
            end = found.start() + whole.end(1) if whole else found.end()
            if not _CODE.fullmatch(text, found.start(), end):
                yield found.start(), end, True
    if seen > 11:
        yield from ((*found.span(), False) for found in _IBAN.finditer(text))


def _judge(text: str, start: int, end: int, *, spaced: bool, in_date: set[int]) -> Finding | None:
    value = text[start:end].upper()
    digits = len(_NOT_DIGIT.sub("", value))
    lettered = any(char.isalpha() or char == "*" for char in value)
    if digits < 3 and not (lettered and len(value) > 3):
        return None
    if spaced and (digits < 7 or _DECIMAL.search(value) or start in in_date or end - 1 in in_date):
        return None
    form = next(
        (kind for kind, form in _FORMS.items() if form.fullmatch(value.replace(" ", "" if lettered else " "))), None
    )
    if digits > 2 and (masked := _MASKED_HEAD(text, end - digits)) and masked[0].count(masked[0][0]) > 3:
        return Finding(min(masked.start(), start), end, "ID")
    if digits < 9 and (UNIT_AFTER.match(text, end) or MEASURE_BEFORE(text, start)):
        return None
    cue = _SPECIFIC_CUE(text, start) or _CUE(text, start)
    if cue is None and (head := _SPACED_HEAD(text, start)) and (cue := _SPECIFIC_CUE(text, head.start())):
        start, lettered = head.start(), True
    if cue is not None and _fits_cue(value, cue[0], digits, lettered=lettered):
        kind = next(kind for kind, words in cue.groupdict().items() if words)
        more = _MORE_GROUPS.match(text, end) if lettered and len(value) < 6 else None
        return Finding(
            start,
            more.end() if more else end,
            form if form and kind == "ID" else kind,
            FORM if kind == "ID" else PATTERN,
        )
    if digits > 3 and value.isdigit() and _ASKED_FOR(text, start):
        return Finding(start, end, form or "ID")
    if _NO_IDENTIFIER.fullmatch(value) or _YEARS.fullmatch(value) or _is_range(value):
        return None
    if form is not None:
        return Finding(start, end, form, FORM)
    if spaced:
        is_measured = MEASURE_BEFORE(text, start) or UNIT_AFTER.match(text, end)
        return None if is_measured else Finding(start, end, "PHONE", FORM, GUESS)
    is_round = value.isdigit() and value.endswith("000") and digits < 8
    if digits >= (5 if lettered else 6 if value.isdigit() else 7) and not is_round:
        return Finding(start, end, "ID", FORM, GUESS)
    return Finding(start, end, "ID") if digits >= 3 and ("**" in value or value.startswith("XXX-")) else None


def _fits_cue(value: str, cue: str, digits: int, *, lettered: bool) -> bool:
    """Cues such as "plan" and "call" are everyday words too, so a short value needs one that plainly announces it."""
    plain = _is_plain(cue)
    if digits < 9 and _NO_IDENTIFIER.fullmatch(value) and not (plain and digits > 4):
        return False
    if lettered and len(value) > 5 and value.isalnum() and digits > 1:
        return True
    if plain:
        return digits > 3 or (lettered and len(value) > 4) or (cue.strip() != "#" and len(value) + digits > 5)
    return (digits > 4 or (digits > 2 and lettered) or "ext" in cue.lower() or "分" in cue) and not _YEARS.fullmatch(
        value
    )


def _is_plain(cue: str) -> bool:
    cue = _TAG.sub(" ", cue.lower())
    return any(sign in cue for sign in ("#", "id", "mrn", "no.", "number", "last", "end", *"號号碼码位", "plate"))


def _is_range(value: str) -> bool:
    """Such as 1500-2000 or 0800-1200, but not 555-0142."""
    found = _RANGE.fullmatch(value)
    if found is None or int(found[1]) >= int(found[2]):
        return False
    return len(found[1] + found[2]) < 7 or (found[1][-1] in "05" and found[2][-1] in "05")
