"""A Hugging Face token or sequence classifier as a teacher."""

import time
import warnings
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import torch

from seqloom.data.example import Example, read_tokens
from seqloom.errors import InputError
from seqloom.text.schemes import OUTSIDE
from seqloom.text.tables import Floats
from seqloom.text.windows import join_middles
from seqloom.training.distillation.alignment import Scheme, speaking_pieces, with_words, word_starts
from seqloom.training.distillation.teacher import Teacher
from seqloom.training.distillation.transformer import Transformer

_BATCH_PIECES = 1024
_PROBE_CHARACTERS = 2000
_MOST_DRIFT = 0.005
"""The mean probability that a cheaper kind of number may move from one answer to another."""


def _in_bfloat16(model: Any) -> Any:
    return deepcopy(model).to(torch.bfloat16)


def _in_int8(model: Any) -> Any:
    with warnings.catch_warnings(action="ignore"):
        quantising: Any = torch.ao.quantization
        return quantising.quantize_dynamic(model, {torch.nn.Linear: quantising.per_channel_dynamic_qconfig})


_CHEAPER: dict[str, list[Callable[[Any], Any]]] = {"cpu": [_in_bfloat16, _in_int8], "cuda": [_in_bfloat16]}


class HubTeacher(Teacher):
    def __init__(self, transformer: Transformer, device: torch.device) -> None:
        self._transformer, self._device, self._prepared = transformer, device, False
        self.name, self.bytes, self.fingerprint = transformer.name, transformer.bytes, transformer.digest()
        self.batch_multiple = 16 if device.type == "cuda" else 1
        config = transformer.model.to(device).config
        self.labels = [str(config.id2label[index]) for index in range(config.num_labels)]
        self.multi_label = config.problem_type == "multi_label_classification"

    def prepare(self, examples: Sequence[Example]) -> None:
        """Turn to the first cheaper kind of number that is faster on this processor, and sound for this model."""
        if self._prepared:
            return
        self._prepared, exact = True, self._transformer.model
        share = max(_PROBE_CHARACTERS // len(examples), 200)
        probe = [Example(example.text[:share]) for example in examples[: _PROBE_CHARACTERS // share]]

        def trial(model: Any) -> tuple[float, Floats]:
            self._transformer.model = model
            self.score(probe)  # the first call prepares kernels
            started = time.perf_counter()
            scores = np.vstack(self.score(probe))
            return time.perf_counter() - started, scores

        before, expected = trial(exact)
        for convert in _CHEAPER[self._device.type]:
            try:
                seconds, found = trial(convert(exact))
            except (RuntimeError, AttributeError):  # this build of PyTorch has no such kernels
                continue
            if seconds < 0.8 * before and np.abs(found - expected).sum() / 2 < _MOST_DRIFT * len(found):
                return
        self._transformer.model = exact

    @torch.inference_mode()
    def score(self, examples: Sequence[Example]) -> list[Floats]:
        """A long text gets the mean of its windows' logits."""
        pieces = self._transformer.cut([example.text for example in examples])
        logits = np.zeros((len(examples), len(self.labels)), dtype=np.float32)
        for batch in pieces.windows.batches(_BATCH_PIECES * self.batch_multiple):
            np.add.at(logits, pieces.owners(batch), self._transformer.logits(pieces, batch).numpy(force=True))
        mean = torch.from_numpy(logits / pieces.windows.counts[:, None]).float()
        return list((mean.sigmoid() if self.multi_label else mean.softmax(dim=1)).numpy())


class HubTagger(HubTeacher):
    """One that we `fitted` has learned BIO tags on our own tokens, even if they stand for a tag on each word."""

    def __init__(self, transformer: Transformer, device: torch.device, *, fitted: bool = False) -> None:
        super().__init__(transformer, device)
        self._tags, self._fitted = self.labels, fitted
        self.per_word = OUTSIDE not in self._tags
        self._scheme = Scheme(self._tags)
        self.labels = self._scheme.labels
        if not self.labels:
            raise InputError(f"--teacher {self.name}: its only tag is O. Name another.")

    @torch.inference_mode()
    def score(self, examples: Sequence[Example]) -> list[Floats]:
        pieces = self._transformer.cut([example.text for example in examples])
        batches = pieces.windows.batches(_BATCH_PIECES * self.batch_multiple)
        found = (self._transformer.logits(pieces, batch).softmax(dim=-1).numpy(force=True) for batch in batches)
        probabilities = join_middles(batches, found, width=len(self._tags))
        tokens = read_tokens(examples, per_word=self.per_word)
        worded = examples if self._fitted else list(map(with_words, examples))
        ends = pieces.extents[:, 1]
        speaking, continues = speaking_pieces(worded, tokens, ends, pieces.bounds, per_word=self.per_word)
        probabilities = probabilities[speaking]
        if not self.per_word:  # a word that the teacher's tokenizer dropped, such as a control character, is no name
            unread = ~continues & ((ends[speaking] <= tokens.starts) | (pieces.extents[speaking, 0] >= tokens.ends))
            probabilities[unread[word_starts(continues)]] = np.array(self._tags) == OUTSIDE
        return np.split(self._scheme.to_our_tags(probabilities, continues, tokens.bounds), tokens.bounds[1:-1])
