"""Learning spans: entities, or a tag for each word."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seqloom.data.corpus import Corpus, count_labels, labels_of
from seqloom.errors import InputError
from seqloom.evaluation.diagnosis import Prediction
from seqloom.evaluation.metrics import Evaluation, score_answers
from seqloom.nn import CRFHead
from seqloom.runtime.decoding.consistency import with_votes
from seqloom.runtime.decoding.spans import SpanFinder
from seqloom.runtime.engines.base import Engine
from seqloom.runtime.engines.tagger import COST_OF_A_TEXT, Tagger, prediction_of
from seqloom.text.schemes import longest_first
from seqloom.text.tables import Floats
from seqloom.text.tagset import TagSet
from seqloom.text.windows import Batch, Indices, Mask, Windows, join_middles
from seqloom.training.networks import TaggerNetwork
from seqloom.training.tasks.calibrating import span_calibration
from seqloom.training.tasks.dev import majority_warnings
from seqloom.training.tasks.inputs import Inputs
from seqloom.training.tasks.labelled import LabelledTask
from seqloom.training.tasks.task import EXAMPLE_SHAPE, EmbeddedBatch, GraphPlan, Settled

# Decoding takes time with the square of this. More is nearly always the wrong column.
MOST_LABELS = 300
_CONSISTENCIES = (0.0, 3.0, 6.0, 9.0, 12.0)


class Tagging(LabelledTask[TaggerNetwork]):
    name = "tag"

    def _prepare(self) -> None:
        self.metric = "accuracy" if self.per_word else "f1"
        self.tagset = TagSet(self.labels, per_word=self.per_word)
        self._taught_texts = self.is_taught
        self._use(self.train.windows)
        self._masks, self._mask_at = self._allowed_tags()
        if self.is_taught.any():
            self._soft = np.zeros((len(self.train.tokens), self.tagset.size), dtype=np.float16)
            for index, example in enumerate(self.train.examples):
                if example.soft is not None:
                    own = self._soft[self.train.tokens.of_text(index)]
                    own[:] = example.soft[: len(own)]
                    self._unmarked = self.tagset.unlabelled(example.annotated)

    def _use(self, windows: Windows) -> None:
        self.train.windows, self.lengths = windows, windows.lengths
        self.is_taught = np.repeat(self._taught_texts, windows.counts)

    def batches(self, random: np.random.Generator, *, least: int) -> list[Indices]:
        if self.train.feed and not self.settings.freeze:
            self._use(self.train.feed.windows(random))
        return super().batches(random, least=least)

    def check(self, corpus: Corpus) -> None:
        advice = "Check that this is the labelled file, or choose the tags' column with --label-column."
        if not any(labels_of(example) for example in corpus.examples):
            raise InputError(f"{corpus.name}: no entities: every tag is O, or every list of spans is empty. {advice}")
        if self.per_word and len(self.labels) == 1:
            raise InputError(f"{corpus.name}: only one class: every word has the tag '{self.labels[0]}'. {advice}")
        if len(self.labels) > MOST_LABELS:
            raise InputError(
                f"{corpus.name}: {len(self.labels):,} different labels, such as '{self.labels[-1]}'; "
                f"a tagger takes {MOST_LABELS} at most. {advice}"
            )

    def _allowed_tags(self) -> tuple[Mask, Indices]:
        """The distinct masks of allowed tags, and which one holds at each position. Mask `i` allows tag `i` alone."""
        tokens, tagset = self.train.tokens, self.tagset
        kinds = list(dict.fromkeys(example.annotated for example in self.train.examples))
        masks = np.vstack([np.eye(tagset.size, dtype=bool), *map(tagset.unlabelled, kinds)])
        mask_at = np.empty(len(tokens), dtype=np.intp)
        for index, example in enumerate(self.train.examples):
            here = tokens.of_text(index)
            own, starts, ends = mask_at[here], tokens.starts[here].tolist(), tokens.ends[here].tolist()
            own[:] = tagset.size + kinds.index(example.annotated)
            for span, covered, longer in longest_first(starts, ends, example.spans or ()):
                if longer is None:
                    own[covered.start : covered.stop] = tagset.encode(span.label, len(covered))
        return masks, mask_at

    def _new_network(self) -> TaggerNetwork:
        network = self._with_backbone(TaggerNetwork(self.settings, self.tagset, **self.sizes))
        if self.parent is not None:
            self.parent.copy_weights(network, self.labels, self.vocabulary)
        return network

    def embed(self, network: TaggerNetwork, units: Indices) -> EmbeddedBatch:
        batch = self.train.windows.batch(units)
        mask = network.tensor(batch.mask)
        vectors, tokens = (
            self.train.embed(network, batch.positions, word_dropout=self.word_dropout),
            int(batch.mask.sum()),
        )
        # Margins are context only, so each token teaches once, and never without its neighbours.
        if self.is_taught[units[0]]:
            targets = network.tensor(self._soft[batch.positions] * batch.middle[..., None]).float()
            return EmbeddedBatch(
                vectors, lambda vectors: self._soft_loss(network, vectors, mask, targets), tokens, taught=True
            )
        allowed = network.tensor(self._masks[self._mask_at[batch.positions]] | ~batch.middle[..., None])
        return EmbeddedBatch(
            vectors, lambda vectors: network.head.loss(network.score_tags(vectors, mask), mask, allowed).sum(), tokens
        )

    def _soft_loss(self, network: TaggerNetwork, vectors: Tensor, mask: Tensor, targets: Tensor) -> Tensor:
        scores = network.score_tags(vectors, mask)
        if not self.per_word and self._unmarked[:-1].any():
            # What a teacher calls Outside may be of a type that it does not know. The student's view decides.
            with torch.no_grad():
                believed = network.head.log_marginals(scores, mask)
                shares = believed.masked_fill(~network.tensor(self._unmarked), -torch.inf).softmax(dim=-1)
                targets = functional.pad(targets[..., :-1], (0, 1)) + targets[..., -1:] * shares
        return network.head.soft_loss(scores, mask, targets).sum()

    def doubts(self, network: TaggerNetwork, inputs: Inputs) -> Floats:
        errors = np.zeros(len(inputs.examples), dtype=np.float32)
        for batch in inputs.windows.batches():
            marginals = network.head.log_marginals(_scores(network, inputs, batch), network.tensor(batch.mask))
            unsure = 1 - marginals.amax(dim=-1).exp().numpy(force=True)
            np.add.at(errors, inputs.tokens.owners[batch.positions[:, 0]], unsure.sum(axis=1, where=batch.middle))
        return (errors / (np.diff(inputs.tokens.bounds) + COST_OF_A_TEXT)).astype(np.float32)

    def evaluate(self, network: TaggerNetwork) -> Evaluation:
        return self._f1(self._decoded(network, self.dev, self._all_scores(network, self.dev), Settled()))

    def _f1(self, predictions: list[Prediction]) -> Evaluation:
        return score_answers(self.dev.examples, (each.answers for each in predictions), self.kind)

    def _all_scores(self, network: TaggerNetwork, inputs: Inputs) -> Floats:
        batches = inputs.windows.batches()
        scores = (_scores(network, inputs, batch).numpy(force=True) for batch in batches)
        return join_middles(batches, scores, width=self.tagset.size)

    def _finder(self, network: TaggerNetwork, settled: Settled) -> SpanFinder:
        transitions = network.head.transitions.numpy(force=True) if isinstance(network.head, CRFHead) else None
        return SpanFinder(self.tagset, transitions, settled.calibration)

    def _decoded(self, network: TaggerNetwork, inputs: Inputs, scores: Floats, settled: Settled) -> list[Prediction]:
        scores = with_votes(inputs.examples, inputs.tokens, scores.copy(), settled.consistency)
        return list(
            map(prediction_of, self._finder(network, settled)(inputs.examples, inputs.tokens, inputs.windows, scores))
        )

    def _settle(self, network: TaggerNetwork) -> list[Prediction]:
        decoded = partial(self._decoded, network, self.dev, self._all_scores(network, self.dev))
        if self.trusts_dev:
            tried = {
                weight: decoded(Settled(consistency=weight)) for weight in ((0.0,) if self.per_word else _CONSISTENCIES)
            }
            weight = max(tried, key=lambda each: self._f1(tried[each]).f1 or 0)
            self.settled = Settled(span_calibration(self.dev.examples, tried[weight]), weight)
        return decoded(self.settled)

    def predictions(self, network: TaggerNetwork, inputs: Inputs) -> list[Prediction]:
        """With a score for each labelled span that was missed too, which is that of its least likely tag."""
        scores, tokens = self._all_scores(network, inputs), inputs.tokens
        marginals = self._finder(network, self.settled).marginals(inputs.examples, tokens, inputs.windows, scores)
        found = self._decoded(network, inputs, scores, self.settled)
        for at, example in enumerate(inputs.examples):
            here, missed = tokens.of_text(at), {}
            for span, covered, _ in longest_first(
                tokens.starts[here].tolist(), tokens.ends[here].tolist(), example.spans or ()
            ):
                tags = self.tagset.encode(span.label, len(covered)) if span.label in self.labels else None
                missed[span] = 0.0 if tags is None else float(marginals[here][list(covered), tags].min())
            found[at] = found[at]._replace(scores=missed | dict(found[at].scores))
        return found

    def judge(self, dev: Evaluation) -> list[str]:
        if not self.per_word:
            return [] if dev.f1 else ["The model finds none of the dev entities. Add examples, or train for longer."]
        [(commonest, _)] = count_labels(self.train.examples).most_common(1)
        tags = [tag for example in self.dev.examples for tag in labels_of(example)]
        return majority_warnings(dev.accuracy, tags.count(commonest) / len(tags), commonest)

    def graphs(self, network: TaggerNetwork) -> dict[str, GraphPlan]:
        inputs = {"vectors": torch.zeros(*EXAMPLE_SHAPE, self.settings.width), "mask": torch.ones(EXAMPLE_SHAPE) > 0}
        return {"encoder": GraphPlan(network.scores_and_layers, inputs, "tag_scores")}

    def both_scores(self, network: TaggerNetwork, model: Engine[Any], inputs: Inputs) -> tuple[Floats, Floats]:
        assert isinstance(model, Tagger)
        batch = inputs.windows.batch(np.arange(len(inputs.windows.lengths)))
        [exported] = model.encode(model.inputs.read(inputs.examples)[0], [batch])
        return _scores(network, inputs, batch).numpy()[batch.mask], exported[batch.mask]


def _scores(network: TaggerNetwork, inputs: Inputs, batch: Batch) -> Tensor:
    return network.score_tags(inputs.embed(network, batch.positions), network.tensor(batch.mask))
