"""Strange words that name nobody, swapped for others of their kind.

A text is read many times. If its names alone changed, the model would learn its eponyms, brands and abbreviations by
heart, and take every new one for a name.
"""

import re
from pathlib import Path

from recipes.ner.clinical import table
from recipes.ner.grammar import Grammar
from recipes.ner.lists import wikipedia_words
from recipes.ner.markup import Row, is_free, spliced

_WORD = re.compile(r"(?<![A-Za-z'’])[A-Za-z]{2,}(?![A-Za-z\d])")
_STARTS_A_SENTENCE = re.compile(r"(?:\A|[.:\n] ?)\Z")
_LEAST_PLAIN = 3  # times in lower case, in Wikipedia


class Swapper:
    def __init__(self, corpora: Path, grammar: Grammar) -> None:
        self._grammar, self._counts = grammar, wikipedia_words(corpora)
        self._surnames = {row["surname"].lower() for row in table(corpora, "us-surnames-2010")}
        self._drugs = {row["drug_name"].lower() for row in table(corpora, "us-drugs-fda")}
        self._plain = [word for word, count in self._counts.items() if word.islower() and _LEAST_PLAIN <= count < 400]

    def __call__(self, row: Row, share: float) -> Row:
        chance, text, changes = self._grammar.random, row["text"], []
        has_cases = not (text.isupper() or text.islower())
        for found in _WORD.finditer(text):
            if chance.random() < share and is_free(row, *found.span()) and (new := self._other(found, has_cases)):
                word = found[0]
                new = new.upper() if word.isupper() else new.lower() if word.islower() else new
                changes.append((*found.span(), {"text": new, "spans": []}))
        return spliced(row, changes)

    def _other(self, found: re.Match[str], has_cases: bool) -> str | None:
        word, lower, grammar = found[0], found[0].lower(), self._grammar
        if self._counts[lower] >= _LEAST_PLAIN:
            is_first = word.istitle() and _STARTS_A_SENTENCE.search(
                found.string[max(found.start() - 2, 0) : found.start()]
            )
            is_swapped = is_first and self._counts[lower] < 400 and grammar.random.random() < 0.3
            return grammar.random.choice(self._plain).title() if is_swapped else None
        if lower in self._drugs:
            return grammar.fill("en", "{drug}")
        if has_cases and word.isupper():
            return grammar.fill("en", "{{^3}|{^4}|{listed_abbreviation}}") if 2 < len(word) < 6 else None
        if len(word) < 4 or self._counts[word.title()] > 50:  # a weekday, a title or a language
            return None
        if lower in self._surnames and not (has_cases and word.islower()):
            return grammar.fill("en", "{last_name}")
        if word.istitle():
            return grammar.fill("en", "{{drug}|{invented_drug}|{invented_drug}|{last_name}}")
        return grammar.fill("en", "{invented_drug}") if grammar.random.random() < 0.2 else None
