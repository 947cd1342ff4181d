"""Made-up numbers, codes and contacts. Each depends on the key and the value alone."""

import re
import string

from seqloom.redact.detect.patterns.common import DIGITS
from seqloom.redact.folding import TOKEN, fold, is_chinese, like_original
from seqloom.redact.replace import checksums
from seqloom.redact.replace.surrogates.picking import NoSurrogate, listed, pick
from seqloom.redact.secret import Secret

_PHONE_PREFIX = re.compile(r"(?:886|86)?(?:0?9(?=\d{8}$)|1[3-9](?=\d{9}$))|0\d(?=\d{7,10}$)")


def made_up_code(secret: Secret, original: str, again: str = "") -> str:
    """Other letters and digits between the same punctuation. The number of a phone or an ID stays a valid one."""
    value = [DIGITS.get(char, char).upper()[0] for char in fold(original)]
    places = [at for at, char in enumerate(value) if TOKEN.match(char) and not is_chinese(char)]
    real = "".join(value[at] for at in places)
    if len(real) > 12 and real.isalpha():  # a number in words
        raise NoSurrogate
    made, result = _scrambled(secret, real, again), list(original)
    for at, char in zip(places, made, strict=True):
        is_numeral = original[at] in DIGITS
        result[at] = (
            "零一二三四五六七八九"[int(char)] if is_numeral and char.isdigit() else like_original(char, original[at])
        )
    return "".join(result)


def _scrambled(secret: Secret, real: str, again: str) -> str:
    made = ""
    for at, char in enumerate(real):
        if at % 32 == 0:
            chance = secret.number(f"code {at}{again}", real)
        alphabet = string.digits if char.isdigit() else string.ascii_uppercase
        if at == 0:  # so that it differs, and gains no leading zero
            alphabet = "0" if char == "0" and len(real) > 3 else alphabet.replace(char, "").lstrip("0")
        chance, drawn = divmod(chance, len(alphabet))
        made += alphabet[drawn]
    if checksums.TAIWAN_ID.fullmatch(real):
        body = made[0] + real[1] + made[2:-1]
        return body + checksums.taiwan_check(body)
    if checksums.MAINLAND_ID.fullmatch(real):
        year, month, day = (int(made[at : at + 2]) for at in (8, 10, 12))
        body = f"11010{1 + int(made[5]) % 2}{1950 + year % 55}{1 + month % 12:02}{1 + day % 28:02}{made[14:17]}"
        return body + checksums.mainland_check(body)
    if real.isdigit() and len(real) > 13 and checksums.luhn_check(real[:-1]) == real[-1]:
        return made[:-1] + checksums.luhn_check(made[:-1])
    prefix = _PHONE_PREFIX.match(real)
    return prefix[0] + made[prefix.end() :] if prefix else made


def made_up_contact(secret: Secret, value: str, kind: str) -> str:
    """At the names and addresses that are reserved for examples or private use."""
    number = secret.number(kind, value.casefold())
    if kind == "IP":
        parts = number.to_bytes(32)[:3]
        return f"2001:db8::{parts[:2].hex()}:{parts[2]:x}" if value.count(":") > 1 else "10.{}.{}.{}".format(*parts)
    word = f"{pick(secret, listed('last-names'), kind, value).lower()}{number % 10_000}"
    scheme = re.match(r"(?:\w+://)?(?:www\.)?", value)[0]  # type: ignore[index]
    return f"{word}@example.com" if kind == "EMAIL" else f"{scheme}example.org/{word}"
