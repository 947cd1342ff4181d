"""The one split that every candidate trains and is scored on."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import chain, islice
from typing import IO, Any, NamedTuple

import numpy as np

from seqloom.data.corpus import corpus_of, count_labels
from seqloom.data.loading import load_corpus
from seqloom.data.prose import open_prose
from seqloom.errors import InputError
from seqloom.evaluation.diagnosis import diagnose
from seqloom.evaluation.metrics import Evaluation, judged
from seqloom.evaluation.paired import Tally, tally
from seqloom.io.reading import Reading
from seqloom.runtime.engines.base import Engine
from seqloom.runtime.engines.labeller import Labeller
from seqloom.runtime.engines.language import LanguageModel
from seqloom.text.units import END
from seqloom.text.windows import Indices
from seqloom.training.progress import Reporter, Silence
from seqloom.training.settings import Settings
from seqloom.training.tasks.classification import Classification
from seqloom.training.tasks.language import LanguageModelling
from seqloom.training.tasks.tagging import Tagging
from seqloom.training.tasks.task import NO_DEV_WARNING, Task

_TIMED_TOKENS = 10_000


class Data(NamedTuple):
    """Each split is a list of paths or rows, so that it can be read again."""

    train: list[Any]
    dev: list[Any] | None
    test: list[Any] | None
    reading: Reading


class SharedSplit(ABC):
    first: Task[Any]
    """The baseline's, which has reported on the data."""
    lengths: Indices
    """The tokens in each dev text."""
    texts: Sequence[str]
    """The first of the dev texts, at least."""
    test_characters = 0

    @abstractmethod
    def task(self, settings: Settings) -> Task[Any]: ...

    @abstractmethod
    def tally(self, model: Engine[Any]) -> tuple[Tally, Evaluation]:
        """On dev."""

    def timed_texts(self) -> tuple[Sequence[str], int]:
        """Some dev texts, and their tokens."""
        count = min(int(np.searchsorted(np.cumsum(self.lengths), _TIMED_TOKENS)) + 1, len(self.texts))
        return self.texts[:count], int(self.lengths[:count].sum())


class LabelledSplit(SharedSplit):
    def __init__(self, name: str, data: Data, settings: Settings, reporter: Reporter) -> None:
        self._kind = Tagging if name == "tag" else Classification
        corpus = load_corpus(data.train, data.reading, name)
        dev = None if data.dev is None else load_corpus(data.dev, data.reading, name, corpus.findings)
        self._table_cache: dict[Any, Any] = {}
        self.first = self._first = first = self._kind(corpus, dev, settings, reporter, table_cache=self._table_cache)
        self.lengths, self.texts = np.diff(first.dev.tokens.bounds), [each.text for each in first.dev.examples]
        if data.test is not None:  # read now only so that a fault in it does not come after all the work
            test = load_corpus(data.test, data.reading, name)
            test.check_kind(per_word=first.per_word, multi_label=first.multi_label)
            self.test_characters = sum(len(each.text) for each in test.examples)

    def task(self, settings: Settings) -> Task[Any]:
        first = self._first
        train, dev = (corpus_of("", list(each.examples), per_word=first.per_word) for each in (first.train, first.dev))
        task = self._kind(train, dev, settings, Silence(), table_cache=self._table_cache)
        task.record, task.is_small = first.record | task.record, first.is_small
        return task

    def tally(self, model: Engine[Any]) -> tuple[Tally, Evaluation]:
        assert isinstance(model, Labeller)
        first, examples = self._first, self._first.dev.examples
        results = model.predict(examples)
        pairs = [
            judged(example, model.prediction(each).answers) for example, each in zip(examples, results, strict=True)
        ]
        labels = sorted({*first.labels, *count_labels(examples)})
        return tally(pairs, first.metric, labels, per_word=first.per_word), model.score(examples, results)

    def diagnosis(self, model: Engine[Any]) -> Evaluation:
        assert isinstance(model, Labeller)
        examples = self._first.dev.examples
        return diagnose(examples, model.predictions(examples), model.kind)


class LanguageSplit(SharedSplit):
    def __init__(self, data: Data, scratch: IO[bytes], settings: Settings, reporter: Reporter) -> None:
        self._data, self._scratch = data, scratch
        self.first = self._first = LanguageModelling(data.train, data.dev, data.reading, scratch, settings, reporter)
        self.lengths = np.diff(np.flatnonzero(self._first.dev.ids == END))
        self.texts = "".join(islice(self._blocks(), _TIMED_TOKENS)).split("\n")[:-1]
        if data.test is not None:
            blocks = chain.from_iterable(open_prose(data.test, data.reading, stream=settings.stream))
            self.test_characters = sum(map(len, blocks))

    def _blocks(self) -> chain[str]:
        return chain.from_iterable(self._first.dev_files)

    def task(self, settings: Settings) -> Task[Any]:
        return LanguageModelling(
            self._data.train, self._data.dev, self._data.reading, self._scratch, settings, Silence()
        )

    def tally(self, model: Engine[Any]) -> tuple[Tally, Evaluation]:
        assert isinstance(model, LanguageModel)
        evaluation, lines = model.score_lines(self._blocks())
        return (lines * [-1, 1]).T[..., None], evaluation


def open_split(task: str, data: Data, scratch: IO[bytes], settings: Settings, reporter: Reporter) -> SharedSplit:
    split = (
        LanguageSplit(data, scratch, settings, reporter)
        if task == "lm"
        else LabelledSplit(task, data, settings, reporter)
    )
    if NO_DEV_WARNING in split.first.warnings:
        raise InputError(
            "There is too little data to hold any out, and so nothing to compare on. Add more, or give --dev."
        )
    return split
