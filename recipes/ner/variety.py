"""Texts from the grammars, and the changes that keep a model from leaning on case, script or any one name."""

import random
from collections.abc import Iterable, Iterator
from functools import cache

from opencc import OpenCC

from recipes.ner.grammar import Grammar
from recipes.ner.markup import Row, unmarked

SHARES = {
    "en": {"note": 11, "question": 17, "dialogue": 9, "everyday": 19},
    "tw": {"note": 6, "dialogue": 8, "everyday": 8},
    "cn": {"note": 5, "dialogue": 5, "everyday": 12},
}
"""Of a hundred texts."""

_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
_PUNCTUATION = [str.maketrans("，。：？！、（）", plain) for plain in (",.:?!,()", "  ：   （）")]
_converter = cache(OpenCC)


def generated(grammar: Grammar, count: int) -> Iterator[Row]:
    sections = {(language, name): share for language, own in SHARES.items() for name, share in own.items()}
    for language, name in grammar.random.choices(list(sections), list(sections.values()), k=count):
        yield unmarked(grammar.expand(language, name))


def renamed(rows: Iterable[Row], grammar: Grammar) -> Iterator[Row]:
    """The texts that name people, with other people in their place."""
    for row in rows:
        text, spans, at = "", [], 0
        for span in row["spans"]:
            text, value, at = (
                text + row["text"][at : span["start"]],
                row["text"][span["start"] : span["end"]],
                span["end"],
            )
            if span["label"] == "PERSON" and value[0] != "@":
                value = _name_like(value, grammar)
            spans.append(span | {"start": len(text), "end": len(text) + len(value)})
            text += value
        if (text := text + row["text"][at:]) != row["text"]:
            yield row | {"text": text, "spans": spans}


def _name_like(name: str, grammar: Grammar) -> str:
    if name.isascii():
        language, section = "en", "full_name" if " " in name else grammar.random.choice(["given", "surname"])
    else:
        language, section = "tw" if _converter("s2t").convert(name) == name else "cn", "name"
    row = unmarked(grammar.expand(language, section))
    return row["text"][row["spans"][0]["start"] : row["spans"][0]["end"]]


def restyled(row: Row, chance: random.Random) -> Row:
    """Each change is character for character, so the spans stay."""
    text, draw = row["text"], chance.random()
    if not any("一" <= char <= "鿿" for char in text):
        changed = text.lower() if draw < 0.09 else text.upper() if draw < 0.12 else text
        changed = changed.replace("'", "’") if chance.random() < 0.15 else changed
    else:
        changed = _converter("t2s" if draw < 0.12 else "s2tw").convert(text) if draw < 0.24 else text
        changed = changed.translate(chance.choice(_PUNCTUATION)) if chance.random() < 0.15 else changed
        changed = changed.translate(_FULL_WIDTH) if chance.random() < 0.04 else changed
    return row | {"text": changed} if len(changed) == len(text) else row
