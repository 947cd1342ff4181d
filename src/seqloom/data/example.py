"""The one form that every reader produces and every task consumes."""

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
    tags: tuple[str, ...] | None = None
    """One for each word, as written. They become spans once the whole file has shown its scheme."""
    spans: tuple[Span, ...] | None = None
    annotated: frozenset[str] | None = None
    """The types that were looked for, if not all were. Others may be present and unmarked."""

    labels: tuple[str, ...] | None = None
    multi_label: bool = False

    def word_strings(self) -> list[str]:
        return [self.text[start:end] for start, end in self.words or ()]

    def tokenize(self, *, per_word: bool = False) -> Tokens:
        """Our tokens. Tags `per_word` need a token edge wherever a given word ends."""
        cuts = [end for _, end in self.words] if per_word and self.words else ()
        return tokenize(self.text, cuts=cuts, real_spacing=self.real_spacing)
