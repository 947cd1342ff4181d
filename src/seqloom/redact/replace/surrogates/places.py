"""Made-up places. Only the words that say what kind of place it is stay, and in an address only those that all have."""

import re
from collections.abc import Iterator
from functools import cache, partial

from seqloom.redact.detect.patterns.common import DIGITS
from seqloom.redact.folding import is_chinese, words
from seqloom.redact.replace.surrogates.numbers import made_up_code
from seqloom.redact.replace.surrogates.picking import NoSurrogate, Picker, listed, pick, word_by_word

_CHARACTERS = "安和仁康信德永平新光明中正大同福田山河清泉松林青春金石北南西江海文昌泰吉富民成功景美"
_NUMERALS = "一二三四五六七八九"
_IN_EVERY_ADDRESS = ("apt", "apartment", "suite", "ste", "unit", "flat", "floor", "box", "po", "county", "no")
_INTERCHANGEABLE = (
    ("Street", "Avenue", "Road", "Lane", "Drive", "Court", "Place", "Way", "Boulevard", "Terrace"),
    ("St", "Ave", "Rd", "Ln", "Dr", "Ct", "Blvd"),
    ("North", "South", "East", "West"),
)
_DIVISIONS = re.compile("(大道|街道|小区|社[區区]|[單单]元|[省市縣县區区鄉乡鎮镇村里鄰路街段巷弄號号樓楼室之棟栋])")
_COORDINATE = re.compile(r"\d\.\d\d|°")


def made_up_place(picker: Picker, original: str, kind: str) -> str:
    if _COORDINATE.search(original):
        raise NoSurrogate
    return word_by_word(original, partial(_changed, picker, is_address=kind not in ("FACILITY", "ORG")))


def _changed(picker: Picker, found: list[re.Match[str]], *, is_address: bool) -> Iterator[str]:
    real = {word[0].casefold() for word in found} | {char for word in found if is_chinese(word[0]) for char in word[0]}

    def is_new(made: str) -> bool:
        return real.isdisjoint(made if is_chinese(made) else [made.casefold()])

    def swapped(choices: list[str] | tuple[str, ...], purpose: str, word: str) -> str:
        return pick(picker.secret, [each for each in choices if is_new(each)] or listed("last-names"), purpose, word)

    previous, number = "", ""
    for match in found:
        word, follows_a_number = match[0], previous.isdigit()
        kin = next((own for own in _INTERCHANGEABLE if word.title() in own), None)
        if word.isdigit():
            attempts = (made_up_code(picker.secret, word, f" {attempt}" * bool(attempt)) for attempt in range(20))
            yield (number := next(filter(is_new, attempts), None) or str(int(word) + 10 ** len(word)))
        elif is_chinese(word):
            parts = (_DIVISIONS if is_address else _generic_chinese()).split(word)
            if is_address and len(parts) > 2 and not parts[0] and not previous:  # as in 市府路
                parts[:3] = ["".join(parts[:3])]
            parts[::2] = (
                part
                and (
                    swapped(list(_NUMERALS), "numeral", part)
                    if part in DIGITS
                    else picker.characters(_CHARACTERS, part, is_new)
                )
                for part in parts[::2]
            )
            yield "".join(parts)
        elif (
            follows_a_number and word.lower() in ("st", "nd", "rd", "th") and match.string[match.start() - 1].isdigit()
        ):
            yield "th" if number[-2:-1] == "1" else {"1": "st", "2": "nd", "3": "rd"}.get(number[-1], "th")
        elif word.casefold() in (_IN_EVERY_ADDRESS if is_address else words("generic")):
            yield word
        elif (
            kin and previous and ("North" in kin or not (follows_a_number or previous.title() in _INTERCHANGEABLE[-1]))
        ):
            yield swapped(kin, "street", word)
        elif word.upper() in words("state-codes") and (word.isupper() or match.string.islower()):
            yield swapped(listed("state-codes"), "state", word)
        elif len(word) == 1 or (len(word) < 5 and word.isupper() and not (is_address and len(word) > 2)):
            yield picker.characters("ABCDEFGHIJKLMNOPQRSTUVWXYZ", word.upper(), is_new)
        else:
            yield picker.word(listed("last-names"), "place", word, is_new)
        previous = word


@cache
def _generic_chinese() -> re.Pattern[str]:
    generic = sorted((word for word in words("generic") if not word.isascii()), key=lambda word: (-len(word), word))
    return re.compile(f"({'|'.join(generic)})")
