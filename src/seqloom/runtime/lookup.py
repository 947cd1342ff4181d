"""The embedding layer in NumPy: from tokens to the float vectors that a graph takes."""

from collections.abc import Callable
from functools import partial
from threading import Lock

import numpy as np

from seqloom.runtime.folder import Folder
from seqloom.text.features import ABSENT, Vocabulary, token_keys
from seqloom.text.occurrences import Occurrences
from seqloom.text.tables import Floats, Table, pretrained_vectors, word_tables
from seqloom.text.windows import Indices

CACHED_TOKENS = 2**16
_FEW_POSITIONS = 64
_COMPUTED_AT_ONCE = 256  # so that they stay in the processor's cache


class Lookup:
    """Most of a token's vector does not depend on its place, so that part is computed once and cached."""

    def __init__(self, folder: Folder) -> None:
        self._pretrained = folder.pretrained()
        self._vocabulary = Vocabulary(folder.tensors["features.keys"])
        self._features = folder.table("embedding.features.weight")
        # The projection's columns: for a token's own vectors, and then for each word table's phrases.
        projection = folder.tensors.get("embedding.projection.weight", np.zeros((self._features.width, 0), np.float32))
        widths = [sum(each.table.width for each in self._pretrained)]
        widths += [each.table.width for each in word_tables(self._pretrained)]
        self._projection, *self._phrase_projections = np.split(projection, np.cumsum(widths)[:-1], axis=1)
        self.width = self._features.width
        self._slots: dict[str, int] = {}
        self._cache = np.empty((CACHED_TOKENS, self.width), dtype=np.float32)
        self._lock = Lock()

    def embed(self, tokens: Occurrences) -> Callable[[Indices], Floats]:
        """A function from positions to their vectors. A long text's vectors never all exist at once."""
        by_form = self.static(tokens.forms)
        context = self._vocabulary.rows(tokens.context_keys().T)
        phrases = []
        for words, projection in zip(word_tables(self._pretrained), self._phrase_projections, strict=True):
            distinct, phrase_at = np.unique(words.phrase_rows(tokens), return_inverse=True)
            phrases.append((_project(projection, words.table[distinct]), phrase_at))
        return partial(gather, [(by_form, tokens.form_at), *phrases], self._features, context)

    def static(self, forms: list[str]) -> Floats:
        """The part of each token's vector that is the same wherever it stands."""
        if len(forms) > CACHED_TOKENS:
            starts = range(0, len(forms), CACHED_TOKENS)
            return np.concatenate([self.static(forms[start : start + CACHED_TOKENS]) for start in starts])
        with self._lock:
            new = [form for form in dict.fromkeys(forms) if form not in self._slots]
            if len(self._slots) + len(new) > CACHED_TOKENS:
                self._slots.clear()
                new = list(dict.fromkeys(forms))
            for start in range(0, len(new), _COMPUTED_AT_ONCE):
                own = new[start : start + _COMPUTED_AT_ONCE]
                slots = range(len(self._slots), len(self._slots) + len(own))
                self._cache[slots.start : slots.stop] = self._compute(own)
                self._slots.update(zip(own, slots, strict=True))
            return self._cache.take(np.fromiter(map(self._slots.__getitem__, forms), np.intp, len(forms)), axis=0)

    def _compute(self, forms: list[str]) -> Floats:
        vectors = self._features[self._vocabulary.rows(token_keys(forms))].sum(axis=1)
        if self._pretrained:
            vectors += _project(self._projection, pretrained_vectors(self._pretrained, forms))
        return vectors


def gather(parts: list[tuple[Floats, Indices]], features: Table, context: Indices, positions: Indices) -> Floats:
    """Each part is some vectors, and which of them stands at each position. Most rows in `context` are absent."""
    vectors, *others = (table.take(at[positions], axis=0) for table, at in parts)
    for each in others:
        vectors += each
    if positions.size <= _FEW_POSITIONS:  # the row of an absent feature is zeros
        for own in features[context[:, positions]]:
            vectors += own
        return vectors
    for rows in context[:, positions]:
        if (known := rows != ABSENT).all():
            vectors += features[rows]
        elif known.any():
            vectors[known] += features[rows[known]]
    return vectors


def _project(projection: Floats, vectors: Floats) -> Floats:
    """A product for each vector: one large product would round it by the company that it came in."""
    return (projection @ vectors[:, :, None])[:, :, 0]
