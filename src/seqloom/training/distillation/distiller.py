"""From teachers and unlabelled text to the data that a student learns from."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from seqloom.data.corpus import Corpus, corpus_of, count_labels
from seqloom.data.example import Example
from seqloom.errors import InputError, counted, require_extra
from seqloom.io.findings import Findings
from seqloom.io.reading import Reading
from seqloom.runtime.folder import MANIFEST, locate
from seqloom.training.checkpoint import Checkpoint
from seqloom.training.distillation.augmenting import augmented
from seqloom.training.distillation.comparison import Comparison
from seqloom.training.distillation.ensemble import TeacherEnsemble
from seqloom.training.distillation.labels import Renaming
from seqloom.training.distillation.own import OwnTeacher
from seqloom.training.distillation.plan import DistillationPlan
from seqloom.training.distillation.pool import make_pool, read_unlabelled
from seqloom.training.distillation.teacher import Teacher
from seqloom.training.loop import Loop
from seqloom.training.progress import Reporter, Silence
from seqloom.training.settings import Settings
from seqloom.training.soft_targets import SoftTargets
from seqloom.training.tasks.labelled import SMALL_DATA, LabelledTask
from seqloom.training.tasks.pretrained import Init
from seqloom.training.warm_start.parent import Parent

# Shares of the budget, at most.
_FOR_FITTING, _FOR_DEV, _FOR_FIRST_TEXTS = 0.5, 0.1, 0.3
_FIRST_TEXTS = 5000
_FIRST_EPOCHS = 5
_RANKED_AT_ONCE = 20_000
_MUCH_TEACHING = 5_000_000
"""Characters."""
_WITH_MUCH_TEACHING = {"dropout": 0.05, "feature_dropout": 0.05, "word_dropout": 0.25}
_AGREEMENT_WARNING = (
    "With no labelled data, the dev scores measure agreement with the teacher, not with the truth. "
    "Give --dev some labelled texts to learn how good both are."
)


@dataclass(frozen=True, kw_only=True)
class Distiller:
    distillation: DistillationPlan
    kind: type[LabelledTask[Any]]
    settings: Settings
    init: Init
    reading: Reading
    threads: int
    device: torch.device
    reporter: Reporter

    def prepare(self, corpus: Corpus | None, dev: Corpus | None) -> LabelledTask[Any]:
        """The task, with what the teachers labelled in it. All that can be refused is, before they begin."""
        budget, warnings, seeds = 60 * self.distillation.minutes, [], {}
        first = None if corpus is None else self.kind(corpus, dev, self.settings, self.reporter, self.init)
        pool = self._pool(first, dev)
        ensemble = self._ensemble(first, dev)
        if first is None:
            seeds = self._label(ensemble, pool[:_FIRST_TEXTS], until=budget * _FOR_FIRST_TEXTS)
            pool = [example for index, example in enumerate(pool) if index not in seeds]
            corpus = corpus_of("the teacher's answers", list(seeds.values()), per_word=ensemble.per_word)
            first = self.kind(corpus, dev, self.settings, self.reporter, self.init, SoftTargets(ensemble.labels))
            warnings = [_AGREEMENT_WARNING] * (dev is None)

        comparison = Comparison(ensemble, first, seconds=budget * _FOR_DEV)
        if sum(len(example.text) for example in pool) * comparison.seconds_per_character > budget - ensemble.seconds:
            pool = self._most_doubtful_first(pool, first)
        taught = list(self._label(ensemble, pool, until=budget).values()) if pool and ensemble.seconds < budget else []
        if pool and not taught:
            warnings.append("The budget ran out before the teacher reached the unlabelled text. Raise --budget.")
        self.reporter.say(
            f"The teacher labelled {len(taught):,} of {counted(len(pool), 'text')}. Its work comes to "
            f"{ensemble.seconds / 60:.1f} minutes, of which its scores in this run took "
            f"{ensemble.seconds_now / 60:.1f}."
        )
        task = self._student(first, _settings_for(first, taught), SoftTargets(ensemble.labels, taught))
        task.warnings[:] = first.warnings + warnings
        spent = {"texts": len(seeds) + len(taught), "minutes": ensemble.seconds / 60}
        task.compare = lambda model: {"distillation": comparison.record(model) | spent}
        return task

    def _student(self, first: LabelledTask[Any], settings: Settings, taught: SoftTargets) -> LabelledTask[Any]:
        """On the same split as `first`, which has reported on the data already."""
        train, dev = (corpus_of("", list(each.examples), per_word=first.per_word) for each in (first.train, first.dev))
        init = self.init if settings.has_backbone == first.settings.has_backbone else None
        task = self.kind(train, dev, settings, Silence(), init, taught)
        task.record, task.is_small = first.record, len(task.dev.examples) <= SMALL_DATA / 10
        return task

    def _pool(self, first: LabelledTask[Any] | None, dev: Corpus | None) -> list[Example]:
        labelled = [] if first is None else list(first.train.examples)
        known = labelled + list(first.dev.examples if first else dev.examples if dev else ())
        findings = Findings()
        if self.distillation.unlabelled is None:
            self.reporter.say("There is no --unlabelled text, so the teacher gets variations on the training texts.")
            texts = augmented(labelled)
        else:
            # The flags for reading are about the labelled files, if there are any.
            own = Reading(encoding=self.reading.encoding, learned_columns=self.reading.text_columns)
            reading = own if labelled else self.reading
            texts = read_unlabelled(
                self.distillation.unlabelled, reading, findings, by_sentence=self.kind.name == "tag"
            )
        # Spacing that only the teacher's texts had would let the student keep two minds.
        pool = make_pool(texts, known=known, real_spacing=not labelled or any(each.real_spacing for each in labelled))
        self.reporter.findings(findings)
        if not pool and self.distillation.unlabelled is not None:
            raise InputError("--unlabelled: every text in it is in the labelled data. Give other text, or none.")
        return pool

    def _ensemble(self, first: LabelledTask[Any] | None, dev: Corpus | None) -> TeacherEnsemble:
        renaming = Renaming(self.distillation.labels)
        opened = [self._open(source, first) for source in self.distillation.teachers]
        ready = [each for each in opened if isinstance(each, Teacher)]
        renaming.check_used(ready)
        labels = self._labels_from(ready[0], renaming, dev) if first is None else first.labels
        for teacher in ready:
            _check_kind(teacher, first or ready[0])
            renaming.matrix(teacher, labels, self.kind.name)  # refuses a mismatch before minutes go to fitting
        teachers = [each if isinstance(each, Teacher) else each() for each in opened]
        return TeacherEnsemble(teachers, renaming, labels, self.kind.name, self.reporter)

    def _labels_from(self, teacher: Teacher, renaming: Renaming, dev: Corpus | None) -> list[str]:
        """The student's labels, where there is no labelled training data."""
        old = list(self.init.manifest.labels) if isinstance(self.init, Parent) else []
        wanted = [] if dev is None else sorted(count_labels(dev.examples))
        named = set(renaming.names(teacher, old + wanted)) - {""}
        return old + sorted({*named, *wanted} - {*old})

    def _open(self, source: str, first: LabelledTask[Any] | None) -> Teacher | Callable[[], Teacher]:
        """A ready teacher or, for a plain encoder, the work that will make one."""
        folder, task = locate(Path(source).expanduser()), self.kind.name
        if (folder / MANIFEST).exists():
            return OwnTeacher(folder, task, threads=self.threads)
        require_extra("A Hugging Face teacher", "teachers", ["transformers"])
        from seqloom.training.distillation.fitting import fit_teacher
        from seqloom.training.distillation.hub import HubTagger, HubTeacher
        from seqloom.training.distillation.transformer import Transformer

        transformer = Transformer(source, task)
        if transformer.is_ready:
            transformer.load()
            return (HubTagger if task == "tag" else HubTeacher)(transformer, self.device)
        if first is None:
            raise InputError(
                f"--teacher {source}: a plain encoder must first be fitted to labels. Name a labelled file."
            )
        seconds = 60 * self.distillation.minutes * _FOR_FITTING / len(self.distillation.teachers)
        return lambda: fit_teacher(transformer, first, self.device, seconds=seconds, reporter=self.reporter)

    def _label(self, ensemble: TeacherEnsemble, pool: list[Example], *, until: float) -> dict[int, Example]:
        left = (until - ensemble.seconds) / 60
        self.reporter.say(f"Asking the teacher about {counted(len(pool), 'text')}, for {left:.1f} minutes at most.")
        return ensemble.label(pool, until=until, title="teacher")

    def _most_doubtful_first(self, pool: list[Example], first: LabelledTask[Any]) -> list[Example]:
        """By the doubts of a quick student. It is the same whatever the settings, so that runs share the cache."""
        self.reporter.say("The budget will not cover all the text, so a first student picks what it is least sure of.")
        kept = {name: getattr(self.settings, name) for name in ("vectors", "truncate")}
        kept["vectors"] = "auto" if first.backbone else kept["vectors"]
        quick = (
            self.settings
            if self.init and not first.backbone
            else Settings.for_task(self.kind.name, {"preset": "fast", **kept})
        )
        brief = replace(quick, epochs=_FIRST_EPOCHS, adversarial=0, seed=0)
        student = self._student(first, brief, SoftTargets(first.labels))
        torch.manual_seed(0)
        network = Loop(student, student.build(), Checkpoint(), Silence()).fit()
        starts = self.reporter.track(range(0, len(pool), _RANKED_AT_ONCE), "choosing texts")
        with torch.no_grad():
            doubts = [
                student.doubts(network, student.inputs(pool[start : start + _RANKED_AT_ONCE])) for start in starts
            ]
        return [pool[index] for index in np.argsort(-np.concatenate(doubts), kind="stable")]


def _settings_for(first: LabelledTask[Any], taught: list[Example]) -> Settings:
    """A small tagger cannot learn so much text by heart, and hiding its inputs would only waste its room."""
    settings = first.settings
    if first.name != "tag" or settings.has_backbone or sum(len(each.text) for each in taught) < _MUCH_TEACHING:
        return settings
    lower: dict[str, Any] = {name: min(getattr(settings, name), most) for name, most in _WITH_MUCH_TEACHING.items()}
    return replace(settings, **{name: value for name, value in lower.items() if name not in settings.given})


def _check_kind(teacher: Teacher, wanted: Teacher | LabelledTask[Any]) -> None:
    def kind(each: Teacher | LabelledTask[Any]) -> str:
        return "a tag for each word" if each.per_word else "several labels a text" if each.multi_label else ""

    if kind(teacher) != kind(wanted):
        odd = f"it gives {kind(teacher)}, unlike" if kind(teacher) else f"it does not give {kind(wanted)}, as in"
        raise InputError(f"--teacher {teacher.name}: {odd} the data or the first teacher. Name another.")
