"""Big5 as Taiwan's hospitals use it. Python's codecs refuse user-defined characters (造字), and merge duplicates."""

import codecs
import re
from functools import cache

_CHARACTER = re.compile(rb"[\x81-\xfe][\x40-\x7e\xa1-\xfe]|.", re.DOTALL)
_TRAILS = (*range(0x40, 0x7F), *range(0xA1, 0xFF))
# In the order in which Windows gives them the private code points, from U+E000.
_USER_DEFINED = ((0xFA40, 0xFEFE), (0x8E40, 0xA0FE), (0x8140, 0x8DFE), (0xC6A1, 0xC8FE))
SECOND_CODE = "\ufe0d"
"""A variation selector, after a character that was written with the rarer of its two codes."""


def is_big5(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("big5", "cp950", "big5hkscs")


def decode(line: bytes, encoding: str, errors: str, *, exact: bool) -> str:
    """If `exact`, `encode` gives the same bytes back."""
    try:
        text = line.decode(encoding)
        if not exact or text.encode(encoding) == line:
            return text
    except UnicodeError:
        pass
    special = _special(encoding)
    text = "".join(special.get(code) or code.decode(encoding, errors) for code in _CHARACTER.findall(line))
    return text if exact else text.replace(SECOND_CODE, "")


def encode(text: str, encoding: str) -> bytes:
    try:
        return text.encode(encoding)
    except UnicodeEncodeError:
        codes = {character: code for code, character in _special(encoding).items()}
        pieces = re.findall(f".{SECOND_CODE}|[\ue000-\uf8ff]|.[\u0304\u030c]?", text, re.DOTALL)
        return b"".join(codes.get(each) or each.replace(SECOND_CODE, "").encode(encoding) for each in pieces)


@cache
def _special(encoding: str) -> dict[bytes, str]:
    every = [bytes((lead, trail)) for lead in range(0x81, 0xFF) for trail in _TRAILS]
    private = [code for first, last in _USER_DEFINED for code in every if first <= int.from_bytes(code) <= last]
    user_defined, special = {code: chr(point) for point, code in enumerate(private, 0xE000)}, {}
    for code in every:
        try:
            if (character := code.decode(encoding)).encode(encoding) != code:
                special[code] = character + SECOND_CODE
        except UnicodeDecodeError:
            if code in user_defined:
                special[code] = user_defined[code]
    return special
