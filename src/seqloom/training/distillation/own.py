"""One of our own models as a teacher. It runs on ONNX Runtime, as it would for any user."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from seqloom.data.example import Example
from seqloom.errors import InputError
from seqloom.runtime.engines.labeller import Labeller
from seqloom.runtime.loading import open_engine
from seqloom.text.tables import Floats
from seqloom.training.distillation.teacher import Teacher


class OwnTeacher(Teacher):
    batch_multiple = 4

    def __init__(self, path: Path, task: str, *, threads: int) -> None:
        model = open_engine(path, threads=threads)
        if model.task != task or not isinstance(model, Labeller):
            raise InputError(f"--teacher {path}: this model's task is '{model.task}', not '{task}'. Name another.")
        self._model, folder, manifest = model, model.folder, model.manifest
        self.name, self.fingerprint, self.bytes = folder.path.resolve().name, folder.fingerprint, folder.size
        self.labels, self.per_word, self.multi_label = list(manifest.labels), manifest.per_word, manifest.multi_label

    def score(self, examples: Sequence[Example]) -> list[Floats]:
        examples = [replace(each, document=None) for each in examples]  # the cache knows a text without its document
        scored = self._model.scored(examples)
        probabilities = self._model.probabilities(examples, scored).astype(np.float32)
        return np.split(probabilities, scored.tokens.bounds[1:-1]) if self._model.task == "tag" else list(probabilities)
