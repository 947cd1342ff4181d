"""Text in one spelling, character for character, so that a pattern's offsets are those of the original."""

import re
import unicodedata
from functools import cache
from importlib.resources import files

from seqloom.text.tokens import Translation

HAN = "\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
LATIN = "A-Za-zÀ-ÖØ-öø-ɏḀ-ỿ"
"""Each is the inside of a character class."""

TOKEN = re.compile(rf"[^\W\d_{HAN}]+|\d+|[{HAN}○◯●]")
"""A word, a number, or one Chinese character or the ring that hides one."""
_CHINESE = re.compile(f"[{HAN}○◯●]")


def is_chinese(word: str) -> bool:
    return bool(_CHINESE.match(word))


def _plain(char: str) -> str:
    category = unicodedata.category(char)
    if category == "Nd":
        return str(unicodedata.digit(char))
    if category == "Pd" or char in "−ー":
        return "-"
    if category in ("Cf", "Zs"):  # a space of no width would hide a number from its pattern
        return " "
    folded = "'" if char in "’‘" else unicodedata.normalize("NFKC", char)
    return folded if len(folded) == 1 and category != "No" else char


_PLAIN = Translation(_plain)


def fold(text: str) -> str:
    return text if text.isascii() else text.translate(_PLAIN)


def key_of(value: str) -> str:
    """What stays the same however a value is spaced, punctuated or capitalised."""
    return "".join(TOKEN.findall(fold(value))).casefold()


@cache
def words(name: str) -> frozenset[str]:
    """A list in `words/`, whose entries are parted by commas or lines."""
    lines = (files(__package__) / "words" / f"{name}.txt").read_text("utf-8").splitlines()
    return frozenset(word.strip() for line in lines if line[:1] != "#" for word in line.split(",") if word.strip())


@cache
def keys(name: str) -> frozenset[str]:
    return frozenset(map(key_of, words(name)))


def like_original(made: str, original: str) -> str:
    """In the case of the original, and full-width if that is."""
    made = made.upper() if original.isupper() else made.lower() if original.islower() else made
    is_wide = "！" <= original[:1] <= "～"
    return "".join(chr(ord(char) + 0xFEE0) if is_wide and "!" <= char <= "~" else char for char in made)
