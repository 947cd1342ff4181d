"""A text that a language model reads, or writes, piece by piece."""

from collections.abc import Iterator, Sequence

import numpy as np

from seqloom.errors import InputError
from seqloom.runtime.generation.sampling import Sampler, until
from seqloom.runtime.generation.stepping import Cursor, Stepper
from seqloom.text.units import END, Characters, Units

_REMEMBERED_CHARACTERS = 1000  # enough to tell whether a quotation is open


class TextStream:
    """Get one from `model.open_stream()`. It keeps the encoder's state, so each token costs the same however
    many came before. Give each thread its own."""

    def __init__(self, units: Units, stepper: Stepper, *, running: bool) -> None:
        self.log_prob = 0.0
        """Of all the tokens so far, fed or generated."""
        self._units, self._running, self._cursor = units, running, Cursor(stepper, running=running)
        self._unsettled = self._written = ""

    def feed(self, text: str) -> list[tuple[str, float]]:
        """Read on. Gives each token that is now whole, with its log probability.

        A last word that more text could change waits for that text, or for `flush`.
        """
        self._written = (self._written + text)[-_REMEMBERED_CHARACTERS:]
        self._unsettled += text
        return self._take(self._units.settled(self._unsettled))

    def flush(self) -> list[tuple[str, float]]:
        """Take the last word as finished. `next_tokens` and `generate` do so too."""
        # A space after it belongs to the next word.
        spaced = isinstance(self._units, Characters)
        return self._take(len(self._unsettled if spaced else self._unsettled.rstrip(" ")))

    def next_tokens(self) -> dict[str, float]:
        """The probability of every token that may come next, highest first. A line break ends a sentence."""
        self.flush()
        order = np.argsort(-self._cursor.next, kind="stable")
        strings = map(self._units.strings.__getitem__, order.tolist())
        return dict(zip(strings, np.exp(self._cursor.next[order], dtype=np.float64).tolist(), strict=True))

    def generate(
        self,
        *,
        max_tokens: int = 200,
        temperature: float = 1.0,
        top_k: int | None = None,
        top_p: float = 1.0,
        seed: int | None = None,
        stop: str | Sequence[str] = (),
    ) -> Iterator[str]:
        """Write on, and give the text as it comes. Temperature 0 is greedy decoding.

        It ends after `max_tokens`, before any `stop` string or, for a model of separate sentences, with the sentence.
        """
        stops = [stop] if isinstance(stop, str) else list(stop)
        if max_tokens < 0:
            raise InputError(f"--max-tokens: {max_tokens} is too few. Give 0 or more.")
        if "" in stops:
            raise InputError("--stop: an empty string would stop at once. Give some text, or leave it out.")
        pieces = self._write(Sampler(temperature=temperature, top_k=top_k, top_p=top_p, seed=seed), max_tokens)
        return until(pieces, stops) if stops else pieces

    def _write(self, sampler: Sampler, max_tokens: int) -> Iterator[str]:
        self.flush()
        for _ in range(max_tokens):
            token = sampler(self._cursor.next)
            self.log_prob += float(self._cursor.next[token])
            piece = self._units.write(self._written, self._units.strings[token])
            if self._unsettled:  # the prompt has given the space already
                piece, self._unsettled = piece.removeprefix(" "), ""
            self._written = (self._written + piece)[-_REMEMBERED_CHARACTERS:]
            if token == END and not self._running:
                self._cursor.restart()
                return
            self._cursor.advance(token)
            yield piece

    def _take(self, characters: int) -> list[tuple[str, float]]:
        units = self._units.split(self._unsettled[:characters])
        self._unsettled = self._unsettled[characters:]
        log_probs = self._cursor.score(self._units.ids(units))
        self.log_prob += float(log_probs.sum())
        return list(zip(units, log_probs.tolist(), strict=True))
