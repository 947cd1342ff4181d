"""Numbers and names as people say them aloud: digit by digit, and letter by letter."""

import re
import string
from collections.abc import Iterator

from seqloom.redact.detect.patterns.common import DIGITS, Before, scan
from seqloom.redact.detect.patterns.numbers import cue_before
from seqloom.redact.kinds import Finding

_DIGIT = "zero | oh | one | two | three | four | five | six | seven | eight | nine"
_LARGER = """ten | eleven | twelve | (?: thir | four | fif | six | seven | eigh | nine ) teen | (?: twen | thir | for
        | fif | six | seven | eigh | nine ) ty | hundred | thousand"""
NUMBER_WORD = rf"(?: (?: double | triple ) [ ] )? (?: {_DIGIT} | {_LARGER} ) \b"
_IN_WORDS = scan(
    rf"(?i: \b {NUMBER_WORD} (?: (?: [ ,.-]{{1,3}} | [ ](?:dash|uh|um),?[ ] ) (?: o [ ] )? {NUMBER_WORD} ){{2,23}} )"
)
_WORDS_SIGN = scan(
    r"(?: ne | wo | ee | ur | ve | ix | en | ht | ro | ty | oh ) [ ,.-]{1,3} (?: [ot]|f[oi]|s[ie]|ei|ni|ze|hu|d[oa] )"
)
_ONE_DIGIT = re.compile(rf"\b (?: {_DIGIT} | double | triple ) \b", re.VERBOSE | re.IGNORECASE)
_NUMERAL = f"[{''.join(DIGITS)}]"
_IN_NUMERALS = scan(rf"[A-Za-z]{{0,3}} {_NUMERAL} (?: [ ,、-]? {_NUMERAL} ){{3,24}}")
_LETTERS = scan(r"(?<![\w'.-]) [A-Za-z] (?P<mark> - | [,.]?[ ] ) [A-Za-z] (?: (?P=mark) [A-Za-z] ){1,30} (?![\w'])")
_LETTERS_SIGN = scan(r"[ -] [A-Za-z] [,.]? [ -] [A-Za-z] \b")
_ZIP_BEFORE = Before(r"(?i: \b (?: zip | postal | post ) [ ]? (?:code)? (?: [ :,] | is ){1,5} )")
_SPELLING = scan(r"(?i: spel[lt] | name )")
_LEAST_DIGITS = 7
_LEAST_LETTERS = 5
_REACH = 80


def find_spoken(text: str) -> Iterator[Finding]:
    for found in _IN_WORDS.finditer(text) if _WORDS_SIGN.search(text.lower()) else ():
        is_long = len(_ONE_DIGIT.findall(found[0])) >= _LEAST_DIGITS
        is_cued = cue_before(text, found.start()) or _ZIP_BEFORE(text, found.start())
        if is_long or (is_cued and not re.search("(?i)(?:hundred|thousand)$", found[0])):
            yield Finding(*found.span(), "ID")
    for found in () if text.isascii() else _IN_NUMERALS.finditer(text):
        if sum(char in DIGITS for char in found[0]) >= _LEAST_DIGITS or cue_before(text, found.start()):
            yield Finding(*found.span(), "ID")
    for found in _LETTERS.finditer(text) if _LETTERS_SIGN.search(text) else ():
        letters = "".join(filter(str.isalpha, found[0])).upper()
        is_asked = _SPELLING.search(text, max(found.start() - _REACH, 0), found.start())
        is_list = letters in string.ascii_uppercase or set(letters) <= set("ACGTU")  # of choices, or of bases
        if is_asked or (found["mark"] == "-" and len(letters) >= _LEAST_LETTERS and not is_list):
            yield Finding(*found.span(), "PERSON")
