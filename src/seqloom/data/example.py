"""The one form that every reader produces and every task consumes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from seqloom.text.tokens import Extent, Tokens, tokenize


class Span(NamedTuple):
    start: int
    end: int
    label: str


@dataclass(frozen=True, slots=True)
class Example:
    """A text, and what is known about it. None always means that the source did not say."""

    text: str
    place: str = ""
    """Where it was read, as `file:line`, for messages."""
    id: Any = None
    document: str | None = None

    words: tuple[Extent, ...] | None = None
    """Where the source's own tokens lie in the text."""
    real_spacing: bool = True
    """False when the text was rebuilt from words."""
    word_lines: Sequence[int] | None = None
    tags: tuple[str, ...] | None = None
    """One for each word, as written. They become spans once the whole file has shown its scheme."""
    spans: tuple[Span, ...] | None = None
    annotated: frozenset[str] | None = None
    """The types or classes that were looked for, if not all were. Others may be present and unmarked."""

    labels: tuple[str, ...] | None = None
    multi_label: bool = False
    score: float | None = None
    """How sure a model was of these labels, or of the least sure span, if they are its prediction."""

    def place_of_word(self, index: int) -> str:
        if self.word_lines is None:
            return f"{self.place}, word {index + 1}"
        return f"{self.place.rpartition(':')[0]}:{self.word_lines[index]}"

    def word_strings(self) -> list[str]:
        return [self.text[start:end] for start, end in self.words or ()]

    def tokenize(self, *, per_word: bool = False) -> Tokens:
        """Our tokens. Tags `per_word` need a token edge wherever a given word ends."""
        cuts = [end for _, end in self.words] if per_word and self.words else ()
        return tokenize(self.text, cuts=cuts, real_spacing=self.real_spacing)


def mentions(text: str, spans: Sequence[Span]) -> str:
    """For a person to read: 'Ada [PER]; New York [LOC]'."""
    return "; ".join(f"{text[start:end]} [{label}]" for start, end, label in spans)
