"""What `predict` and `embed` return. The keys of the JSON are these classes' attributes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqloom.data.example import Example
from seqloom.text.tokens import Extent


def rounded(probabilities: NDArray[Any]) -> list[Any]:
    """Six decimals: those beyond are rounding noise."""
    return np.clip(probabilities.astype(np.float64), 0, 1).round(6).tolist()


@dataclass(slots=True)
class ScoredSpan:
    start: int
    end: int
    label: str
    text: str
    score: float
    """The probability of exactly this span with this label."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "start": self.start,
            "end": self.end,
            "label": self.label,
            "text": self.text,
            "score": self.score,
        }


@dataclass(slots=True, kw_only=True, eq=False)
class Result:
    text: str
    id: Any = None
    dropped_tokens: int = 0
    """How many tokens at the end went unread, which happens only when truncation is asked for."""

    def to_dict(self) -> dict[str, Any]:
        """The line that the command prints."""
        row = {} if self.id is None else {"id": self.id}
        row |= {"text": self.text, **self._answer()}
        return row | {"dropped_tokens": self.dropped_tokens} if self.dropped_tokens else row

    def _answer(self) -> dict[str, Any]:
        raise NotImplementedError


@dataclass(slots=True, kw_only=True)
class Tagged(Result):
    spans: list[ScoredSpan]
    tokens: list[str] | None = None
    tags: list[str | None] | None = None
    """With `tokens`, when tokens were given or the tags are per word. Entities are in BIO.

    A per-word tag under `min_score` is None.
    """

    def _answer(self) -> dict[str, Any]:
        answer = {"spans": [span.to_dict() for span in self.spans]}
        return answer if self.tokens is None else answer | {"tokens": self.tokens, "tags": self.tags}


@dataclass(slots=True, kw_only=True)
class Classified(Result):
    label: str | None
    """None when its score is under `min_score`."""
    score: float
    scores: dict[str, float]
    """Every label's probability, highest first."""

    def _answer(self) -> dict[str, Any]:
        return {"label": self.label, "score": self.score, "scores": self.scores}


@dataclass(slots=True, kw_only=True)
class MultiLabelled(Result):
    labels: list[str]
    """Those whose score is over one half, and not under `min_score`."""
    scores: dict[str, float]

    def _answer(self) -> dict[str, Any]:
        return {"labels": self.labels, "scores": self.scores}


@dataclass(slots=True, kw_only=True)
class Likelihood(Result):
    log_prob: float
    """The sum of `log_probs`. Logarithms are natural."""
    perplexity: float
    tokens: list[str]
    """The last is `</s>`, the end of the text."""
    log_probs: list[float]
    """Of each token, given those before it."""
    unknown_tokens: int
    """How many are outside the vocabulary. Each gets the probability of all such tokens together."""

    def _answer(self) -> dict[str, Any]:
        names = ("log_prob", "perplexity", "tokens", "log_probs", "unknown_tokens")
        return {name: getattr(self, name) for name in names}


@dataclass(slots=True, kw_only=True, eq=False)
class Embedded(Result):
    tokens: list[str]
    offsets: list[tuple[int, int]]
    vectors: NDArray[np.float32]
    """(tokens, width)"""

    def _answer(self) -> dict[str, Any]:
        return {"tokens": self.tokens, "offsets": list(map(list, self.offsets)), "vectors": _listed(self.vectors)}


@dataclass(slots=True, kw_only=True, eq=False)
class Pooled(Result):
    vector: NDArray[np.float32]
    """The mean of the tokens' vectors; zeros for an empty text."""

    def _answer(self) -> dict[str, Any]:
        return {"vector": _listed(self.vector)}


def embedding_of(
    example: Example, tokens: list[str], offsets: Iterable[Extent], vectors: NDArray[np.float32], *, pooled: bool
) -> Embedded | Pooled:
    if not pooled:
        return Embedded(text=example.text, id=example.id, tokens=tokens, offsets=list(offsets), vectors=vectors)
    mean = vectors.sum(axis=0, dtype=np.float64) / max(len(tokens), 1)
    return Pooled(text=example.text, id=example.id, vector=mean.astype(np.float32))


def _listed(numbers: NDArray[np.float32]) -> list[Any]:
    return numbers.astype(np.float64).round(6).tolist()
