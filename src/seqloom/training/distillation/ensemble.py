"""One teacher or several, speaking with one voice in the student's labels, for as long as the budget lasts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from seqloom.data.example import Example, Span, read_tokens
from seqloom.runtime.decoding.spans import SpanFinder
from seqloom.runtime.engines.tagger import unscored
from seqloom.text.tables import Floats
from seqloom.text.tagset import TagSet
from seqloom.text.windows import Windows
from seqloom.training.distillation.cache import cached_scores
from seqloom.training.distillation.labels import Renaming
from seqloom.training.distillation.teacher import Teacher
from seqloom.training.progress import Reporter

# Texts are sorted by length within a block, and asked for in rounds, each of which reaches the cache as it ends.
_BLOCK_TEXTS = 1024
_ROUND_CHARACTERS = 8000
_LEAST_PROBABILITY = 1e-7


class TeacherEnsemble:
    def __init__(
        self, teachers: Sequence[Teacher], renaming: Renaming, labels: list[str], task: str, reporter: Reporter
    ) -> None:
        self.teachers, self.labels, self._task, self._reporter = teachers, labels, task, reporter
        self.per_word, self.multi_label = teachers[0].per_word, teachers[0].multi_label
        self._matrices = [renaming.matrix(teacher, labels, task) for teacher in teachers]
        known = frozenset(name for teacher in teachers for name in renaming.names(teacher, labels) if name)
        self._annotated = known if len(known) < len(labels) else None
        self.seconds = sum(teacher.seconds_to_fit for teacher in teachers)
        """What the teachers' work has cost. Cached scores count as they did at first, so a rerun stops where it did."""
        self.seconds_now = 0.0
        """The part of the cost of the scores that this run paid."""

    def label(self, examples: Sequence[Example], *, until: float, title: str) -> dict[int, Example]:
        """By its index, each text that is reached before `seconds` passes `until`, and at least one round of them."""
        rounds: list[list[int]] = []
        characters = _ROUND_CHARACTERS * min(teacher.batch_multiple for teacher in self.teachers)
        for start in range(0, len(examples), _BLOCK_TEXTS):
            block = range(start, min(start + _BLOCK_TEXTS, len(examples)))
            own = _rounds(sorted(block, key=lambda index: len(examples[index].text)), examples, characters)
            # Shuffled, or a short budget would meet only short texts.
            rounds += [own[index] for index in np.random.default_rng(0).permutation(len(own))]
        scores: dict[int, Floats] = {}
        for indices in self._reporter.track(rounds, title):
            scores.update(zip(indices, self._ask([examples[index] for index in indices]), strict=True))
            if self.seconds >= until:
                break
        return dict(
            zip(scores, self._answered([examples[index] for index in scores], list(scores.values())), strict=True)
        )

    def _ask(self, examples: list[Example]) -> list[Floats]:
        opinions = []
        for teacher, matrix in zip(self.teachers, self._matrices, strict=True):
            flat, seconds, now = cached_scores(teacher, examples)
            self.seconds += seconds
            self.seconds_now += now
            opinions.append(np.concatenate(flat).reshape(-1, len(matrix)) @ matrix)
        mean = np.clip(np.mean(opinions, axis=0), _LEAST_PROBABILITY, 1)
        if not self.multi_label:
            mean /= mean.sum(axis=1, keepdims=True)
        return np.split(mean, np.cumsum([len(each) // len(matrix) for each in flat])[:-1])

    def _answered(self, examples: list[Example], scores: list[Floats]) -> list[Example]:
        """With the teachers' scores, and the answers that follow from them."""
        answers: list[dict[str, Any]]
        if self._task == "classify":
            chosen = (np.flatnonzero(row > 0.5) if self.multi_label else [row.argmax()] for [row] in scores)
            answers = [
                {"labels": tuple(self.labels[index] for index in own), "multi_label": self.multi_label}
                for own in chosen
            ]
        else:
            found = spans_of(examples, scores, TagSet(self.labels, per_word=self.per_word))
            answers = [{"spans": tuple(spans), "tags": None} for spans in found]
        return [
            replace(example, soft=own, annotated=self._annotated, **answer)
            for example, own, answer in zip(examples, scores, answers, strict=True)
        ]


def spans_of(examples: Sequence[Example], probabilities: Sequence[Floats], tagset: TagSet) -> list[list[Span]]:
    """The best legal reading of each text's (tokens, tags)."""
    tokens = read_tokens(examples, per_word=tagset.per_word)
    scores = np.log(np.maximum(np.concatenate(probabilities), _LEAST_PROBABILITY / 2))
    found = SpanFinder(tagset, None)(examples, tokens, Windows(tokens.bounds, size=256, margin=32), scores)
    return list(map(unscored, found))


def _rounds(indices: list[int], examples: Sequence[Example], characters: int) -> list[list[int]]:
    sizes = np.array([len(examples[index].text) for index in indices])
    round_of = (np.cumsum(sizes) - sizes) // characters
    return [part.tolist() for part in np.split(np.array(indices), np.flatnonzero(np.diff(round_of)) + 1)]
