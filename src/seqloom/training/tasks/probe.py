"""A classifier for few labels: logistic regression on a frozen backbone's mean vector and on the n-grams together.

The backbone runs once and each fit takes a moment, so every text is held out in turn, and the last fit has them all.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import regex
import torch
from numpy.typing import NDArray
from torch import Tensor

from seqloom.data.corpus import count_labels, labels_of
from seqloom.data.example import Example, read_tokens
from seqloom.data.split import fold_numbers
from seqloom.evaluation.diagnosis import Prediction
from seqloom.nn.embedding import BagVotes
from seqloom.runtime.familiarity import nearness
from seqloom.text.ngrams import NGrams
from seqloom.text.tables import Floats
from seqloom.text.windows import Indices
from seqloom.training.linear import SparseRows, solve
from seqloom.training.networks import ClassifierNetwork
from seqloom.training.progress import Reporter
from seqloom.training.tasks.classification import Classification
from seqloom.training.tasks.inputs import Inputs
from seqloom.training.tasks.task import NO_DEV_WARNING

FOLDS = 5
_FREEDOM = 100.0
_NGRAM_LENGTH = 0.5
"""Beside the backbone's vectors, which vary by one."""
_CHECKED_TEXTS = 100
_LEFT_OUT = -30.0
"""The log of the weight of a layer that plays no part."""


class _Fit(NamedTuple):
    """Its logits are half the sum of its two parts', as any classifier's are."""

    mix: Tensor
    weight: Tensor
    bias: Tensor
    centres: Tensor
    ngrams: NGrams
    votes: BagVotes


class Probe(Classification):
    is_probe = True

    def _split(self, examples: list[Example], dev: Any) -> tuple[list[Example], list[Example]]:
        self.is_cross_validated = dev is None
        # The saved model is tried on the dev texts, and then a sample will do.
        return (
            (examples, examples[:: 1 + len(examples) // _CHECKED_TEXTS])
            if dev is None
            else super()._split(examples, dev)
        )

    def _extra_examples(self) -> list[Example]:
        """A label's name is often a fair example of it."""
        names = {label: " ".join(regex.findall(r"\p{L}{3,}|\p{Han}+", label)) for label in self.labels}
        return [Example(name, labels=(label,)) for label, name in names.items() if name]

    def fit(self, device: torch.device, reporter: Reporter) -> tuple[ClassifierNetwork, dict[str, Any]]:
        """The network, and the story of its training."""
        self._network = network = self.build().eval()
        self._means = self._mean_vectors(self.train, device, reporter)
        self._move_recalled()
        folds = fold_numbers(self.train.examples[: self.own_count], FOLDS, seed=self.settings.seed)
        own, everything = self.train.examples[: self.own_count], np.arange(self.own_count)
        tried = [(mix, self._out_of_fold(mix, folds)) for mix in self._mixes()]
        self._mix, held = max(tried, key=lambda each: getattr(self._scored(own, each[1][0]), self.metric))
        fit = self._fit(self._mix, everything)
        learned = self._apply(fit, own, self._means[everything])
        if self.is_cross_validated:
            self.held_out = own
            if max(count_labels(own).values()) < 2 or not folds.any():
                self.warnings.append(NO_DEV_WARNING)
                self.trusts_dev, held = False, learned
        else:
            held = self._apply(fit, self.dev.examples, self._mean_vectors(self.dev, device, reporter))
        self.held_out_predictions = self._settle_on(self.held_out, *held)
        self._ngrams, self._votes, self._centres = fit.ngrams, fit.votes, fit.centres
        assert network.mix is not None and network.embedding.projection is not None
        network.embedding.projection.weight.data = torch.eye(self.settings.width)
        network.mix.data, network.head.weight.data, network.head.bias.data = (
            fit.mix,
            fit.weight.T.contiguous(),
            fit.bias,
        )
        loss = self._loss(torch.from_numpy(learned[0]), everything).item()
        score, tokens = getattr(self._scored(self.held_out, held[0]), self.metric), len(self.train.tokens)
        history = [{"epoch": 1, "loss": loss / tokens, "dev": score, "tokens": tokens}]
        story = {"metric": self.metric, "best_epoch": 1, "history": history, "folds": FOLDS * self.is_cross_validated}
        return network, self.record | story

    def answers(self, learned: Indices, asked: Indices) -> list[Prediction]:
        """After `fit`: those on some rows, of a fit to some others."""
        return self._predicted(*self._held_out(self._mix, learned, asked))

    def _mean_vectors(self, inputs: Inputs, device: torch.device, reporter: Reporter) -> Tensor:
        assert inputs.feed is not None
        return inputs.feed.means(inputs.tokens.owners, device, reporter)

    def _move_recalled(self) -> None:
        """A backbone can tell a made-up text from a real one, and would give every real one a new label. So each old
        label's vectors are moved to where its real texts lay, and spread at least as widely as real ones are."""
        centres = self.parent.centres() if self.parent and self._taught.examples else {}
        if not centres:
            return
        vectors, examples = self._mixes()[0].softmax(dim=0) @ self._means, self.train.examples
        real, recalled = np.arange(self.own_count), np.arange(len(examples) - len(self._taught.examples), len(examples))

        def offsets(rows: Indices) -> Tensor:
            """From the mean of each one's label."""
            labels = torch.from_numpy(self._targets[rows]).float()
            return vectors[rows] - labels @ (labels.T @ vectors[rows] / labels.sum(dim=0).clamp(min=1)[:, None])

        spread = (offsets(real).square().mean() / (offsets(recalled).square().mean() + 1e-12)).sqrt().clamp(1, 3)
        middles = torch.stack([centres[labels_of(each)[0]] for each in self._taught.examples])
        self._means[recalled] = (middles + spread * offsets(recalled))[:, None]

    def _mixes(self) -> list[Tensor]:
        """The top layer knows best what a text is about, and those below it how it is put."""
        assert self._network.mix is not None
        if self.parent and not self.has_old_data:
            return [self._network.mix.data]
        depth = torch.arange(len(self._network.mix))
        return [torch.where(wanted, 0, _LEFT_OUT) for wanted in (depth == depth[-1], depth >= depth[-1] / 2)]

    def _out_of_fold(self, mix: Tensor, folds: Indices) -> tuple[Floats, Floats]:
        logits, near = np.zeros((len(folds), len(self.labels)), np.float32), np.ones(len(folds), np.float32)
        for fold in np.unique(folds) if folds.any() else ():
            held = np.flatnonzero(folds == fold)
            logits[held], near[held] = self._held_out(mix, np.flatnonzero(folds != fold), held)
        return logits, near

    def _held_out(self, mix: Tensor, learned: Indices, asked: Indices) -> tuple[Floats, Floats]:
        return self._apply(self._fit(mix, learned), [self.train.examples[at] for at in asked], self._means[asked])

    def _fit(self, mix: Tensor, rows: Indices) -> _Fit:
        rows = np.append(rows, np.arange(self.own_count, len(self.train.examples)))
        tokens = read_tokens(
            [self.train.examples[at] for at in rows.tolist()], per_word=False, limit=self.settings.truncate
        )
        vectors, ngrams, head = mix.softmax(dim=0) @ self._means[rows], self._learn_ngrams(tokens), self._network.head
        is_new = self.parent is None or self.has_old_data
        weight, bias = (0 * head.weight.data.T, self._start) if is_new else (head.weight.data.T, head.bias.data)
        table, votes_bias = self._old_votes(ngrams, self._start)
        middle, bags = vectors.mean(dim=0), ngrams.bags(tokens)
        spread = (vectors - middle).square().sum(dim=1).mean().sqrt().clamp(min=1e-6)
        start = (vectors @ weight + bias + SparseRows.of(bags, len(table)) @ table + votes_bias) / 2
        blocks = (vectors - middle) / spread, SparseRows.of(bags, len(table), _NGRAM_LENGTH)
        dense, sparse, shift = solve(blocks, start, lambda logits: self._loss(logits, rows), freedom=_FREEDOM)
        weight, bias = weight + 2 * dense / spread, bias + 2 * (shift[0] - middle @ dense / spread)
        shares = torch.from_numpy(self._targets[rows]).float().T
        centres = (shares @ vectors + 0.01 * middle) / (shares.sum(dim=1, keepdim=True) + 0.01)
        return _Fit(mix, weight, bias, centres, ngrams, BagVotes.of(table + 2 * _NGRAM_LENGTH * sparse, votes_bias))

    def _apply(self, fit: _Fit, examples: Sequence[Example], means: Tensor) -> tuple[Floats, Floats]:
        """The logits and the familiarity of these texts."""
        vectors = fit.mix.softmax(dim=0) @ means
        bounds, rows, weights = map(torch.from_numpy, fit.ngrams.bags(read_tokens(examples, per_word=False)))
        logits = ((vectors @ fit.weight + fit.bias + fit.votes(rows, weights, bounds[:-1])) / 2).numpy(force=True)
        return logits, nearness(vectors.numpy(), fit.centres.numpy(), logits)

    def tensors(self) -> dict[str, NDArray[Any]]:
        return super().tensors() | ({} if self.multi_label else {"centres": self._centres.numpy()})
