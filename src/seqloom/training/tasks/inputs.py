"""Examples as the arrays that a network's embedding takes."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from seqloom.data.example import Example
from seqloom.text.features import ABSENT, FEATURES, Vocabulary, token_keys
from seqloom.text.occurrences import Occurrences
from seqloom.text.tables import Pretrained, WordTable, pretrained_vectors
from seqloom.text.windows import Indices, Windows, gather_runs
from seqloom.training.backbones.feeding import BackboneFeed
from seqloom.training.networks import FeatureNetwork
from seqloom.training.settings import Settings

_IN_CONTEXT = {"spacing", "joining", "pair before", "pair after"}
_NAMES_THE_WORD = np.array([name not in ("shape", "spacing", "joining") for name in FEATURES])


def learn_vocabulary(tokens: Occurrences, settings: Settings) -> Vocabulary:
    """Features seen once are left out, so that training meets unknown words as prediction will."""
    onehot = settings.vectors == "onehot"
    wanted = set() if not settings.word_features else {"word"} if onehot else set(FEATURES)
    if not settings.context_features:
        wanted -= _IN_CONTEXT
    if settings.sketch_encoder().causal:
        wanted -= {"joining", "pair after"}
    keys = np.concatenate([token_keys(tokens.forms)[tokens.form_at], tokens.context_keys()], axis=1)
    chosen = keys[:, [name in wanted for name in FEATURES]]
    return Vocabulary.of_commonest(chosen, least_count=1 if onehot else 2, limit=settings.feature_limit)


class Inputs:
    def __init__(
        self,
        examples: Sequence[Example],
        tokens: Occurrences,
        settings: Settings,
        vocabulary: Vocabulary,
        pretrained: list[Pretrained],
        feed: BackboneFeed | None = None,
    ) -> None:
        self.examples = examples
        self.tokens = tokens
        self.feed = feed
        self.windows = feed.windows() if feed else Windows(tokens.bounds, size=settings.window, margin=settings.margin)
        self._tables = pretrained
        self._vectors = pretrained_vectors(pretrained, tokens.forms)
        self._form_rows = vocabulary.rows(token_keys(tokens.forms))
        self._context_rows = vocabulary.rows(tokens.context_keys())
        self._table_rows = [each.rows(tokens.forms) for each in pretrained]
        self._phrase_rows = {
            index: each.phrase_rows(tokens) for index, each in enumerate(pretrained) if isinstance(each, WordTable)
        }

    def used_rows(self) -> list[Indices]:
        """For each pretrained table, the rows that these texts look up, but for the zero row of unknown words."""
        used = []
        for index, (each, (_, rows)) in enumerate(zip(self._tables, self._table_rows, strict=True)):
            distinct = np.union1d(rows, self._phrase_rows.get(index, rows))
            used.append(distinct[each.table.scales[distinct] > 0])
        return used

    def embed(self, network: FeatureNetwork, positions: Indices, *, word_dropout: float = 0.0) -> Tensor:
        """A share `word_dropout` of the tokens pose as unseen words, known by vector, shape and spacing alone."""
        forms = self.tokens.form_at[positions]
        rows = np.concatenate([self._form_rows[forms], self._context_rows[positions]], axis=-1)
        if word_dropout:
            unseen = torch.rand(*positions.shape, 1).numpy() < word_dropout
            rows[unseen & _NAMES_THE_WORD] = ABSENT
        phrases = [self._tables[index].table[found[positions]] for index, found in self._phrase_rows.items()]
        vectors = network.tensor(np.concatenate([self._vectors[forms], *phrases], axis=-1))
        if self.feed:
            vectors = self.feed(network.backbone, network.layer_shares(), positions)
        if network.changes:
            vectors = vectors + self._changes(network, positions.ravel()).view(vectors.shape)
        return network.embedding(vectors, network.tensor(rows))

    def _changes(self, network: FeatureNetwork, positions: Indices) -> Tensor:
        """What training has added to the pretrained vectors at these positions."""
        changes = []
        for change, (counts, rows) in zip(network.changes, self._table_rows, strict=True):
            entries, starts = gather_runs(np.append(0, np.cumsum(counts)), self.tokens.form_at[positions])
            changes.append(change(network.tensor(rows[entries]), network.tensor(starts)))
        for index, rows in self._phrase_rows.items():
            changes.append(network.changes[index](*map(network.tensor, (rows[positions], np.arange(len(positions))))))
        return torch.cat(changes, dim=1)
