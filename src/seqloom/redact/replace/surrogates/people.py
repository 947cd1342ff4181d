"""Made-up names. A surname stays a surname, a woman's name a woman's, and a part changes as it does in the whole."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from seqloom.redact.detect.layout import Layout
from seqloom.redact.detect.repeats import split_chinese
from seqloom.redact.folding import fold, is_chinese, words
from seqloom.redact.replace.surrogates.numbers import made_up_code
from seqloom.redact.replace.surrogates.picking import Picker, listed, word_by_word, words_of

# These are written alike in both scripts, so a surrogate needs no guess at which one its note is in.
_SURNAMES = "王李林周徐朱胡郭何高梁宋唐曹彭曾田董袁潘蔡杜程魏丁沈姚姜崔汪廖夏孟熊秦邱江尹薛段雷侯史陶黎郝洪詹柯翁施"
_GIVEN = "文明志建家子宇佳怡雅婷俊宏安平心思欣芳美玲淑惠秀英珍玉春海天浩博嘉信哲"
_GIVEN += "承柏冠宜慧敏琳晨雨雪梅山德仁永正立成光清秋月芬君如宗瑞智豪翔元宸萱彤涵琪瑜"
_OTHER_SURNAMES = _SURNAMES + "白金石方任向于余毛常康武万萬顾顧乔喬易牛温溫简簡连連"
_FAMILIAR = "阿小老"
_MASKS = "○◯〇●*某×XxOo"
_SURNAMES_THAT_LEAD = re.compile(
    r"(?i)wang|li|zhang|liu|chen|yang|huang|zhao|wu|zhou|xu|zhu|hu|guo|lin|chang|tsai|hsu|hsieh|wong|chan|lau|ng|"
    r"nguyen|tran|pham|huynh|hoang|phan|vo|vu|choi|jung"
)
_TITLE = re.compile(r"(?i)\b(?:(?P<male>mr|mister|sir)|(?P<female>mrs|ms|miss|madam)|dr|doctor|prof|professor)\.? ?\Z")
_POOLS = {"female": "women", "male": "men", None: "unisex-names"}


class Mention(NamedTuple):
    name: str
    before: str
    """The few characters before it, where a title would be."""


class People:
    def __init__(self, picker: Picker, mentions: Sequence[Mention]) -> None:
        self._picker = picker
        self._is_surname: dict[str, bool] = {}
        """For a word that stands alone. The fullest names say first."""
        self._sex: dict[str, str] = {}
        """By a title, for a first name that shows none."""
        names = [(words_of(Layout(name).text), _TITLE.search(fold(before))) for name, before in dict.fromkeys(mentions)]
        for found, title in sorted(names, key=lambda each: (-len(each[0]), not each[1])):
            for word, is_surname in zip(found, self._surnames(found, is_titled=bool(title)), strict=True):
                parts = (
                    zip(split_chinese(word[0]), (True, False), strict=True)
                    if is_chinese(word[0]) and len(word[0]) > 2
                    else [(word[0], is_surname)]
                )
                for part, role in parts:
                    picker.avoid(part)
                    if len(found) > 1 or title or part != word[0]:
                        self._is_surname.setdefault(part.casefold(), role)
                if title and title.lastgroup and not is_surname:
                    self._sex.setdefault(word[0].title(), title.lastgroup)

    def __call__(self, name: str) -> str:
        return word_by_word(name, self._changed)

    def _changed(self, found: list[re.Match[str]]) -> Iterator[str]:
        for word, is_surname in zip(found, self._surnames(found, is_titled=False), strict=True):
            if word[0].isdigit():
                yield made_up_code(self._picker.secret, word[0])
            elif is_chinese(word[0]):
                yield self._chinese(word[0], is_first=word is found[0])
            elif _is_kept(word, found):
                yield word[0]
            elif _is_initials(word, found):
                yield self._picker.initials(word[0])
            else:
                yield self._latin(word[0], is_surname=is_surname)

    def _surnames(self, found: list[re.Match[str]], *, is_titled: bool) -> list[bool]:
        """For each word, whether it is of the family name."""
        named = [word for word in found if not _is_kept(word, found)]
        if len(named) < 2:
            return [
                self._is_surname.get(word[0].casefold(), is_titled or not _is_a_first_name(word[0])) for word in found
            ]
        text, first, last = found[0].string, named[0], named[-1]
        if parting := re.search("[,^]", text[: last.start()]):
            return [word.start() < parting.start() for word in found]
        is_set_off = first[0].isupper() and len(first[0]) > 2 and last[0].istitle()
        ends_in_a_surname = _SURNAMES_THAT_LEAD.fullmatch(last[0]) or last[0].title() in words("last-names")
        leads = _SURNAMES_THAT_LEAD.fullmatch(first[0]) and not ends_in_a_surname
        if is_set_off or leads or (_is_initials(last, found) and not _is_a_first_name(first[0])):
            return [word is first for word in found]

        def is_joined(left: re.Match[str], right: re.Match[str]) -> bool:
            return " " not in text[left.end() : right.start()]

        # Both halves of a double-barrelled name are surnames, and so is a middle word that is no first name.
        return [
            word is last
            or (
                word is not first
                and (is_joined(word, last) or not (is_joined(first, word) or _is_a_first_name(word[0])))
            )
            for word in found
        ]

    def _latin(self, word: str, *, is_surname: bool) -> str:
        if is_surname:
            return self._picker.word(listed("last-names"), "name", word)
        sex = _sex_of(word.title()) or self._sex.get(word.title())
        return self._picker.word(listed(_POOLS[sex]), "name", word, lambda made: _sex_of(made) == sex)

    def _chinese(self, word: str, *, is_first: bool) -> str:
        if len(word) == 2 and word[0] in _FAMILIAR:
            return word[0] + (self._surname(word[1]) if word[1] in words("surnames") else self._given(word[1]))
        if not is_first or self._is_surname.get(word) is False:
            return self._given(word)
        surname, given = (word[0], word[1]) if len(word) == 2 and word[0] in _OTHER_SURNAMES else split_chinese(word)
        masked = len(given) - len(given.lstrip(_MASKS))
        return self._surname(surname) + given[:masked] + self._given(given[masked:])

    def _surname(self, surname: str) -> str:
        return surname and self._picker.characters(_SURNAMES, surname)

    def _given(self, given: str) -> str:
        return given and self._picker.characters(_GIVEN, given, lambda made: _sex_of(*made) == _sex_of(*given))


def _sex_of(*parts: str) -> str | None:
    """Of a first name, or of the characters of a given name."""
    shown = {sex for sex in ("female", "male") for part in parts if part in words(f"{sex}-names")}
    return shown.pop() if len(shown) == 1 else None


def _is_a_first_name(word: str) -> bool:
    return bool(_sex_of(word.title())) or word.title() in words("unisex-names")


def _is_kept(word: re.Match[str], found: list[re.Match[str]]) -> bool:
    """A mask, a suffix such as Jr, or a particle such as van before more of the name."""
    if is_chinese(found[0][0]):
        return not word[0].strip(_MASKS)
    is_particle = word[0].islower() and not word.string.islower() and word is not found[-1]
    is_suffix = word[0].lower() in ("jr", "sr", "ii", "iii", "iv", "md", "rn", "phd") and word is not found[0]
    return is_suffix or (is_particle and word[0] in words("not-names"))


def _is_initials(word: re.Match[str], found: list[re.Match[str]]) -> bool:
    return len(word[0]) == 1 or (
        len(word[0]) == 2 and word[0].isupper() and (len(found) == 1 or not word.string.isupper())
    )
