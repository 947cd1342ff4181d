"""What a record's own fields say, in the forms that its free text may repeat it in."""

import re
from collections.abc import Iterable, Iterator

_DAY = re.compile(r"(\d{4})-?(\d\d)-?(\d\d)")
_YEAR_OR_DOSE = re.compile(r"(?:19|20)\d\d|\d\d[05]0")
_NO_VALUE = re.compile(r"(?i)unk(?:nown)?|none|null|n/?a|other|self(?: ?pay)?|home|not \w+|test|0+|9+|x+")
_TITLE = re.compile(r"(?i)(?:(?:mrs?|ms|miss|mx|dr|prof|[js]r|i{1,3}|iv|v|m\.?d|d\.?o|ph\.?d|rn|np|pa)\.?,? ?)+")
_REPUBLIC_ERA = 1911
_CUES = {
    "NATIONAL_ID": r"ssn|social.?sec|passport|military|\b(?:SS|PPN|NN\w*)\b|\.113883\.4\.1\b",
    "LICENCE": r"licen[cs]e|\b(?:DL|MD)\b",
    "HEALTH_PLAN": "insur|policy|medica(?:re|id)|member|subscriber|coverage|group.?number",
    "ACCOUNT": r"account|\bAN\b",
    "DEVICE": "device|equipment|serial",
    "RECORD": r"patient|\bMR\b",
}
CLINICAL_CODE = "code"
"""In place of a kind."""
YEARS = re.compile(r"(?i)a|y|yrs?|years?(?: old)?|[歲岁]")
"""The units that an age is given in."""


def is_title(value: str) -> bool:
    return bool(_TITLE.fullmatch(value.strip()))


class KnownValues:
    def __init__(self) -> None:
        self._pairs: dict[tuple[str, str], None] = {}

    def __iter__(self) -> Iterator[tuple[str, str]]:
        """Each value with its kind."""
        return iter(self._pairs)

    def update(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._pairs |= dict.fromkeys(pairs)

    def add(self, value: str, kind: str) -> None:
        """Unless it is so short or so plain that a dose or an ordinary word would go with it."""
        value = " ".join(value.split())
        if _NO_VALUE.fullmatch(value) or (kind != "PERSON" and _is_too_plain(value, kind)):
            return
        self._pairs[value, kind] = None
        if kind == "PHONE" and len(digits := re.sub(r"\D", "", value)) > 7:
            self.update((digits[-length:], kind) for length in (10, 7))

    def add_code(self, code: str) -> None:
        """Where the record's narrative repeats it, it is no identifier, however much it looks like one."""
        if len(code) > 4 and any(map(str.isdigit, code)):
            self._pairs[code, CLINICAL_CODE] = None

    def add_name(self, given: Iterable[str], family: Iterable[str]) -> None:
        first, last = ([part.strip() for part in parts if part.strip()] for parts in (given, family))
        for parts in ([*first, *last], [*first[:1], *last], [*last, *first]):
            self.add(
                " ".join(parts) if "".join(parts).isascii() or not _is_chinese(parts) else "".join(parts), "PERSON"
            )

    def add_birth(self, value: str) -> None:
        """Patterns find most dates, but not every bare run of digits."""
        if found := _DAY.match(value.strip()):
            year, month, day = found.groups()
            ways = [year + month + day, month + day + year, day + month + year]
            self.update((each, "DATE") for each in [*ways, f"{int(year) - _REPUBLIC_ERA:03}{month}{day}"])


def _is_chinese(parts: list[str]) -> bool:
    return all(char >= "\u2e80" for part in parts for char in part)


def _is_too_plain(value: str, kind: str) -> bool:
    letters = "".join(filter(str.isalnum, value))
    if not letters.isascii():
        return len(letters) < 3
    if (
        len(letters) < 4
        or _YEAR_OR_DOSE.fullmatch(letters)
        or (letters.isdigit() and letters != value and len(letters) < 6)
    ):
        return True
    return value.isalpha() and kind not in ("GPE", "FACILITY", "ORG")


def kind_of_number(words: str) -> str:
    """By the name of its field, or the code of its type."""
    return next((kind for kind, cue in _CUES.items() if re.search(cue, words, re.IGNORECASE)), "ID")
