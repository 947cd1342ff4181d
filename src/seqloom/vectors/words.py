"""A file of word vectors as a small table."""

from functools import reduce
from itertools import islice
from pathlib import Path

import numpy as np

from seqloom.errors import InputError
from seqloom.text.features import Vocabulary, extend_key, normalise, word_keys
from seqloom.text.tables import LONGEST_PHRASE, Floats, Table, WordTable, spelling_key
from seqloom.text.tokens import tokenize
from seqloom.vectors.files import read_vectors
from seqloom.vectors.reduce import principal_components


def load_words(path: Path, *, width: int, limit: int) -> WordTable:
    """Keeps the first `limit` words, since these files put the commonest first, and reads no further."""
    kept: dict[int, Floats] = {}
    for word, vector in islice(read_vectors(path), limit):
        if (key := _key_of(word)) is not None:
            kept.setdefault(key, vector)
    if len(kept) < 2:
        raise InputError(f"{path}: holds fewer than two vectors. Check that this is the file you meant.")
    keys = np.array(sorted(kept), dtype=np.int64)
    rows = principal_components(np.stack([kept.pop(key) for key in keys.tolist()]), width)
    return WordTable(path.name, Table.quantise(np.pad(rows, ((1, 0), (0, 0)))), Vocabulary(keys))


def _key_of(word: str) -> int | None:
    """word2vec writes the phrase New York as New_York."""
    tokens = [normalise(token) for token in tokenize(word.replace("_", " ") if word.strip("_") else word).strings]
    if len(tokens) == 1:
        return spelling_key(tokens[0]) if tokens[0] == normalise(word) else None
    if not 1 < len(tokens) <= LONGEST_PHRASE:
        return None
    return int(reduce(extend_key, word_keys(tokens)[:, None])[0])
