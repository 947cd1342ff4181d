"""Check characters. They make a surrogate pass the checks that its original did, and are never used to find one."""

import re

_TAIWAN_LETTERS = "ABCDEFGHJKLMNPQRSTUVXYWZIO"
_TAIWAN_WEIGHTS = (1, 9, 8, 7, 6, 5, 4, 3, 2, 1)

TAIWAN_ID = re.compile(r"[A-Z][A-D1289]\d{8}")
MAINLAND_ID = re.compile(r"\d{6}(?:19|20)\d{9}[\dX]")


def taiwan_check(body: str) -> str:
    """Of a national ID or a resident certificate. An old certificate's second letter counts as its last digit."""
    place, second = (str(10 + _TAIWAN_LETTERS.index(char)) if char.isalpha() else char for char in body[:2])
    digits = place + second[-1] + body[2:]
    return str(-sum(int(digit) * weight for digit, weight in zip(digits, _TAIWAN_WEIGHTS, strict=True)) % 10)


def mainland_check(body: str) -> str:
    """ISO 7064, MOD 11-2."""
    return "10X98765432"[sum(int(digit) * 2 ** (17 - at) for at, digit in enumerate(body)) % 11]


def luhn_check(body: str) -> str:
    doubled = (int(digit) * (2 - at % 2) for at, digit in enumerate(reversed(body)))
    return str(-sum(each - 9 * (each > 9) for each in doubled) % 10)
