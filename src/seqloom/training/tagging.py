"""Learning spans: entities, or a tag for each word."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from seqloom.data.corpus import Corpus, count_labels, labels_of
from seqloom.data.metrics import Evaluation, score_spans
from seqloom.errors import InputError
from seqloom.nn import CRFHead
from seqloom.runtime.model import Model
from seqloom.runtime.spans import find_spans
from seqloom.runtime.tagger import Tagger, unscored
from seqloom.text.schemes import longest_first
from seqloom.text.tables import Floats
from seqloom.text.tagset import TagSet
from seqloom.text.windows import Batch, Indices, Mask
from seqloom.training.inputs import Inputs
from seqloom.training.labelled import Init, LabelledTask, majority_warnings
from seqloom.training.networks import TaggerNetwork
from seqloom.training.progress import Reporter
from seqloom.training.settings import Settings
from seqloom.training.task import EXAMPLE_SHAPE, GraphPlan, Lesson

# Decoding takes time with the square of this. More is nearly always the wrong column.
MOST_LABELS = 300


class Tagging(LabelledTask[TaggerNetwork]):
    name = "tag"

    def __init__(
        self, corpus: Corpus, dev: Corpus | None, settings: Settings, reporter: Reporter, init: Init = None
    ) -> None:
        super().__init__(corpus, dev, settings, reporter, init)
        self.metric = "accuracy" if self.per_word else "f1"
        self.lengths = self.train.windows.lengths
        self.tagset = TagSet(self.labels, per_word=self.per_word)
        self._masks, self._mask_at = self._allowed_tags()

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
        windows, tagset = self.train.windows, self.tagset
        kinds = list(dict.fromkeys(example.annotated for example in self.train.examples))
        masks = np.vstack([np.eye(tagset.size, dtype=bool), *map(tagset.unlabelled, kinds)])
        mask_at = np.empty(len(windows.strings), dtype=np.intp)
        for example, tokens, base in zip(self.train.examples, windows.texts, windows.bounds[:-1].tolist(), strict=True):
            own = mask_at[base : base + len(tokens)]
            own[:] = tagset.size + kinds.index(example.annotated)
            for span, covered, longer in longest_first(tokens.starts, tokens.ends, example.spans or ()):
                if longer is None:
                    own[covered.start : covered.stop] = tagset.encode(span.label, len(covered))
        return masks, mask_at

    def _new_network(self) -> TaggerNetwork:
        network = TaggerNetwork(self.settings, self.tagset, **self.sizes)
        if self.parent is not None:
            # New labels come after the old ones, so only Outside moves.
            outputs = np.arange(4 * len(self.parent.manifest.labels))
            outputs = outputs if self.per_word else np.append(outputs, self.tagset.outside)
            self.parent.bequeath(network, outputs=outputs, features=self.vocabulary, ngrams=None)
        return network

    def lesson(self, network: TaggerNetwork, units: Indices) -> Lesson:
        batch = self.train.windows.batch(units)
        mask = network.tensor(batch.mask)
        # Margins are context only, so each token teaches once, and never without its neighbours.
        allowed = network.tensor(self._masks[self._mask_at[batch.positions]] | ~batch.middle[..., None])
        return Lesson(
            self.train.embed(network, batch.positions, word_dropout=self.word_dropout),
            lambda vectors: network.head.loss(network.score_tags(vectors, mask), mask, allowed).sum(),
            int(batch.mask.sum()),
        )

    def evaluate(self, network: TaggerNetwork) -> Evaluation:
        found = find_spans(
            self.dev.examples,
            self.dev.windows,
            lambda batch: _scores(network, self.dev, batch).numpy(force=True),
            self.tagset,
            network.head.transitions.numpy(force=True) if isinstance(network.head, CRFHead) else None,
        )
        return score_spans(self.dev.examples, map(unscored, found), per_word=self.per_word)

    def judge(self, dev: Evaluation) -> list[str]:
        if not self.per_word:
            return [] if dev.f1 else ["The model finds none of the dev entities. Add examples, or train for longer."]
        [(commonest, _)] = count_labels(self.train.examples).most_common(1)
        tags = [tag for example in self.dev.examples for tag in labels_of(example)]
        return majority_warnings(dev.accuracy, tags.count(commonest) / len(tags), commonest)

    def graphs(self, network: TaggerNetwork) -> dict[str, GraphPlan]:
        inputs = {"vectors": torch.zeros(*EXAMPLE_SHAPE, self.settings.width), "mask": torch.ones(EXAMPLE_SHAPE) > 0}
        return {"encoder": GraphPlan(network.scores_and_layers, inputs, "tag_scores")}

    def both_scores(self, network: TaggerNetwork, model: Model[Any], inputs: Inputs) -> tuple[Floats, Floats]:
        assert isinstance(model, Tagger)
        batch = inputs.windows.batch(np.arange(len(inputs.windows.lengths)))
        return _scores(network, inputs, batch).numpy()[batch.mask], model._scorer(inputs.tokens)(batch)[batch.mask]


def _scores(network: TaggerNetwork, inputs: Inputs, batch: Batch) -> Tensor:
    return network.score_tags(inputs.embed(network, batch.positions), network.tensor(batch.mask))
