"""Texts from the grammars, and the changes that keep a model from leaning on case, script, layout or any one name."""

import random
import re
from collections.abc import Iterator

from recipes.ner.grammar import Grammar
from recipes.ner.lists import converter
from recipes.ner.markup import Row, is_free, spliced, unmarked
from seqloom.redact.detect.layout import Layout

SHARES = {
    "en": {"note": 9, "question": 8, "dialogue": 6, "everyday": 19, "markup": 3, "addresses": 5, "terms": 9},
    "tw": {"note": 5, "dialogue": 6, "everyday": 6, "terms": 3},
    "cn": {"note": 4, "dialogue": 3, "everyday": 10, "terms": 5},
}
"""Of a hundred texts."""

_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
_PUNCTUATION = [str.maketrans("，。：？！、（）", plain) for plain in (",.:?!,()", "  ：   （）")]
_CHINESE = re.compile("[一-鿿]")
_LEFT_OUT = re.compile(
    r"\b(?:[Tt]he|[Aa]n?|is|was|were|has|had|been|[Hh]e|[Ss]he|[Hh]is|[Hh]er|that|There|also|patient) "
)
_CLAUSE = re.compile(r"(?:,| and|\.) +(\w)")
_SHORT = {"with": "w/", "without": "w/o", "history": "hx", "patient": "pt", "left": "L", "right": "R", "and": "+"}
_SHORT |= {"no": "nil", "symptoms": "sx", "treatment": "tx", "diagnosis": "dx", "abdominal": "abdo", "normal": "NAD"}


def generated(grammar: Grammar, count: int) -> Iterator[Row]:
    sections = {(language, name): share for language, own in SHARES.items() for name, share in own.items()}
    for language, name in grammar.random.choices(list(sections), list(sections.values()), k=count):
        yield unmarked(grammar.expand(language, name))


def renamed(row: Row, grammar: Grammar) -> Row:
    """With other people in the place of its own."""
    people = [
        (s["start"], s["end"], row["text"][s["start"] : s["end"]]) for s in row["spans"] if s["label"] == "PERSON"
    ]
    return spliced(row, [(start, end, name_like(name, grammar)) for start, end, name in people if name[0] != "@"])


def name_like(name: str, grammar: Grammar) -> Row:
    if not _CHINESE.search(name):
        language, line = "en", "[[PERSON:{e_natural}]]" if " " in name else "{{given}|{surname}}"
    else:
        language = "tw" if converter("s2t").convert(name) == name else "cn"
        line = "{surname}" if len(name) == 1 else "{name}"
    row = unmarked(grammar.fill(language, line))
    return _respelled(row, row["text"].lower()) if name.islower() else row


def clipped(row: Row, chance: random.Random) -> Row:
    """English as a hurried clinician jots it: few small words, a fragment to a line, stray capitals and slips."""
    text, changes = row["text"], []
    changes += [(*found.span(), "") for found in _LEFT_OUT.finditer(text) if chance.random() < 0.85]
    for found in _CLAUSE.finditer(text):
        if chance.random() < 0.6:
            first = found[1].upper() if chance.random() < 0.7 else found[1].lower()
            changes.append((*found.span(), chance.choice(["\n", ". ", ". ", " - ", "/", ", "]) + first))
    for found in re.finditer(r"\b[a-z]+\b", text):
        word, draw = found[0], chance.random()
        at = chance.randrange(len(word))
        if word in _SHORT and draw < 0.6:
            changes.append((*found.span(), _SHORT[word]))
        elif len(word) > 5 and draw < 0.1:
            slips = word[:at] + word[at + 1 :], word[:at] + word[at : at + 2][::-1] + word[at + 2 :], word[: max(at, 4)]
            changes.append((*found.span(), chance.choice([*slips, word.title(), word.title()])))
    kept, reached = [], 0
    for start, end, new in sorted(changes):
        if start >= reached and is_free(row, start + 1, end - 1):
            kept.append((start, end, {"text": new, "spans": []}))
            reached = end
    return spliced(row, kept)


def restyled(row: Row, chance: random.Random) -> Row:
    """Each change is character for character, so the spans stay."""
    text, draw = row["text"], chance.random()
    if _CHINESE.search(text):
        changed = converter("t2s" if draw < 0.2 else "s2tw").convert(text) if draw < 0.4 else text
        changed = changed.translate(chance.choice(_PUNCTUATION)) if chance.random() < 0.15 else changed
        return _respelled(row, changed.translate(_FULL_WIDTH) if chance.random() < 0.02 else changed)
    changed = text.lower() if draw < 0.15 else text.upper() if draw < 0.3 else text
    if draw < 0.03:  # as speech is transcribed
        changed = re.sub(r"(?<=[a-z]{3})[.,?!](?= )", " ", changed)
    elif draw > 0.97:  # a name typed in a hurry, or set off in capitals
        change = chance.choice([str.lower, str.upper])
        for span in row["spans"]:
            changed = changed[: span["start"]] + change(changed[span["start"] : span["end"]]) + changed[span["end"] :]
    return _respelled(row, changed.replace("'", "’") if chance.random() < 0.1 else changed)


def laid_out(row: Row, chance: random.Random) -> Row:
    """Mostly as `redact` shows a text to the model. `predict` shows it as written, and that may be hard-wrapped."""
    draw, text = chance.random(), row["text"]
    if draw < 0.04:
        return _respelled(row, re.sub(" ", lambda _: "\n" if chance.random() < 0.1 else " ", text))
    if draw < 0.2:
        return row
    layout = Layout(text)
    places = [layout.as_tidied(span["start"], span["end"]) for span in row["spans"]]
    spans = [span | {"start": start, "end": end} for span, (start, end) in zip(row["spans"], places, strict=True)]
    return row | {
        "text": layout.text,
        "spans": [span for span in spans if layout.text[span["start"] : span["end"]].strip()],
    }


def _respelled(row: Row, text: str) -> Row:
    return row | {"text": text} if len(text) == len(row["text"]) else row
