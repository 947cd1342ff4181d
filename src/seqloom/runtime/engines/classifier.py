"""One label, or several, for the whole of a text."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from seqloom.data.example import Example
from seqloom.evaluation.calibration import Doubles
from seqloom.evaluation.diagnosis import Prediction
from seqloom.evaluation.metrics import Evaluation, score_classes
from seqloom.runtime.engines.labeller import Labeller, Scored
from seqloom.runtime.results import DECIMALS, Classified, MultiLabelled, with_scores
from seqloom.text.features import Vocabulary
from seqloom.text.ngrams import NGrams
from seqloom.text.occurrences import Occurrences
from seqloom.text.tables import Floats
from seqloom.text.windows import BATCH_TOKENS, Windows, group_by_length


class Classifier(Labeller[Classified | MultiLabelled]):
    @cached_property
    def _ngrams(self) -> NGrams | None:
        tensors = self.folder.tensors
        return (
            NGrams(Vocabulary(tensors["ngrams.keys"]), tensors["ngrams.rarity"]) if "ngrams.keys" in tensors else None
        )

    def logits(self, tokens: Occurrences, windows: Windows) -> Floats:
        """(texts, labels). The encoder sums up each window, and the head each text's windows."""
        # With nothing to read, a text gets the labels' shares in the training data.
        logits = np.tile(self.folder.tensors["prior"], (len(windows.counts), 1))
        groups = group_by_length(windows.lengths, BATCH_TOKENS)
        if not groups:
            return logits
        pooled = list(self.encode(tokens, list(map(windows.batch, groups))))
        summaries = np.concatenate(pooled)[np.argsort(np.concatenate(groups))]
        for texts in group_by_length(windows.counts, BATCH_TOKENS):
            own, mask = windows.of_texts(texts)
            logits[texts] = self._graphs["head"](summaries=summaries[own], mask=mask)

        if self._ngrams is not None:
            bags, table = self._ngrams.bags(tokens), self.folder.table("votes.table.weight")
            for text, (start, end) in enumerate(pairwise(bags.bounds.tolist())):
                if windows.counts[text]:
                    votes = np.einsum("n,nl->l", bags.weights[start:end], table[bags.rows[start:end]])
                    logits[text] = (logits[text] + votes + self.folder.tensors["votes.bias"]) / 2
        return logits

    def scored(self, examples: Sequence[Example]) -> Scored:
        tokens, windows = self.inputs.read(examples)
        return Scored(tokens, windows, self.logits(tokens, windows))

    def probabilities(self, examples: Sequence[Example], scored: Scored) -> Doubles:
        logits = self.calibration.slope * scored.scores.astype(np.float64)
        if self.manifest.multi_label:
            return np.exp(-np.logaddexp(0, -logits))
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    def _answer(
        self, examples: Sequence[Example], scored: Scored, *, min_score: float
    ) -> list[Classified | MultiLabelled]:
        found, names = self.probabilities(examples, scored).round(DECIMALS), np.array(self.labels, dtype=object)
        if self.manifest.multi_label:
            order = np.argsort(-found, axis=1, kind="stable")
            counts = ((found > 0.5) & (found >= min_score)).sum(axis=1).tolist()
            return [
                with_scores(
                    MultiLabelled(text=each.text, id=each.id, labels=names[own[:count]].tolist(), scores={}), names, row
                )
                for each, own, count, row in zip(examples, order, counts, found, strict=True)
            ]
        best = zip(names[found.argmax(axis=1)].tolist(), found.max(axis=1).tolist(), strict=True)
        return [
            with_scores(
                Classified(
                    text=each.text, id=each.id, label=label if score >= min_score else None, score=score, scores={}
                ),
                names,
                row,
            )
            for each, (label, score), row in zip(examples, best, found, strict=True)
        ]

    def score(self, examples: Sequence[Example], results: Sequence[Classified | MultiLabelled]) -> Evaluation:
        return score_classes(examples, map(_labels, results), multi_label=self.manifest.multi_label)

    def prediction(self, result: Classified | MultiLabelled) -> Prediction:
        return Prediction(_labels(result), result.scores)

    @property
    def kind(self) -> str:
        return "multi-label" if self.manifest.multi_label else "one label"


def _labels(result: Classified | MultiLabelled) -> list[str]:
    return result.labels if isinstance(result, MultiLabelled) else list(filter(None, [result.label]))
