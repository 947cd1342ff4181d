"""How much of a text the pretrained tables know."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from seqloom.text.features import ABSENT
from seqloom.text.occurrences import Occurrences
from seqloom.text.tables import Pretrained, pretrained_vectors, word_tables

LITTLE_COVERAGE = 0.6


def cover(tables: Sequence[Pretrained], tokens: Occurrences) -> tuple[float, Counter[str]]:
    """The share of the words that have a vector, leaving numbers and punctuation aside; and those with none."""
    covered = np.count_nonzero(pretrained_vectors(tables, tokens.forms), axis=1)[tokens.form_at] > 0
    for table in word_tables(tables):
        covered |= table.phrase_rows(tokens) != ABSENT
    words = np.array([form[:1].isalpha() for form in tokens.forms], dtype=bool)[tokens.form_at]
    unknown = Counter(tokens.forms[form] for form in tokens.form_at[words & ~covered].tolist())
    return float(covered[words].mean()) if words.any() else 0.0, unknown
