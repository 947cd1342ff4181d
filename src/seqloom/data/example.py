"""The one form that every reader produces and every task consumes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from seqloom.text.occurrences import Occurrences
from seqloom.text.tables import Floats
from seqloom.text.tokens import Extent, Tokens, tokenize


class Span(NamedTuple):
    start: int
    end: int
    label: str

    def to_dict(self, text: str) -> dict[str, Any]:
        """`text` is the whole one that it lies in."""
        return self._asdict() | {"text": text[self.start : self.end]}


@dataclass(slots=True)  # never changed, but freezing would make each cost as much as its tokens do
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
    soft: Floats | None = field(default=None, compare=False, repr=False)
    """A teacher's probabilities, to learn in place of the labels: (tokens, tags), or (1, labels)."""

    def place_of_word(self, index: int) -> str:
        if self.word_lines is None:
            return f"{self.place}, word {index + 1}"
        return f"{self.place.rpartition(':')[0]}:{self.word_lines[index]}"

    def word_strings(self) -> list[str]:
        return [self.text[start:end] for start, end in self.words or ()]

    def tokenize(self, *, per_word: bool = False) -> Tokens:
        return tokenize(self.text, cuts=self.cuts() if per_word else ())

    def cuts(self) -> list[int]:
        """Tags for each word need a token edge wherever a given word ends."""
        return [end for _, end in self.words or ()]


def read_tokens(examples: Sequence[Example], *, per_word: bool, limit: int = 0) -> Occurrences:
    """Keeps `limit` tokens of each text, if that is not 0."""
    return Occurrences(
        [example.text for example in examples],
        cuts=[example.cuts() for example in examples] if per_word else (),
        real_spacing=[example.real_spacing for example in examples],
        limit=limit,
    )


def recased(example: Example, change: Callable[[str], str]) -> Example:
    """A text whose length would change stays as it is, so that its offsets hold."""
    text = change(example.text)
    return replace(example, text=text) if len(text) == len(example.text) else example


def mentions(text: str, spans: Sequence[Span]) -> str:
    """For a person to read: 'Ada [PER]; New York [LOC]'."""
    return "; ".join(f"{text[start:end]} [{label}]" for start, end, label in spans)
