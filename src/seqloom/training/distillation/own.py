"""One of our own models as a teacher."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from seqloom.data.example import Example
from seqloom.errors import InputError
from seqloom.runtime.engines.classifier import Classifier
from seqloom.runtime.engines.tagger import Tagger
from seqloom.runtime.folder import Folder
from seqloom.text.tables import Floats
from seqloom.text.windows import join_middles
from seqloom.training.distillation.teacher import Teacher
from seqloom.training.networks import TaggerNetwork, rebuild


class _OwnTeacher(Teacher):
    def __init__(self, folder: Folder) -> None:
        manifest = folder.manifest
        self.name, self.fingerprint, self.bytes = folder.path.resolve().name, folder.fingerprint, folder.size
        self.labels, self.per_word, self.multi_label = list(manifest.labels), manifest.per_word, manifest.multi_label


class _OwnClassifier(_OwnTeacher):
    def __init__(self, folder: Folder, threads: int) -> None:
        super().__init__(folder)
        self._model = Classifier(folder, threads=threads)

    def score(self, examples: Sequence[Example]) -> list[Floats]:
        return list(self._model.probabilities(*self._model.inputs.read(examples)).astype(np.float32))


class _OwnTagger(_OwnTeacher):
    def __init__(self, folder: Folder, threads: int) -> None:
        super().__init__(folder)
        network = rebuild(folder)
        assert isinstance(network, TaggerNetwork)
        self._model, self._head = Tagger(folder, threads=threads), network.head

    @torch.no_grad()
    def score(self, examples: Sequence[Example]) -> list[Floats]:
        tokens, windows = self._model.inputs.read(examples)
        batches = windows.batches()
        marginals = (
            self._head.log_marginals(torch.from_numpy(scores), torch.from_numpy(batch.mask)).exp().numpy()
            for batch, scores in zip(batches, self._model.encode(tokens, batches), strict=True)
        )
        probabilities = join_middles(batches, marginals, width=self._head.linear.out_features)
        return np.split(probabilities, tokens.bounds[1:-1])


def own_teacher(path: Path, task: str, *, threads: int) -> Teacher:
    folder = Folder(path)
    if folder.manifest.task != task:
        raise InputError(
            f"--teacher {path}: this model's task is '{folder.manifest.task}', not '{task}'. Name another."
        )
    return (_OwnTagger if task == "tag" else _OwnClassifier)(folder, threads)
