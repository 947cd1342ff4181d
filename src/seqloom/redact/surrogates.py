"""Made-up values in the script and the format of the real ones. Each depends on the key and the value alone."""

import re
import string
from collections.abc import Sequence
from functools import cache

from seqloom.redact import checksums
from seqloom.redact.folding import HAN, TOKEN, fold, is_chinese, key_of, like_original, words
from seqloom.redact.kinds import NUMBERS, PLACES
from seqloom.redact.patterns.common import DIGITS
from seqloom.redact.repeats import split_chinese
from seqloom.redact.secret import Secret

# These are written alike in both scripts, so a surrogate needs no guess at which one its note is in.
_SURNAMES = "王李林周徐朱胡郭何高梁宋唐曹彭曾田董袁潘蔡杜程魏丁沈姚姜崔汪廖夏孟熊秦邱江尹薛段雷侯史陶黎郝洪詹柯翁施"
_GIVEN = "文明志建家子宇佳怡雅婷俊宏安平心思欣芳美玲淑惠秀英珍玉春海天浩博嘉信哲"
_GIVEN += "承柏冠宜慧敏琳晨雨雪梅山德仁永正立成光清秋月芬君如宗瑞智豪翔元宸萱彤涵琪瑜"
_PLACE = "安和仁康信德永平新光明中正大同福田山河清泉松林青春金石北南西江海文昌泰吉富民成功景美"
_FAMILIAR = "阿小老"
_WORD = re.compile(rf"[^\W\d_{HAN}]+|\d+|[{HAN}]+")
_PHONE_PREFIX = re.compile(r"(?:886|86)?(?:0?9(?=\d{8}$)|1[3-9](?=\d{9}$))|0\d(?=\d{7,10}$)")


class Surrogates:
    def __init__(self, secret: Secret) -> None:
        self._secret = secret

    def __call__(self, original: str, kind: str) -> str | None:
        """None for a kind that has no realistic stand-in."""
        value = fold(original)
        if kind == "OLD_AGE":
            return "90+"
        if kind in ("EMAIL", "URL", "IP"):
            return self._contact(value, kind)
        if kind in NUMBERS:
            made = self._code(original)
        elif kind == "PERSON" or kind in PLACES:
            change = self._name_word if kind == "PERSON" else self._place_word
            pieces, at = [], 0
            for word in _WORD.finditer(value):
                own = original[word.start() : word.end()]
                pieces += [original[at : word.start()], self._code(own) if word[0].isdigit() else change(word[0])]
                at = word.end()
            made = "".join(pieces) + original[at:]
        else:
            return None
        return None if key_of(made) == key_of(original) else made

    def _pick(self, choices: Sequence[str], purpose: str, value: str) -> str:
        """Never the value itself."""
        at = self._secret.number(purpose, value.casefold()) % len(choices)
        return choices[at - (choices[at].casefold() == value.casefold())]

    def _characters(self, choices: str, value: str) -> str:
        return "".join(self._pick(choices.replace(char, ""), f"character {at}", value) for at, char in enumerate(value))

    def _name_word(self, word: str) -> str:
        """Word by word, so that a surname alone stays the surname of the full name."""
        if is_chinese(word):
            if len(word) == 2 and word[0] in _FAMILIAR:
                return word[0] + self._characters(_SURNAMES if word[1] in words("surnames") else _GIVEN, word[1])
            surname, given = split_chinese(word)
            return self._characters(_SURNAMES, surname) + self._characters(_GIVEN, given)
        if len(word) == 1 or (len(word) == 2 and word.isupper()):
            return like_original(self._characters(string.ascii_uppercase, word.upper()), word)
        if word.casefold() in words("not-names") and (word.islower() or len(word) < 4) and word not in ("Do", "Le"):
            return word
        *firsts, lasts = _names()
        return like_original(
            self._pick(next((own for own in firsts if word.title() in own), lasts), "name", word), word
        )

    def _place_word(self, word: str) -> str:
        if is_chinese(word):
            parts = _generic_chinese().split(word)
            parts[::2] = (self._numerals(part) or self._characters(_PLACE, part) for part in parts[::2])
            return "".join(parts)
        if word.casefold() in words("generic"):
            return word
        if word in words("state-codes"):
            return self._pick(sorted(words("state-codes")), "state", word)
        if len(word) == 1 or (len(word) < 5 and word.isupper()):
            return like_original(self._characters(string.ascii_uppercase, word.upper()), word)
        return like_original(self._pick(_names()[-1], "place", word), word)

    def _numerals(self, part: str) -> str:
        return self._characters("一二三四五六七八九", part) if len(part) == 1 and part in DIGITS else ""

    def _code(self, original: str) -> str:
        """Other letters and digits between the same punctuation. The number of a phone or an ID stays a valid one."""
        value = [DIGITS.get(char, char).upper()[0] for char in fold(original)]
        places = [at for at, char in enumerate(value) if TOKEN.match(char) and not is_chinese(char)]
        real = "".join(value[at] for at in places)
        made, result = self._scrambled(real), list(original)
        for at, char in zip(places, made, strict=True):
            is_numeral = original[at] in DIGITS
            result[at] = (
                "零一二三四五六七八九"[int(char)]
                if is_numeral and char.isdigit()
                else like_original(char, original[at])
            )
        return "".join(result)

    def _scrambled(self, real: str) -> str:
        made = ""
        for at, char in enumerate(real):
            if at % 32 == 0:
                chance = self._secret.number(f"code {at}", real)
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

    def _contact(self, value: str, kind: str) -> str:
        """At the names and addresses that are reserved for examples or private use."""
        number = self._secret.number(kind, value.casefold())
        if kind == "IP":
            parts = number.to_bytes(32)[:3]
            return f"2001:db8::{parts[:2].hex()}:{parts[2]:x}" if value.count(":") > 1 else "10.{}.{}.{}".format(*parts)
        word = f"{self._pick(_names()[-1], kind, value).lower()}{number % 10_000}"
        scheme = re.match(r"(?:\w+://)?(?:www\.)?", value)[0]  # type: ignore[index]
        return f"{word}@example.com" if kind == "EMAIL" else f"{scheme}example.org/{word}"


@cache
def _names() -> tuple[list[str], ...]:
    """Women's first names, men's, and surnames."""
    return tuple(sorted(words(name)) for name in ("women", "men", "last-names"))


@cache
def _generic_chinese() -> re.Pattern[str]:
    generic = sorted((word for word in words("generic") if not word.isascii()), key=lambda word: (-len(word), word))
    return re.compile(f"({'|'.join(generic)})")
