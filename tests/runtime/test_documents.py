"""A word's other mentions in its document."""

import numpy as np

from seqloom.data.example import Example, read_tokens
from seqloom.runtime.chunks import chunked
from seqloom.runtime.decoding.consistency import with_votes


def test_only_the_same_capitalised_word_in_the_same_document_votes():
    places = [("Ada ADA", "a"), ("Ada ada Bo", "a"), ("Ada", "b"), ("Ada", None), ("Ada", None), ("Bo Bo", None)]
    examples = [Example(text, document=document) for text, document in places]
    # Every mention is surely a single-token span of the second type, but the first, which is surely outside.
    scores = np.full((10, 9), -50, dtype=np.float32)
    scores[0, 8] = scores[1:, 7] = 0
    gains = with_votes(examples, read_tokens(examples, per_word=False), scores.copy(), 6) - scores
    expected = np.zeros((10, 9))
    expected[:, 4:8] = 6 * np.array([2 / 4, 1 / 3, 1 / 3, 0, 0, 0, 0, 0, 1 / 3, 1 / 3])[:, None]
    np.testing.assert_allclose(gains, expected, atol=1e-5)


def test_a_chunk_ends_between_documents_unless_one_fills_it():
    examples = [Example("x", document=name.strip() or None) for name in "aabbbc  ddddddde"]
    chunks = ["".join(each.document or " " for each in chunk) for chunk in chunked(examples, 4, 99)]
    assert chunks == ["aa", "bbb", "c  ", "dddd", "ddd", "e"]
