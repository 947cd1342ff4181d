"""Learning one label, or several, for a text.

The network and a linear model over n-grams each learn from their own loss, and their logits are averaged.
They make different mistakes, so together they beat both; under one loss they would lean on each other.
"""

from collections import Counter
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from seqloom.data.corpus import Corpus, labels_of
from seqloom.errors import InputError
from seqloom.evaluation.metrics import Evaluation, score_classes
from seqloom.runtime.engines.base import Engine
from seqloom.runtime.engines.classifier import Classifier
from seqloom.text.ngrams import Bags, NGrams
from seqloom.text.tables import Floats
from seqloom.text.windows import BATCH_TOKENS, Indices, gather_runs, group_by_length
from seqloom.training.networks import ClassifierNetwork
from seqloom.training.tasks.calibrating import targets_of
from seqloom.training.tasks.inputs import Inputs
from seqloom.training.tasks.labelled import LabelledTask, majority_warnings
from seqloom.training.tasks.task import EXAMPLE_SHAPE, EmbeddedBatch, GraphPlan

MOST_LABELS = 5000
_MOST_NGRAMS = 1_000_000
_MOST_NGRAM_WEIGHTS = 20_000_000


class Classification(LabelledTask[ClassifierNetwork]):
    name = "classify"
    longest_text = 200_000  # each token's activations are kept for the backward pass

    def _prepare(self) -> None:
        settings = self.settings
        balanced = settings.class_weights == "balanced"
        self.metric = "macro_f1" if balanced else "micro_f1" if self.multi_label else "accuracy"
        self.lengths = np.diff(self.train.tokens.bounds)
        if settings.pooling == "last" and (field := settings.sketch_encoder().receptive_field):
            self.warnings.append(
                f"With pooling=last, this encoder sees at most the last {field} tokens of a text. "
                "Mean, max or attention pooling reads all of it."
            )

        self._targets, self._asked = targets_of(self.train.examples, self.labels)
        having = np.maximum(
            self._targets.sum(axis=0, dtype=np.float64), 1
        )  # the data may lack a label of the --init model
        # Against the other texts for a label that stands alone, and against the average class otherwise.
        others = np.maximum(self._asked.sum(axis=0) - having, 1) if self.multi_label else having.mean()
        self._weights = (others / having if balanced else np.ones(len(having))).astype(np.float32)
        self._prior = np.log(having / others).astype(np.float32)

        limit = min(_MOST_NGRAMS, _MOST_NGRAM_WEIGHTS // len(self.labels))
        self._ngrams = NGrams.learn(self.train.tokens, limit=limit) if settings.ngrams else None
        if self.parent is not None and self._ngrams is not None:
            self._ngrams = self.parent.widened_ngrams(self._ngrams)
        self._train_bags, self._dev_bags = self._bags(self.train), self._bags(self.dev)

    def check(self, corpus: Corpus) -> None:
        advice = "Check the file, or choose the labels' column with --label-column."
        if len({frozenset(labels_of(example)) for example in corpus.examples if example.text.strip()}) < 2:
            only = ", ".join(labels_of(corpus.examples[0]))
            raise InputError(
                f"{corpus.name}: only one class: every text is labelled '{only}', and a classifier needs two or "
                f"more. {advice}"
            )
        if len(self.labels) > MOST_LABELS:
            raise InputError(
                f"{corpus.name}: {len(self.labels):,} different labels; a classifier takes {MOST_LABELS:,} "
                f"at most. {advice}"
            )

    def _bags(self, inputs: Inputs) -> Bags | None:
        return None if self._ngrams is None else self._ngrams.bags(inputs.tokens)

    def _new_network(self) -> ClassifierNetwork:
        ngrams = 0 if self._ngrams is None else len(self._ngrams.vocabulary)
        network = self._with_backbone(ClassifierNetwork(self.settings, len(self.labels), ngrams=ngrams, **self.sizes))
        # Starting from the labels' shares spares the first steps from learning that most labels are rare.
        for layer in filter(None, [network.head, network.votes]):
            layer.bias.data.copy_(torch.from_numpy(self._prior + np.log(self._weights)))
        if self.parent is not None:
            outputs = np.arange(len(self.parent.manifest.labels))
            self.parent.copy_weights(network, outputs=outputs, features=self.vocabulary, ngrams=self._ngrams)
        return network

    def embed(self, network: ClassifierNetwork, units: Indices) -> EmbeddedBatch:
        texts = _Texts(network, self.train, self._train_bags, units, word_dropout=self.word_dropout)
        tokens, taught = int(self.lengths[units].sum()), bool(self.is_taught[units[0]])
        return EmbeddedBatch(
            texts.vectors, lambda vectors: self._loss(network, texts.logits(vectors), units), tokens, taught
        )

    def _loss(self, network: ClassifierNetwork, logits: Tensor, units: Indices) -> Tensor:
        targets, asked = (
            network.tensor(each[units]).float().repeat(len(logits), 1) for each in (self._targets, self._asked)
        )
        weights = network.tensor(self._weights)
        if self.multi_label:
            return functional.binary_cross_entropy_with_logits(
                logits.flatten(0, 1), targets, weight=asked, pos_weight=weights, reduction="sum"
            )
        return functional.cross_entropy(logits.flatten(0, 1), targets, weight=weights, reduction="sum")

    def _all_logits(self, network: ClassifierNetwork, inputs: Inputs, bags: Bags | None) -> Floats:
        logits = np.tile(self._prior, (len(inputs.examples), 1))
        for group in group_by_length(np.diff(inputs.tokens.bounds), BATCH_TOKENS):
            texts = _Texts(network, inputs, bags, group)
            logits[group] = texts.logits(texts.vectors).mean(dim=0).numpy(force=True)
        return logits

    def evaluate(self, network: ClassifierNetwork) -> Evaluation:
        predicted = (
            [self.labels[index] for index in (np.flatnonzero(row > 0) if self.multi_label else [row.argmax()])]
            for row in self._all_logits(network, self.dev, self._dev_bags)
        )
        return score_classes(self.dev.examples, predicted, multi_label=self.multi_label)

    def doubts(self, network: ClassifierNetwork, inputs: Inputs) -> Floats:
        logits = torch.from_numpy(self._all_logits(network, inputs, self._bags(inputs)))
        return (-logits.abs().amin(dim=1) if self.multi_label else -logits.softmax(dim=1).amax(dim=1)).numpy()

    def judge(self, dev: Evaluation) -> list[str]:
        [(commonest, _)] = Counter(frozenset(labels_of(example)) for example in self.train.examples).most_common(1)
        constant = score_classes(self.dev.examples, [commonest] * len(self.dev.examples), multi_label=self.multi_label)
        return majority_warnings(dev.accuracy, constant.accuracy or 0, ", ".join(sorted(commonest)))

    def tensors(self) -> dict[str, NDArray[Any]]:
        tensors = super().tensors() | {"prior": self._prior}
        if self._ngrams is not None:
            tensors |= {"ngrams.keys": self._ngrams.vocabulary.keys, "ngrams.rarity": self._ngrams.rarity}
        return tensors

    def graphs(self, network: ClassifierNetwork) -> dict[str, GraphPlan]:
        mask = torch.ones(EXAMPLE_SHAPE) > 0
        tokens = {"vectors": torch.zeros(*EXAMPLE_SHAPE, self.settings.width), "mask": mask, "middle": mask.clone()}
        windows = {"summaries": torch.zeros(*EXAMPLE_SHAPE, network.encoder.output_width + 1), "mask": mask}
        return {
            "encoder": GraphPlan(network.summaries_and_layers, tokens, "summaries"),
            "head": GraphPlan(network.score_labels, windows, "logits"),
        }

    def both_scores(self, network: ClassifierNetwork, model: Engine[Any], inputs: Inputs) -> tuple[Floats, Floats]:
        assert isinstance(model, Classifier)
        return self._all_logits(network, inputs, self._bags(inputs)), model.logits(*model.inputs.read(inputs.examples))


class _Texts:
    """Some non-empty texts, as the tensors that the network takes."""

    def __init__(
        self,
        network: ClassifierNetwork,
        inputs: Inputs,
        bags: Bags | None,
        texts: Indices,
        *,
        word_dropout: float = 0.0,
    ) -> None:
        own, real = inputs.windows.of_texts(texts)
        distinct, index = np.unique(own, return_inverse=True)
        batch = inputs.windows.batch(distinct)
        self.vectors = inputs.embed(network, batch.positions, word_dropout=word_dropout)
        self._network = network
        self._token_masks = network.tensor(batch.mask), network.tensor(batch.middle)
        self._windows, self._window_mask = network.tensor(index.reshape(own.shape)), network.tensor(real)
        self._bags: list[Tensor] = []
        if bags is not None:
            entries, starts = gather_runs(bags.bounds, texts)
            self._bags = [network.tensor(part) for part in (bags.rows[entries], bags.weights[entries], starts)]

    def logits(self, vectors: Tensor) -> Tensor:
        """(models, texts, labels): the network's, then the n-grams' if there are any."""
        network = self._network
        summaries = network.summarise(vectors, *self._token_masks)
        logits = network.score_labels(summaries[self._windows], self._window_mask)
        return logits[None] if network.votes is None else torch.stack([logits, network.votes(*self._bags)])
