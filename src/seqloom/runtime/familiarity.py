"""How like its training data a classifier finds a text. A softmax must choose, however strange the text is, so the
logits of a strange one are shrunk, which lowers its score and never changes its label."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqloom.text.features import ABSENT, Vocabulary
from seqloom.text.occurrences import Occurrences
from seqloom.text.tables import Floats

_LEAST_RATIO = 0.15
_ASSUMED_KNOWN = 2
"""As many known words and pairs are counted with a text's own, since a short text shows little."""


def known_share(tokens: Occurrences, vocabulary: Vocabulary) -> Floats:
    """Of each text's words and pairs of words."""
    is_known = np.add(*(vocabulary.rows(keys) != ABSENT for keys in (tokens.words, tokens.pairs[0])), dtype=np.intp)
    known = np.bincount(tokens.owners, is_known, len(tokens.bounds) - 1)
    return ((known + _ASSUMED_KNOWN) / (2 * np.diff(tokens.bounds) + _ASSUMED_KNOWN)).astype(np.float32)


def nearness(vectors: NDArray[Any], centres: Floats, logits: Floats) -> Floats:
    """Of each text's vector to the centre of the class that it is given."""
    return 1 / (np.square(vectors - centres[logits.argmax(axis=1)]).sum(axis=1) + 1e-9)


def usual_by_label(labels: Sequence[str], usual: float, of_added: Mapping[str, float]) -> Floats:
    return np.array([min(usual, of_added.get(label, usual)) for label in labels], dtype=np.float32)


def tempered(logits: Floats, familiarity: Floats, usual: Floats) -> Floats:
    """`usual` is for the texts of each label."""
    return logits * np.square(np.clip(familiarity / usual[logits.argmax(axis=1)], _LEAST_RATIO, 1))[:, None]
