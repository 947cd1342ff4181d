"""Teacher and student side by side, on the same dev texts."""

import random
import time
from typing import Any

from seqloom.evaluation.metrics import Evaluation, score_classes, score_spans
from seqloom.runtime.engines.labeller import Labeller
from seqloom.training.distillation.ensemble import TeacherEnsemble
from seqloom.training.tasks.labelled import LabelledTask


class Comparison:
    """The teacher's half is measured at once, on as many texts as `seconds` allow."""

    def __init__(self, ensemble: TeacherEnsemble, task: LabelledTask[Any], *, seconds: float) -> None:
        self._names, self._bytes = (
            [each.name for each in ensemble.teachers],
            sum(each.bytes for each in ensemble.teachers),
        )
        self._metric = task.metric
        dev, before = task.dev.examples, ensemble.seconds
        order = random.Random(0).sample(range(len(dev)), len(dev))
        reached = ensemble.label([dev[index] for index in order], until=before + seconds, title="teacher on dev")
        # Back in their own order, which keeps each document together.
        answers = dict(sorted((order[nth], answer) for nth, answer in reached.items()))
        self._examples, self._seconds = [dev[index] for index in answers], ensemble.seconds - before
        self.seconds_per_character = self._seconds / max(sum(len(each.text) for each in self._examples), 1)
        if task.name == "tag":
            spans = (each.spans or () for each in answers.values())
            self._theirs = score_spans(self._examples, spans, per_word=task.per_word)
        else:
            labels = (each.labels or () for each in answers.values())
            self._theirs = score_classes(self._examples, labels, multi_label=task.multi_label)

    def record(self, student: Labeller[Any]) -> dict[str, Any]:
        def side(evaluation: Evaluation, seconds: float, size: int) -> dict[str, float]:
            speed = len(self._examples) / max(seconds, 1e-9)
            return {"score": getattr(evaluation, self._metric), "texts_a_second": speed, "bytes": size}

        started = time.perf_counter()
        results = student.predict(self._examples)
        seconds = time.perf_counter() - started
        return {
            "teachers": self._names,
            "dev_texts": len(self._examples),
            "teacher": side(self._theirs, self._seconds, self._bytes),
            "student": side(student.score(self._examples, results), seconds, student.folder.size),
        }
