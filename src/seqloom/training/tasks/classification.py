"""Learning one label, or several, for a text.

The network and a linear model over n-grams each learn from their own loss, and their logits are averaged.
They make different mistakes, so together they beat both; under one loss they would lean on each other.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from seqloom.data.corpus import Corpus, labels_of
from seqloom.data.example import Example
from seqloom.errors import InputError
from seqloom.evaluation.calibration import Calibration
from seqloom.evaluation.diagnosis import Prediction
from seqloom.evaluation.metrics import Evaluation, score_classes
from seqloom.nn.embedding import BagVotes
from seqloom.runtime.engines.base import Engine
from seqloom.runtime.engines.classifier import Classifier
from seqloom.runtime.familiarity import known_share, tempered, usual_by_label
from seqloom.text.ngrams import NGrams
from seqloom.text.occurrences import Occurrences
from seqloom.text.tables import Floats
from seqloom.text.windows import BATCH_TOKENS, Indices, group_by_length
from seqloom.training.linear import SparseRows, solve
from seqloom.training.networks import ClassifierNetwork
from seqloom.training.progress import Reporter
from seqloom.training.tasks.calibrating import best_threshold, class_calibration, targets_of
from seqloom.training.tasks.dev import majority_warnings
from seqloom.training.tasks.inputs import Inputs
from seqloom.training.tasks.labelled import LabelledTask
from seqloom.training.tasks.task import EXAMPLE_SHAPE, EmbeddedBatch, GraphPlan

MOST_LABELS = 5000
_MOST_NGRAMS = 1_000_000
_MOST_NGRAM_WEIGHTS = 20_000_000
_FREEDOM = 20.0
"""The n-grams' inputs have unit length, so one penalty suits any data."""
_BESIDE_A_BACKBONE = 0.3
"""How much the n-grams count then."""
_UNUSUAL = 0.25
"""The share of held-out texts that are less familiar than usual."""


class Classification(LabelledTask[ClassifierNetwork]):
    name = "classify"
    longest_text = 200_000  # each token's activations are kept for the backward pass

    def _prepare(self) -> None:
        balanced = self.settings.class_weights == "balanced"
        self.metric = "macro_f1" if balanced else "micro_f1" if self.multi_label else "accuracy"
        self.lengths = np.diff(self.train.tokens.bounds)
        self._targets, self._asked = targets_of(self.train.examples, self.labels)
        having = np.maximum(self._targets.sum(axis=0, dtype=np.float64), 1)  # the data may lack an old label
        # Against the other texts for a label that stands alone, and against the average class otherwise.
        others = np.maximum(self._asked.sum(axis=0) - having, 1) if self.multi_label else having.mean()
        self._weights = (others / having if balanced else np.ones(len(having))).astype(np.float32)
        self._prior = np.log(having / others).astype(np.float32)
        # Starting from the labels' shares spares the first steps from learning that most labels are rare.
        self._start = torch.from_numpy(self._prior + np.log(self._weights))
        self._ngrams = self._learn_ngrams(self.train.tokens) if self.settings.ngrams else None
        self._votes: BagVotes | None = None
        """They join the network only when that is saved."""

    def _learn_ngrams(self, tokens: Occurrences) -> NGrams:
        ngrams = NGrams.learn(tokens, limit=min(_MOST_NGRAMS, _MOST_NGRAM_WEIGHTS // len(self.labels)))
        return self.parent.widened_ngrams(ngrams) if self.parent and not self.has_old_data else ngrams

    def check(self, corpus: Corpus) -> None:
        advice = "Check the file, or choose the labels' column with --label-column."
        answers = {frozenset(labels_of(example)) for example in corpus.examples if example.text.strip()}
        if len(answers) < 2 and (self.parent is None or len(self.labels) < 2):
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
        if self.settings.pooling == "last" and (field := self.settings.sketch_encoder().receptive_field):
            self.warnings.append(
                f"With pooling=last, this encoder sees at most the last {field} tokens of a text. "
                "Mean, max or attention pooling reads all of it."
            )

    def _new_network(self) -> ClassifierNetwork:
        network = self._with_backbone(ClassifierNetwork(self.settings, len(self.labels), ngrams=0, **self.sizes))
        network.head.bias.data.copy_(self._start)
        if self.parent is not None:
            self.parent.copy_weights(network, self.labels, self.vocabulary)
        return network

    def begin(self, network: ClassifierNetwork, reporter: Reporter) -> None:
        super().begin(network, reporter)
        if self._ngrams is None:
            return
        scale = _BESIDE_A_BACKBONE if self.backbone else 1
        table, bias = (each / scale for each in self._old_votes(self._ngrams, scale * self._start))
        bags = SparseRows.of(self._ngrams.bags(self.train.tokens), len(table))
        changes = solve([bags], bags @ table + bias, lambda logits: self._loss(logits, slice(None)), freedom=_FREEDOM)
        self._votes = BagVotes.of(scale * (table + changes[0]), scale * (bias + changes[1][0]))

    def _old_votes(self, ngrams: NGrams, bias: Tensor) -> tuple[Tensor, Tensor]:
        """The table and the bias to start from. `bias` is for the labels that are new."""
        if self.parent is None or self.has_old_data:
            return torch.zeros(len(ngrams.vocabulary), len(self.labels)), bias
        return self.parent.votes(self.labels, ngrams, bias)

    def embed(self, network: ClassifierNetwork, units: Indices) -> EmbeddedBatch:
        texts = _Texts(network, self.train, units, word_dropout=self.word_dropout)
        tokens, taught = int(self.lengths[units].sum()), bool(self.is_taught[units[0]])
        return EmbeddedBatch(texts.vectors, lambda vectors: self._loss(texts.logits(vectors), units), tokens, taught)

    def _loss(self, logits: Tensor, texts: Indices | slice) -> Tensor:
        targets, weights = (torch.from_numpy(each).to(logits) for each in (self._targets[texts], self._weights))
        if not self.multi_label:
            return functional.cross_entropy(logits, targets, weight=weights, reduction="sum")
        asked = torch.from_numpy(self._asked[texts]).to(logits)
        return functional.binary_cross_entropy_with_logits(logits, targets, asked, pos_weight=weights, reduction="sum")

    def _all_logits(self, network: ClassifierNetwork, inputs: Inputs) -> Floats:
        lengths, votes = np.diff(inputs.tokens.bounds), network.votes or self._votes
        logits = np.zeros((len(lengths), len(self.labels)), dtype=np.float32)
        for group in group_by_length(lengths, BATCH_TOKENS):
            texts = _Texts(network, inputs, group)
            logits[group] = texts.logits(texts.vectors).numpy(force=True)
        if self._ngrams is not None and votes is not None:
            bounds, rows, weights = map(torch.from_numpy, self._ngrams.bags(inputs.tokens))
            logits = (logits + votes(rows, weights, bounds[:-1]).numpy(force=True)) / 2
        return np.where(lengths[:, None] > 0, logits, self._prior)

    def evaluate(self, network: ClassifierNetwork) -> Evaluation:
        return self._scored(self.dev.examples, self._all_logits(network, self.dev))

    def _scored(self, examples: Sequence[Example], logits: Floats) -> Evaluation:
        chosen = np.arange(len(self.labels)) == logits.argmax(axis=1)[:, None]
        if self.multi_label:
            probabilities = Calibration().of_logits(logits, multi_label=True)
            chosen = probabilities > best_threshold(probabilities, *targets_of(examples, self.labels))
        predicted = ([self.labels[at] for at in np.flatnonzero(row)] for row in chosen)
        return score_classes(examples, predicted, multi_label=self.multi_label)

    def _familiarity(self, tokens: Occurrences) -> Floats:
        return known_share(tokens, self._ngrams.vocabulary if self._ngrams else self.vocabulary)

    def _settle(self, network: ClassifierNetwork) -> list[Prediction]:
        familiarity = self._familiarity(self.dev.tokens)
        if (parent := self.parent) and not self.multi_label:
            added = {
                new: usual for old, usual in parent.manifest.added_familiarity.items() if (new := parent.names[old])
            }
            is_new = targets_of(self.dev.examples, self.labels[len(parent.labels) :])[0].any(axis=1)
            if is_new.any():
                added |= dict.fromkeys(
                    self.labels[len(parent.labels) :], float(np.quantile(familiarity[is_new], _UNUSUAL))
                )
            self.settled = self.settled._replace(added_familiarity=added)
        return self._settle_on(self.dev.examples, self._all_logits(network, self.dev), familiarity)

    def _tempered(self, logits: Floats, familiarity: Floats) -> Floats:
        if not self.settled.familiarity:
            return logits
        usual = usual_by_label(self.labels, self.settled.familiarity, self.settled.added_familiarity)
        return tempered(logits, familiarity, usual)

    def _settle_on(self, examples: Sequence[Example], logits: Floats, familiarity: Floats) -> list[Prediction]:
        if self.trusts_dev:
            truth = targets_of(examples, self.labels)
            can_tell = not self.multi_label and (self.settings.ngrams or self.settings.word_features)
            self.settled = self.settled._replace(familiarity=float(np.quantile(familiarity, _UNUSUAL)) * can_tell)
            calibration = class_calibration(self._tempered(logits, familiarity), *truth, multi_label=self.multi_label)
            threshold = (
                best_threshold(calibration.of_logits(logits, multi_label=True), *truth) if self.multi_label else 0.0
            )
            self.settled = self.settled._replace(calibration=calibration, threshold=threshold)
        elif self.multi_label:
            self.settled = self.settled._replace(threshold=self.settled.threshold or 0.5)
        return self._predicted(logits, familiarity)

    def predictions(self, network: ClassifierNetwork, inputs: Inputs) -> list[Prediction]:
        return self._predicted(self._all_logits(network, inputs), self._familiarity(inputs.tokens))

    def _predicted(self, logits: Floats, familiarity: Floats) -> list[Prediction]:
        rows = self.settled.calibration.of_logits(self._tempered(logits, familiarity), multi_label=self.multi_label)
        threshold = self.settled.threshold
        return [
            Prediction(
                [self.labels[at] for at in (np.flatnonzero(row > threshold) if self.multi_label else [row.argmax()])],
                dict(zip(self.labels, row.tolist(), strict=True)),
            )
            for row in rows
        ]

    def doubts(self, network: ClassifierNetwork, inputs: Inputs) -> Floats:
        logits = torch.from_numpy(self._all_logits(network, inputs))
        return (-logits.abs().amin(dim=1) if self.multi_label else -logits.softmax(dim=1).amax(dim=1)).numpy()

    def judge(self, dev: Evaluation) -> list[str]:
        own = self.train.examples[: self.own_count]
        [(commonest, _)] = Counter(frozenset(labels_of(example)) for example in own).most_common(1)
        constant = score_classes(self.held_out, [commonest] * len(self.held_out), multi_label=self.multi_label)
        if self.multi_label and (dev.micro_f1 or 0) > (constant.micro_f1 or 0):
            return []
        if self.parent and constant.accuracy == 1:  # the data adds a single label
            return []
        return majority_warnings(dev.accuracy, constant.accuracy or 0, ", ".join(sorted(commonest)))

    def contents(self, network: ClassifierNetwork) -> tuple[dict[str, NDArray[Any]], dict[str, bytes]]:
        network.votes = self._votes
        return super().contents(network)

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
        return self._all_logits(network, inputs), model.logits(*model.inputs.read(inputs.examples))[0]


class _Texts:
    """Some non-empty texts, as the tensors that the network takes."""

    def __init__(
        self, network: ClassifierNetwork, inputs: Inputs, texts: Indices, *, word_dropout: float = 0.0
    ) -> None:
        own, real = inputs.windows.of_texts(texts)
        distinct, index = np.unique(own, return_inverse=True)
        batch = inputs.windows.batch(distinct)
        self.vectors = inputs.embed(network, batch.positions, word_dropout=word_dropout)
        self._network = network
        self._token_masks = network.tensor(batch.mask), network.tensor(batch.middle)
        self._windows, self._window_mask = network.tensor(index.reshape(own.shape)), network.tensor(real)

    def logits(self, vectors: Tensor) -> Tensor:
        summaries = self._network.summarise(vectors, *self._token_masks)
        return self._network.score_labels(summaries[self._windows], self._window_mask)
