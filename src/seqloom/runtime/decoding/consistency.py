"""A name tends to keep its type throughout a document, so its clear mentions can settle the doubtful ones."""

from collections.abc import Sequence

import numpy as np

from seqloom.data.example import Example
from seqloom.text.features import extend_key
from seqloom.text.occurrences import Occurrences
from seqloom.text.tables import Floats

_DOUBT = 2.0
"""As many mentions as this, of no type, are counted with the real ones, so that one alone has little say."""


def with_votes(examples: Sequence[Example], tokens: Occurrences, scores: Floats, weight: float) -> Floats:
    """Raise each capitalised token's `scores` for each type, by that type's share among its word's other mentions.

    `scores` is (positions, tags) with Outside last, and is changed in place. A document is one text, or the texts
    with the same `document`.
    """
    if not weight:
        return scores
    [mentions] = np.array([form[:1].isupper() for form in tokens.forms], dtype=bool)[tokens.form_at].nonzero()
    if len(set(tokens.words[mentions].tolist())) == len(mentions):
        return scores
    firsts: dict[str, int] = {}
    documents = [firsts.setdefault(each.document, at) if each.document else at for at, each in enumerate(examples)]
    keys = extend_key(tokens.words[mentions], np.array(documents)[tokens.owners[mentions]])
    words, word_of = np.unique(keys, return_inverse=True)
    weights = np.exp(scores[mentions] - scores[mentions].max(axis=1, keepdims=True))
    own = weights[:, :-1].reshape(len(mentions), -1, 4).sum(axis=2) / weights.sum(axis=1, keepdims=True)
    totals = np.zeros((len(words), own.shape[1]), dtype=np.float32)
    np.add.at(totals, word_of, own)
    others = totals[word_of] - own
    scores[mentions, :-1] += np.repeat(weight * others / (others.sum(axis=1, keepdims=True) + _DOUBT), 4, axis=1)
    return scores
