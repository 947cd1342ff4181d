"""Examples as the arrays that a network's embedding takes."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from seqloom.data.example import Example
from seqloom.text.features import ABSENT, NAMES_THE_WORD, Occurrences, Vocabulary, token_keys
from seqloom.text.tables import PieceTable, pretrained_vectors
from seqloom.text.windows import Indices, Windows
from seqloom.training.networks import Network
from seqloom.training.settings import Settings

_MOST_FEATURES = 200_000


def read_tokens(examples: Sequence[Example], settings: Settings, *, per_word: bool, limit: int = 0) -> Occurrences:
    """Tokenize and window the texts, keeping `limit` tokens of each if that is not 0."""
    texts = [example.tokenize(per_word=per_word) for example in examples]
    kept = [tokens.first(limit) for tokens in texts] if limit else texts
    return Occurrences(Windows(kept, size=settings.window, margin=settings.margin))


def learn_vocabulary(tokens: Occurrences) -> Vocabulary:
    """Features seen once are left out, so that training meets unknown words as prediction will."""
    keys = np.concatenate([token_keys(tokens.forms)[tokens.form_at], tokens.context_keys()], axis=1)
    return Vocabulary.of_commonest(keys, least_count=2, limit=_MOST_FEATURES)


class Inputs:
    def __init__(
        self,
        examples: Sequence[Example],
        tokens: Occurrences,
        vocabulary: Vocabulary,
        pretrained: list[PieceTable],
    ) -> None:
        self.examples = examples
        self.tokens = tokens
        self.windows = tokens.windows
        self._pretrained = pretrained_vectors(pretrained, tokens.forms)
        self._form_rows = vocabulary.rows(token_keys(tokens.forms))
        self._context_rows = vocabulary.rows(tokens.context_keys())

    def embed(self, network: Network, positions: Indices, *, word_dropout: float = 0.0) -> Tensor:
        """A share `word_dropout` of the tokens pose as unseen words, known by vector, shape and spacing alone."""
        forms = self.tokens.form_at[positions]
        rows = np.concatenate([self._form_rows[forms], self._context_rows[positions]], axis=-1)
        if word_dropout:
            unseen = torch.rand(*positions.shape, 1).numpy() < word_dropout
            rows[unseen & NAMES_THE_WORD] = ABSENT
        return network.embedding(network.tensor(self._pretrained[forms]), network.tensor(rows))
