"""What `predict` and `embed` return. The keys of the JSON are these classes' attributes."""

import html
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from seqloom.data.example import Example
from seqloom.text.tokens import Extent

DECIMALS = 6
"""Of a score. Those beyond are rounding noise."""
_MARK_STYLE = 'style="background: #dbe9f8; color: #1c2128; padding: .15em .3em; border-radius: 3px"'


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

    def _repr_html_(self) -> str:
        """For a notebook. Its class keeps a text's dollar signs from being read as mathematics."""
        pieces, at = [], 0
        for span in self.spans:
            before, inside, label = map(html.escape, (self.text[at : span.start], span.text, span.label))
            pieces.append(
                f'{before}<mark title="{span.score}" {_MARK_STYLE}>{inside} <small><b>{label}</b></small></mark>'
            )
            at = span.end
        body = "".join(pieces) + html.escape(self.text[at:])
        return f'<div class="tex2jax_ignore mathjax_ignore" style="white-space: pre-wrap; line-height: 2">{body}</div>'


class _Scored(Result):
    """Its `scores` are sorted into a dictionary when first read, which with many labels is dearer than the network."""

    __slots__ = ("_unsorted",)
    _unsorted: tuple[NDArray[Any], NDArray[np.float64]]
    scores: dict[str, float]

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name != "scores":
                return object.__getattribute__(self, name)
            labels, probabilities = self._unsorted
            order = np.argsort(-probabilities, kind="stable")
            self.scores = dict(zip(labels[order].tolist(), probabilities[order].tolist(), strict=True))
            return self.scores


_WithScores = TypeVar("_WithScores", bound=_Scored)


def with_scores(result: _WithScores, labels: NDArray[Any], probabilities: NDArray[np.float64]) -> _WithScores:
    del result.scores
    result._unsorted = labels, probabilities  # noqa: SLF001 - a method for this would be public
    return result


@dataclass(slots=True, kw_only=True)
class Classified(_Scored):
    label: str | None
    """None when its score is under `min_score`."""
    score: float
    scores: dict[str, float]
    """Every label's probability, highest first."""

    def _answer(self) -> dict[str, Any]:
        return {"label": self.label, "score": self.score, "scores": self.scores}


@dataclass(slots=True, kw_only=True)
class MultiLabelled(_Scored):
    labels: list[str]
    """Those whose score is over the model's threshold or, if `min_score` is given, not under that."""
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
