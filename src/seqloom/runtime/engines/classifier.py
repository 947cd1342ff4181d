"""One label, or several, for the whole of a text."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from seqloom.data.example import Example
from seqloom.evaluation.calibration import Doubles
from seqloom.evaluation.diagnosis import Prediction
from seqloom.runtime.engines.labeller import Labeller, Scored
from seqloom.runtime.familiarity import known_share, nearness, tempered, usual_by_label
from seqloom.runtime.results import DECIMALS, Classified, MultiLabelled, with_scores
from seqloom.text.features import Vocabulary
from seqloom.text.ngrams import NGrams
from seqloom.text.occurrences import Occurrences
from seqloom.text.tables import Floats
from seqloom.text.windows import BATCH_TOKENS, Windows, group_by_length

_VOTES_AT_ONCE = 2**17


class Classifier(Labeller[Classified | MultiLabelled]):
    @cached_property
    def known(self) -> Vocabulary:
        """Among its keys are those of the words and the pairs of words that training met."""
        return Vocabulary(self.folder.tensors.get("ngrams.keys", self.folder.tensors["features.keys"]))

    @cached_property
    def ngrams(self) -> NGrams | None:
        rarity = self.folder.tensors.get("ngrams.rarity")
        return None if rarity is None else NGrams(self.known, rarity)

    @cached_property
    def _usual(self) -> Floats:
        return usual_by_label(self.labels, self.manifest.familiarity, self.manifest.added_familiarity)

    def logits(self, tokens: Occurrences, windows: Windows) -> tuple[Floats, Floats]:
        """(texts, labels), and each window's summary. The head joins a text's."""
        # With nothing to read, a text gets the labels' shares in the training data.
        logits = np.tile(self.folder.tensors["prior"], (len(windows.counts), 1))
        groups = group_by_length(windows.lengths, BATCH_TOKENS)
        if not groups:
            return logits, logits[:0]
        pooled = list(self.encode(tokens, list(map(windows.batch, groups))))
        summaries = np.concatenate(pooled)[np.argsort(np.concatenate(groups))]
        for texts in group_by_length(windows.counts, BATCH_TOKENS):
            own, mask = windows.of_texts(texts)
            logits[texts] = self._graphs["head"](summaries=summaries[own], mask=mask)
        if self.ngrams is not None:
            logits = np.where(windows.counts[:, None] > 0, (logits + self.votes(tokens)) / 2, logits)
        return logits, summaries

    def votes(self, tokens: Occurrences) -> Floats:
        """(texts, labels): the n-grams' logits."""
        assert self.ngrams is not None
        (bounds, rows, weights), table = self.ngrams.bags(tokens), self.folder.table("votes.table.weight")
        votes, sizes = np.tile(self.folder.tensors["votes.bias"], (len(bounds) - 1, 1)), np.diff(bounds)
        weights = weights * table.scales[rows]
        for texts in group_by_length(sizes, _VOTES_AT_ONCE // table.width):
            entries = bounds[texts, None] + np.arange(sizes[texts[-1]])
            shares = weights.take(entries, mode="clip") * (entries < bounds[texts + 1, None])
            codes = table.codes.take(rows.take(entries, mode="clip"), axis=0).astype(np.float32)
            votes[texts] += (shares[:, None] @ codes)[:, 0]
        return votes

    def scored(self, examples: Sequence[Example]) -> Scored:
        tokens, windows = self.inputs.read(examples)
        logits, summaries = self.logits(tokens, windows)
        if self.manifest.familiarity and len(tokens):
            read = windows.counts > 0
            if (centres := self.folder.tensors.get("centres")) is None:
                familiarity = known_share(tokens, self.known)[read]
            else:
                firsts, sizes = (np.cumsum(windows.counts) - windows.counts)[read], np.exp(summaries[:, -1:])
                means = np.add.reduceat(sizes * summaries[:, :-1], firsts) / np.add.reduceat(sizes, firsts)
                familiarity = nearness(means, centres, logits[read])
            logits[read] = tempered(logits[read], familiarity, self._usual)
        return Scored(tokens, windows, logits)

    def probabilities(self, examples: Sequence[Example], scored: Scored) -> Doubles:
        return self.calibration.of_logits(scored.scores, multi_label=self.manifest.multi_label)

    def doubts(self, examples: Sequence[Example]) -> Doubles:
        """Not tempered by familiarity, or junk would seem the most worth labelling."""
        logits = self.scored(examples).scores if self.folder.parts else self.logits(*self.inputs.read(examples))[0]
        found = self.calibration.of_logits(logits, multi_label=self.manifest.multi_label)
        if self.manifest.multi_label:
            return np.minimum(found, 1 - found).sum(axis=1)
        second, first = np.partition(found, -2, axis=1)[:, -2:].T
        return 1 - (first - second)

    def _answer(
        self, examples: Sequence[Example], scored: Scored, *, min_score: float
    ) -> list[Classified | MultiLabelled]:
        found, names = self.probabilities(examples, scored).round(DECIMALS), np.array(self.labels, dtype=object)
        if self.manifest.multi_label:
            order = np.argsort(-found, axis=1, kind="stable")
            # A model whose threshold was not fitted never went below one half, and answers as it always did.
            lowest = -1 if min_score and self.manifest.threshold else self.manifest.threshold or 0.5
            counts = ((found > lowest) & (found >= min_score)).sum(axis=1).tolist()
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

    def prediction(self, result: Classified | MultiLabelled) -> Prediction:
        return Prediction(_labels(result), result.scores)

    @property
    def kind(self) -> str:
        return "multi-label" if self.manifest.multi_label else "one label"


def _labels(result: Classified | MultiLabelled) -> list[str]:
    return result.labels if isinstance(result, MultiLabelled) else list(filter(None, [result.label]))
