"""What the training loop and the export need from a task, and the preparation that all tasks share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Generic, NamedTuple, TypeVar

import torch
from numpy.typing import NDArray
from torch import Tensor

from seqloom.data.corpus import Corpus, labels_of
from seqloom.data.example import Example
from seqloom.data.metrics import Evaluation
from seqloom.data.split import hold_out
from seqloom.display import printable
from seqloom.errors import InputError
from seqloom.nn.embedding import RowChanges
from seqloom.runtime.model import Model, truncation_report
from seqloom.text.features import Occurrences
from seqloom.text.tables import Floats, Pretrained, pretrained_width
from seqloom.text.windows import Indices
from seqloom.training.inheritance import Parent
from seqloom.training.inputs import Inputs, learn_vocabulary, read_tokens
from seqloom.training.networks import Network
from seqloom.training.progress import Reporter
from seqloom.training.settings import Settings
from seqloom.vectors.choice import choose_sources, load_source

TaskNetwork = TypeVar("TaskNetwork", bound=Network)

# Past this, more dev data chooses the epoch no better, and is only missing from train.
_MOST_HELD_OUT = 5000
_LITTLE_COVERAGE = 0.6
EXAMPLE_SHAPE = (2, 71)
"""Of the inputs that the exporter traces. It would fix for good any axis that a stride or a block shrank to 1."""


class GraphPlan(NamedTuple):
    """A method of the network to export. Its inputs vary in their first two axes."""

    method: Callable[..., Tensor | tuple[Tensor, ...]]
    inputs: dict[str, Tensor]
    output: str
    """The name of the first output. Any others are the encoder's layers."""


class Lesson(NamedTuple):
    """A batch, cut at the embedding's output so that the loop can ask for the loss of other vectors too."""

    vectors: Tensor
    loss: Callable[[Tensor], Tensor]
    """Summed over the batch."""


class Task(ABC, Generic[TaskNetwork]):
    name: str
    metric: str
    """The field of `Evaluation` that picks the best epoch."""
    lengths: Indices
    """The tokens in each unit that a batch is made of."""

    def __init__(
        self, corpus: Corpus, dev: Corpus | None, settings: Settings, reporter: Reporter, parent: Parent | None = None
    ) -> None:
        self.settings, self.parent = settings, parent
        kind = corpus if parent is None else parent.manifest
        self.per_word, self.multi_label = kind.per_word, kind.multi_label
        corpus.check_kind(per_word=self.per_word, multi_label=self.multi_label)
        self.labels = [] if parent is None else list(parent.manifest.labels)
        self.labels += sorted({label for each in corpus.examples for label in labels_of(each)}.difference(self.labels))
        self.warnings: list[str] = []
        """What the model's owner should know later too. These are saved, so they name no file."""
        self.check(corpus, reporter)
        train_examples, dev_examples = self._split(corpus, dev, reporter)

        tokens = read_tokens(train_examples, settings, per_word=self.per_word, limit=settings.truncate)
        if settings.truncate:
            excess = [len(example.tokenize(per_word=self.per_word)) - settings.truncate for example in train_examples]
            dropped = [count for count in excess if count > 0]
            self.warnings.append(truncation_report(sum(dropped), len(dropped)))
        reporter.say(
            f"Training on {len(train_examples):,} texts ({len(tokens.form_at):,} tokens) with {len(self.labels):,} "
            f"labels{f' in {corpus.scheme} tags' if corpus.scheme else ''}; {len(dev_examples):,} texts for dev."
        )
        self.pretrained = self._load_vectors(tokens, reporter) if parent is None else parent.folder.pretrained()
        # Without a pretrained vector, a hidden word leaves much less to go on.
        self.word_dropout = settings.word_dropout if self.pretrained else settings.word_dropout / 4
        self.vocabulary = learn_vocabulary(tokens, settings)
        if parent is not None:
            self.vocabulary = parent.widened(self.vocabulary)
        self.sizes = {"pretrained_width": pretrained_width(self.pretrained), "features": len(self.vocabulary)}
        self.train = Inputs(train_examples, tokens, self.vocabulary, self.pretrained)
        self.dev = self.inputs(dev_examples)
        self._check_vectors(reporter)

    def _load_vectors(self, tokens: Occurrences, reporter: Reporter) -> list[Pretrained]:
        tables = []
        for source in choose_sources(self.settings.vectors, tokens.windows.strings):
            reporter.say(f"Vectors: {printable(source)}")
            tables.append(load_source(source, width=self.settings.vector_width, limit=self.settings.vector_limit))
        return tables

    def _check_vectors(self, reporter: Reporter) -> None:
        self.coverage = self.train.coverage() if self.pretrained else None
        if self.coverage is not None and self.coverage < _LITTLE_COVERAGE:
            self.warnings.append(
                f"The vectors cover only {self.coverage:.1%} of the words in the training data. Check that they are "
                "for its language and script, or raise vector_limit."
            )
            reporter.warn(self.warnings[-1])
        for name, needed in (("word_features", "nothing to read"), ("freeze", "no vectors to train")):
            if not self.pretrained and not getattr(self.settings, name):
                raise InputError(f"{name}=false: without pretrained vectors there is {needed}. Leave it out.")

    def build(self) -> TaskNetwork:
        network = self._new_network()
        if not self.settings.freeze:
            for each, rows in zip(self.pretrained, self.train.used_rows(), strict=True):
                network.changes.append(
                    RowChanges(rows=torch.from_numpy(rows), table_rows=len(each.table.scales), width=each.table.width)
                )
        return network

    def keep_changes(self, network: TaskNetwork) -> None:
        """Move what training added to the pretrained vectors out of the network, and into their tables."""
        if network.changes:
            self.pretrained = [
                replace(each, table=each.table.moved(rows, change.changes.weight[1:].numpy(force=True)))  # type: ignore[union-attr,index]
                for each, rows, change in zip(self.pretrained, self.train.used_rows(), network.changes, strict=True)
            ]
            del network.changes[:]

    def inputs(self, examples: Sequence[Example]) -> Inputs:
        tokens = read_tokens(examples, self.settings, per_word=self.per_word)
        return Inputs(examples, tokens, self.vocabulary, self.pretrained)

    def _split(self, corpus: Corpus, dev: Corpus | None, reporter: Reporter) -> tuple[list[Example], list[Example]]:
        for warning in corpus.warnings:
            reporter.warn(warning)
        if dev is not None:
            dev.check_kind(per_word=self.per_word, multi_label=self.multi_label)
            if not any(labels_of(example) for example in dev.examples):
                raise InputError(
                    f"{dev.name}: nothing in it is labelled, so it cannot tell a good epoch from a bad one. "
                    "Give another --dev file, or none."
                )
            for warning in dev.warnings_for(self.labels):
                reporter.warn(warning)
            return corpus.examples, dev.examples
        share = min(self.settings.dev_share, _MOST_HELD_OUT / len(corpus.examples))
        train, held = hold_out(corpus.examples, share=share, seed=self.settings.seed)
        if any(labels_of(example) for example in held):
            return train, held
        self.warnings.append(
            "There was too little data to hold any out, so the dev scores are on the training data and say "
            "nothing about new text. Add examples, or give --dev."
        )
        return corpus.examples, corpus.examples

    def tensors(self) -> dict[str, NDArray[Any]]:
        """What the runtime needs besides the network's weights."""
        return {"features.keys": self.vocabulary.keys}

    @abstractmethod
    def check(self, corpus: Corpus, reporter: Reporter) -> None:
        """Refuse data that nothing can be learned from."""

    @abstractmethod
    def _new_network(self) -> TaskNetwork: ...

    @abstractmethod
    def lesson(self, network: TaskNetwork, units: Indices) -> Lesson: ...

    @abstractmethod
    def evaluate(self, network: TaskNetwork) -> Evaluation:
        """On dev."""

    @abstractmethod
    def judge(self, dev: Evaluation) -> list[str]:
        """Warnings about a model that does no better than a constant answer."""

    @abstractmethod
    def graphs(self, network: TaskNetwork) -> dict[str, GraphPlan]: ...

    @abstractmethod
    def both_scores(self, network: TaskNetwork, model: Model[Any], inputs: Inputs) -> tuple[Floats, Floats]:
        """The scores of the same texts from PyTorch and from the saved model."""


def majority_warnings(accuracy: float | None, constant: float, answer: str) -> list[str]:
    if accuracy is not None and accuracy > constant:
        return []
    return [
        f"The model does not beat the majority class: always answering '{answer}' scores {constant:.1%} on dev, "
        f"and it scores {accuracy:.1%}. Add examples of the other labels, and check that the labels are right."
    ]
