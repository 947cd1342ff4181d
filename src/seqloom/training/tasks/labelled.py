"""The preparation that tagging and classification share: the dev split, tokens, features and pretrained vectors."""

import hashlib
import json
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import cycle
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from seqloom.data.checks import check_training_data
from seqloom.data.corpus import Corpus, count_labels, reading_summary
from seqloom.data.example import Example, read_tokens, recased
from seqloom.data.split import text_keys
from seqloom.errors import InputError, counted
from seqloom.evaluation.calibration import Calibration
from seqloom.evaluation.diagnosis import Prediction, assess
from seqloom.evaluation.metrics import Evaluation
from seqloom.nn.embedding import RowChanges
from seqloom.runtime.engines.base import Engine, truncation_report
from seqloom.runtime.engines.labeller import Labeller
from seqloom.runtime.folder import BACKBONE_PIECES, table_tensors
from seqloom.text.features import Vocabulary
from seqloom.text.occurrences import Occurrences
from seqloom.text.tables import Floats, Pretrained, pretrained_width
from seqloom.text.windows import Indices, Mask, group_by_length
from seqloom.training.backbones.feeding import BackboneFeed
from seqloom.training.networks import FeatureNetwork
from seqloom.training.progress import Reporter
from seqloom.training.settings import Settings
from seqloom.training.soft_targets import SoftTargets
from seqloom.training.tasks.dev import interval_warnings, split
from seqloom.training.tasks.inputs import Inputs, learn_vocabulary
from seqloom.training.tasks.pretrained import Init, load_backbone, load_vectors, with_best_backbone
from seqloom.training.tasks.task import NO_DEV_WARNING, Settled, Task
from seqloom.training.warm_start.forgetting import beside_parent
from seqloom.training.warm_start.parent import Parent
from seqloom.training.warm_start.pretraining import Pretraining
from seqloom.vectors.coverage import LITTLE_COVERAGE, cover

TaskNetwork = TypeVar("TaskNetwork", bound=FeatureNetwork)

SMALL_DATA = 3000
"""Texts."""
_STEADY_DEV = 30_000
"""Tokens. The score on so many seldom dips by chance, so training need not wait long for it to rise again."""
# An epoch takes the labelled data, and a fresh sample of the teacher's: this many times as much, or this many batches.
_TAUGHT_MULTIPLE = 3
_LEAST_TAUGHT_BATCHES = 300


class LabelledTask(Task[TaskNetwork]):
    loss_divisor = 32  # about the texts in a batch
    lengths: Indices
    """The tokens in each unit that a batch is made of."""
    is_taught: Mask
    """Whether each unit has a teacher's scores in place of labels."""
    is_probe = False
    longest_text = 0
    """The most tokens that the network can read at once, if it reads whole texts."""

    def __init__(
        self,
        corpus: Corpus,
        dev: Corpus | None,
        settings: Settings,
        reporter: Reporter,
        init: Init = None,
        taught: SoftTargets = SoftTargets(),  # noqa: B008
        table_cache: dict[Any, Pretrained] | None = None,
    ) -> None:
        """`table_cache` keeps the pretrained tables for other tasks on the same data."""
        parent = init if isinstance(init, Parent) else None
        settings = with_best_backbone(self.name, corpus, settings, may_probe=False)
        if settings.probe != self.is_probe:
            raise InputError(
                "probe: such a model has no epochs, so it takes no teacher and is not compared. Leave it out."
            )
        super().__init__(settings, parent)
        self._pretraining = init if isinstance(init, Pretraining) else None
        self._inherited: list[str] = []
        if settings.frozen_epochs and settings.freeze and self._pretraining is None:
            raise InputError("frozen_epochs: the vectors are frozen throughout. Add freeze=false, or leave it out.")
        kind = corpus if parent is None else parent.manifest
        self.per_word, self.multi_label = kind.per_word, kind.multi_label
        corpus.check_kind(per_word=self.per_word, multi_label=self.multi_label)
        shown = {*count_labels(corpus.examples), *taught.labels}
        self.labels = sorted(shown) if parent is None else parent.labels_with(shown)
        self.check(corpus)
        self._check_lengths(corpus.examples + ([] if dev is None else dev.examples))
        if dev is not None:
            dev.check_kind(per_word=self.per_word, multi_label=self.multi_label)
        train_examples, dev_examples = self._split(corpus.examples, dev)
        self._report_data(corpus, dev, reporter)
        self.is_small = len(corpus.examples) <= SMALL_DATA
        self.will_learn_dev = self.is_small and dev is None and train_examples is not dev_examples
        self.has_old_data = parent is not None and parent.is_taught_again(corpus.examples)
        self.held_out: Sequence[Example] = dev_examples
        self.held_out_predictions: list[Prediction] = []
        self.trusts_dev = NO_DEV_WARNING not in self.warnings
        """Whether dev is like what the model will meet. If not, it keeps what its parent had settled."""
        if parent is not None:
            self._inherit_settled(parent)
        self._taught, self.own_count, self._has_learned_dev = taught, len(train_examples), False
        train_examples = self._with_extras(train_examples)
        tokens = read_tokens(train_examples, per_word=self.per_word, limit=settings.truncate)
        if settings.truncate:
            self.warnings.append(truncation_report(int(tokens.dropped.sum()), int(np.count_nonzero(tokens.dropped))))
        dev_note = "" if self.is_probe and dev is None else f"; {counted(len(dev_examples), 'text')} for dev"
        own_count = self.own_count if self.is_probe or taught.as_labelled else len(train_examples)
        reporter.say(
            f"Training on {counted(own_count, 'text')} ({counted(int(tokens.bounds[own_count]), 'token')}) with "
            f"{counted(len(self.labels), 'label')}{dev_note}."
        )
        tables = {} if table_cache is None else table_cache
        self.pretrained = load_vectors(settings, init, train_examples, tokens, tables, reporter)
        if settings.has_backbone:
            self.backbone = load_backbone(settings, init, len(tokens), dev_examples, reporter)
            self.settings = replace(settings, width=self.backbone.table.width) if settings.probe else settings
        # Without a pretrained vector, a hidden word leaves much less to go on.
        self.word_dropout = settings.word_dropout if self.pretrained or self.backbone else settings.word_dropout / 4
        self.vocabulary = learn_vocabulary(tokens, settings)
        if parent is not None:
            self.vocabulary = parent.widened(self.vocabulary)
        width = self.backbone.table.width if self.backbone else pretrained_width(self.pretrained)
        self.sizes = {"pretrained_width": width, "features": len(self.vocabulary)}
        self.train, self.dev = self._inputs(train_examples, tokens), self.inputs(dev_examples)
        if len(self.dev.tokens) >= _STEADY_DEV and "patience" not in settings.given:
            self.settings = replace(self.settings, patience=min(settings.patience, 3))
        self._check_vectors(reporter)
        if columns := corpus.parts[0].text_columns:
            self.record["text_columns"] = columns
        self._use_train()

    def _use_train(self) -> None:
        is_soft = np.array([example.soft is not None for example in self.train.examples])
        self.is_taught = is_soft & (not self._taught.as_labelled)
        self._prepare()

    def _with_extras(self, own: Sequence[Example]) -> list[Example]:
        cases = cycle((str.upper, str.lower))
        copies = [recased(each, case) for each, case in zip(own, cases, strict=False) if self._taught.in_any_case]
        return [*own, *copies, *self._extra_examples(), *self._taught.examples]

    def _extra_examples(self) -> list[Example]:
        return []

    def _inherit_settled(self, parent: Parent) -> None:
        manifest, is_shown = parent.manifest, count_labels(self.held_out).keys() & {*parent.labels}
        is_flattered = parent.has_learned(self.held_out).mean() > 0.5 and not (self.is_probe and self.has_old_data)
        if is_flattered or len(is_shown) < len(parent.labels) / 2 or not self.trusts_dev:
            calibration = Calibration(*manifest.calibration)
            self.settled = Settled(calibration, manifest.consistency, manifest.threshold, manifest.familiarity)
            self.trusts_dev = False

    def _check_lengths(self, examples: list[Example]) -> None:
        longest = self.longest_text
        if not longest or 0 < self.settings.truncate <= longest:
            return
        for example in examples:
            if len(example.text) > longest and (count := len(example.tokenize())) > longest:
                raise InputError(
                    f"{example.place}: has {count:,} tokens, and the limit for a text to train on is {longest:,}. "
                    "Split it, or learn from the start of each text with --set truncate=10000."
                )

    def _report_data(self, corpus: Corpus, dev: Corpus | None, reporter: Reporter) -> None:
        """What `check` would say, in brief. The two share their findings."""
        for part in corpus.parts + ([] if dev is None else dev.parts):
            reporter.say(reading_summary(part.to_dict()))
        check_training_data(corpus, dev, inherited=self.labels)
        reporter.findings(corpus.findings)

    def _check_vectors(self, reporter: Reporter) -> None:
        coverage = cover(self.pretrained, self.train.tokens)[0] if self.pretrained else None
        coverage = self.train.feed.known_share if self.train.feed else coverage
        own_count = self.own_count if self.is_probe or self._taught.as_labelled else len(self.train.examples)
        self.record = {"examples": own_count, "coverage": coverage}
        if coverage is not None and coverage < LITTLE_COVERAGE:
            self.warnings.append(
                f"The vectors cover only {coverage:.1%} of the words in the training data. Check that they are "
                "for its language and script, or raise vector_limit."
            )
            reporter.warn(self.warnings[-1])
        for name, needed in (("word_features", "nothing to read"), ("freeze", "no vectors to train")):
            if not (self.pretrained or self.backbone) and not getattr(self.settings, name):
                raise InputError(f"{name}=false: without pretrained vectors there is {needed}. Leave it out.")

    def build(self) -> TaskNetwork:
        network = self._new_network()
        if self._pretraining is not None:
            self._inherited = self._pretraining.copy_weights(network)
        if not self.settings.freeze:
            self._changed_rows = self.train.used_rows()
            for each, rows in zip(self.pretrained, self._changed_rows, strict=True):
                network.changes.append(
                    RowChanges(rows=torch.from_numpy(rows), table_rows=len(each.table.scales), width=each.table.width)
                )
        return network

    def _with_backbone(self, network: TaskNetwork) -> TaskNetwork:
        if self.backbone and self.settings.freeze:
            network.mix = nn.Parameter(torch.zeros(self.backbone.network.shape.layers + 1))
        elif self.backbone:
            network.backbone = deepcopy(self.backbone.network).train()
        return network

    def begin(self, network: TaskNetwork, reporter: Reporter) -> None:
        for feed in filter(None, (self.train.feed, self.dev.feed)):
            feed.is_exact = False
            if self.settings.freeze:
                feed.keep(network.device, reporter)

    def waiting(self, network: TaskNetwork) -> list[nn.Parameter]:
        backbone = network.backbone.parameters() if network.backbone else ()
        return [*network.changes.parameters(), *backbone, *map(network.get_parameter, self._inherited)]

    def batches(self, random: np.random.Generator, *, least: int) -> list[Indices]:
        """Each holds units of similar length, and either labelled ones or a teacher's."""

        def passes_over(wanted: Mask) -> list[Indices]:
            found: list[Indices] = []
            while len(found) < least and self.lengths[wanted].any():
                order = np.argsort(self.lengths * random.uniform(0.9, 1.1, len(self.lengths)), kind="stable")
                groups = group_by_length(self.lengths, self.settings.batch_tokens, order[wanted[order]])
                found += [groups[index] for index in random.permutation(len(groups))]
            return found

        labelled, taught = passes_over(~self.is_taught), passes_over(self.is_taught)
        if not (labelled and taught):
            return labelled or taught
        mixed = labelled + taught[: max(_TAUGHT_MULTIPLE * len(labelled), _LEAST_TAUGHT_BATCHES)]
        return [mixed[index] for index in random.permutation(len(mixed))]

    def _keep_changes(self, network: TaskNetwork) -> None:
        """Move what training added to the pretrained vectors out of the network, and into their tables."""
        if network.changes:
            self.pretrained = [
                replace(each, table=each.table.moved(rows, change.changes.weight[1:].numpy(force=True)))  # type: ignore[union-attr,index]
                for each, rows, change in zip(self.pretrained, self._changed_rows, network.changes, strict=True)
            ]
            del network.changes[:]

    def inputs(self, examples: Sequence[Example]) -> Inputs:
        tokens = read_tokens(examples, per_word=self.per_word, limit=self.longest_text)
        return self._inputs(examples, tokens)

    def _inputs(self, examples: Sequence[Example], tokens: Occurrences) -> Inputs:
        for_tags = self.name == "tag"
        feed = (
            BackboneFeed(self.backbone, examples, tokens, self.settings, for_tags=for_tags) if self.backbone else None
        )
        return Inputs(examples, tokens, self.settings, self.vocabulary, self.pretrained, feed)

    def _split(self, examples: list[Example], dev: Corpus | None) -> tuple[list[Example], list[Example]]:
        train, held = split(examples, dev, self.settings)
        self.warnings += [NO_DEV_WARNING] * (train is held)
        return train, held

    def digest(self) -> str:
        digest = hashlib.sha256()
        for example in (*self.train.examples, *self.dev.examples):
            annotated = None if example.annotated is None else sorted(example.annotated)
            content = example.text, example.words, example.real_spacing, example.spans, annotated, example.labels
            content += (example.document,) if self.backbone else ()  # type: ignore[assignment]
            digest.update(json.dumps(content).encode() + (b"" if example.soft is None else example.soft.tobytes()))
        digest.update(b"" if self._pretraining is None else self._pretraining.folder.fingerprint.encode())
        return digest.hexdigest()

    def contents(self, network: TaskNetwork) -> tuple[dict[str, NDArray[Any]], dict[str, bytes]]:
        self._keep_changes(network)
        if self.backbone is None:
            return network.to_tensors() | self.tensors(), {}
        network.backbone = network.backbone or self.backbone.network
        tensors = network.to_tensors() | self.tensors() | table_tensors("backbone.table", self.backbone.table)
        return tensors, {BACKBONE_PIECES: self.backbone.tokenizer_json.encode()}

    def manifest_fields(self) -> dict[str, Any]:
        vectors = ",".join(each.source for each in self.pretrained)
        vectors = vectors or ("onehot" if self.settings.vectors == "onehot" else "none")
        settings = self.settings.to_dict(self.name) | {"vectors": vectors}
        fields = {
            "labels": self.labels,
            "per_word": self.per_word,
            "multi_label": self.multi_label,
            "settings": settings,
        }
        if self.backbone:
            settings["backbone"], fields["backbone"] = self.backbone.name, self.backbone.network.shape._asdict()
        return fields

    def trials(self, network: TaskNetwork, model: Engine[Any]) -> Iterator[tuple[Floats, Floats]]:
        words, window = self.train.tokens.forms, self.settings.window
        for lengths in ([1], [7, 1, 19, 2, window, 2 * window + 5]):
            texts = [
                " ".join(words[(start * 31 + n) % len(words)] for n in range(length))
                for start, length in enumerate(lengths)
            ]
            yield self.both_scores(network, model, self.inputs([Example(text) for text in texts]))

    @property
    def kind(self) -> str:
        """Names its scoring rule."""
        if self.name == "tag":
            return "per-word" if self.per_word else "entities"
        return "multi-label" if self.multi_label else "one label"

    @torch.no_grad()
    def settle(self, network: TaskNetwork) -> None:
        self.held_out_predictions = self.held_out_predictions or self._settle(network)

    @torch.no_grad()
    def take_in_dev(self, network: TaskNetwork) -> TaskNetwork:
        """Make the dev texts training data too, and give the network rows for what they bring."""
        own = [*self.train.examples[: self.own_count], *self.dev.examples]
        examples, old = self._with_extras(own), self.vocabulary
        tokens = read_tokens(examples, per_word=self.per_word, limit=self.settings.truncate)
        self.vocabulary = Vocabulary(np.union1d(old.keys, learn_vocabulary(tokens, self.settings).keys))
        self.record["examples"] += len(self.dev.examples)
        self.own_count, self._has_learned_dev, self.train = len(own), True, self._inputs(examples, tokens)
        self._use_train()
        table = network.embedding.features
        rows = table.weight.new_zeros(len(self.vocabulary), table.embedding_dim)
        rows[np.append(0, self.vocabulary.rows(old.keys))] = table.weight
        network.embedding.features = nn.Embedding.from_pretrained(rows, freeze=False, padding_idx=0, sparse=True)
        for weight in self.waiting(network):
            weight.requires_grad_(self.settings.epochs > self.settings.frozen_epochs)
        return network

    def evaluate_saved(self, model: Engine[Any]) -> Evaluation:
        assert isinstance(model, Labeller)
        self._saved_predictions = model.predictions(self.dev.examples)
        return assess(self.dev.examples, self._saved_predictions, self.kind)

    def closing(self, saved: Evaluation, model: Engine[Any], threads: int) -> dict[str, Any]:
        """Once a model has learned the dev texts, only its earlier answers on them say anything."""
        is_learned = self._has_learned_dev or self.held_out is not self.dev.examples
        predictions = self.held_out_predictions if is_learned else self._saved_predictions
        dev = assess(self.held_out, predictions, self.kind) if is_learned else saved
        closing = super().closing(dev, model, threads)
        if is_learned:
            closing["learned_dev"] = True
            closing["warnings"] += interval_warnings(dev, self.metric, has_folds=self.is_probe)
        if self.parent is not None:
            before, warnings = beside_parent(
                self.parent,
                self.held_out,
                predictions,
                has_old_data=self.has_old_data,
                is_afresh=self.is_probe,
                threads=threads,
            )
            closing |= {"init": self.parent.folder.fingerprint, "dev_before": before.to_dict()}
            closing["warnings"] += warnings
        return closing

    def tensors(self) -> dict[str, NDArray[Any]]:
        """What the runtime needs besides the network's weights."""
        own = np.unique(text_keys(self.train.examples[: self.own_count]))
        old = self.parent.folder.tensors.get("texts.keys", own) if self.parent else own
        return {"features.keys": self.vocabulary.keys, "texts.keys": np.union1d(own, old)}

    @abstractmethod
    def check(self, corpus: Corpus) -> None:
        """Refuse data that nothing can be learned from."""

    @abstractmethod
    def _prepare(self) -> None:
        """Set the metric and the lengths, and make the targets."""

    @abstractmethod
    def _settle(self, network: TaskNetwork) -> list[Prediction]:
        """Set `settled`, if dev can be trusted, and give the answers on dev."""

    @abstractmethod
    def predictions(self, network: TaskNetwork, inputs: Inputs) -> list[Prediction]:
        """As the saved model would give them."""

    @abstractmethod
    def doubts(self, network: TaskNetwork, inputs: Inputs) -> Floats:
        """For each text, how much a teacher's answer would be worth: the errors to expect, for its cost."""

    @abstractmethod
    def _new_network(self) -> TaskNetwork: ...

    @abstractmethod
    def both_scores(self, network: TaskNetwork, model: Engine[Any], inputs: Inputs) -> tuple[Floats, Floats]:
        """The scores of the same texts from PyTorch and from the saved model."""
