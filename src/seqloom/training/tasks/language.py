"""Learning to predict the next token.

A run of text is read a window at a time. The state is carried from each window to the next and the gradient is not,
which is truncated backpropagation through time; a convolution's past inputs and attention's cache are carried alike.
"""

import hashlib
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import IO, Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from seqloom.data.prose import open_prose
from seqloom.data.sources import Source
from seqloom.errors import InputError, require_segmenter
from seqloom.evaluation.diagnosis import diagnose_language
from seqloom.evaluation.metrics import Evaluation
from seqloom.io.reading import Reading
from seqloom.nn.encoders.base import State
from seqloom.runtime.engines.base import Engine
from seqloom.runtime.engines.language import LanguageModel
from seqloom.runtime.folder import UNITS
from seqloom.text.runs import Stretch, Stretches
from seqloom.text.tables import Floats
from seqloom.text.units import END, RESERVED, UNKNOWN
from seqloom.training.networks import LanguageNetwork, rebuild
from seqloom.training.progress import Reporter
from seqloom.training.settings import Settings
from seqloom.training.tasks.task import EXAMPLE_SHAPE, NO_DEV_WARNING, EmbeddedBatch, GraphPlan, Task, state_names
from seqloom.training.tasks.token_file import Split, TokenFile
from seqloom.training.tasks.vocabulary import learn_units
from seqloom.training.warm_start.parent import Parent

# Shuffling runs mixes the text far better than a few streams read from end to end would.
_WINDOWS_IN_A_RUN = 8
_DEV_RUN = 4096
_MANY_UNKNOWN = 0.2


class LanguageModelling(Task[LanguageNetwork]):
    name = "lm"
    metric = "loss"

    def __init__(
        self,
        data: Source,
        dev: Source | None,
        reading: Reading,
        scratch: IO[bytes],
        settings: Settings,
        reporter: Reporter,
        parent: Parent | None = None,
    ) -> None:
        files = open_prose(data, reading, stream=settings.stream)
        split = Split(files, settings.dev_share if dev is None else 0)
        if parent is None and settings.segmenter == "jieba":
            if settings.unit == "word" and split.has_chinese:
                require_segmenter()
            else:  # then the model should not need that extra to run
                settings = replace(settings, segmenter="none")
        super().__init__(settings, parent)
        self.loss_divisor = settings.batch_tokens
        self.units = learn_units(split.train(), settings) if parent is None else parent.folder.units()
        if len(self.units) == len(RESERVED):
            raise InputError(
                f"{files[0].name}: too little text: no {settings.unit} is in it {settings.min_count} times. "
                "Add more, or use --set min_count=1."
            )
        self.train = TokenFile(split.train(), self.units, scratch, stream=settings.stream)
        self.dev_files: list[Iterable[str]] = [split.held_out]
        if dev is not None:
            self.dev_files = [*open_prose(dev, reading, stream=settings.stream)]
        elif not "".join(split.held_out).strip():
            self.dev_files = [*files]
            self.warnings.append(NO_DEV_WARNING)
        self.dev = TokenFile(chain.from_iterable(self.dev_files), self.units, scratch, stream=settings.stream)

        self.record = {"examples": int(self.train.counts[END]), "tokens": self.train.size}
        self._shares = (self.train.counts + 0.5) / (self.train.counts + 0.5).sum()
        self._chances = _chances(self._shares, settings.sampled)
        reporter.say(
            f"Training on {self.train.size:,} tokens by {settings.unit}, with a vocabulary of {len(self.units):,}; "
            f"{self.dev.size:,} tokens for dev."
        )
        if (unknown := self.train.counts[UNKNOWN] / self.train.size) > _MANY_UNKNOWN:
            self.warnings.append(
                f"{unknown:.0%} of the training tokens are outside the vocabulary, which flatters the perplexity. "
                "Train anew with a larger vocabulary, or with unit=subword."
            )

    def build(self) -> LanguageNetwork:
        network = LanguageNetwork(self.settings, len(self.units))
        # Starting from each token's share spares the first steps from learning that most are rare.
        network.head.bias.data.copy_(torch.from_numpy(np.log(self._shares)))
        if self.parent is not None:
            network.load_state_dict(rebuild(self.parent.folder).state_dict())
        return network

    def batches(self, random: np.random.Generator, *, least: int) -> Stretches | list[Stretch]:
        window, budget = self.settings.window, self.settings.batch_tokens

        def one_pass() -> Stretches:
            length = _WINDOWS_IN_A_RUN * window
            bounds = self.train.bounds(length, shift=int(random.integers(length)))
            return Stretches(bounds, time=window, budget=budget, random=random)

        if len(first := one_pass()) >= least:
            return first
        repeated = list(first)
        while len(repeated) < least:
            repeated += one_pass()
        return repeated

    def embed(self, network: LanguageNetwork, batch: Stretch) -> EmbeddedBatch:
        def loss(vectors: Tensor) -> Tensor:
            total, state = _loss(network, self.train, batch, vectors, self.carried, self._chances)
            self.carried = tuple(part.detach() for part in state)
            return total

        return EmbeddedBatch(_vectors(network, self.train, batch), loss, int(batch.mask.sum()))

    def evaluate(self, network: LanguageNetwork) -> Evaluation:
        """A stream is read as long runs side by side, which is quick, and loses a little context at each cut."""
        total = 0.0
        state: State = ()
        bounds = self.dev.bounds(_DEV_RUN)
        for stretch in Stretches(bounds, time=self.settings.window, budget=self.settings.batch_tokens):
            loss, state = _loss(network, self.dev, stretch, _vectors(network, self.dev, stretch), state)
            total += loss.item()
        return Evaluation(loss=total / self.dev.size, examples=int(self.dev.counts[END]))

    def digest(self) -> str:
        digest = hashlib.sha256(self.units.to_file())
        for tokens in (self.train, self.dev):
            digest.update(tokens.ids.data)
        return digest.hexdigest()

    def contents(self, network: LanguageNetwork) -> tuple[dict[str, NDArray[Any]], dict[str, bytes]]:
        state = network.encoder.initial_state(1)
        initial = {name: part.numpy() for name, part in zip(state_names(state), state, strict=True)}
        return network.to_tensors() | initial, {UNITS: self.units.to_file()}

    def manifest_fields(self) -> dict[str, Any]:
        return {"labels": [], "vocabulary": len(self.units), "settings": self.settings.to_dict(self.name)}

    def graphs(self, network: LanguageNetwork) -> dict[str, GraphPlan]:
        inputs = {"vectors": torch.zeros(*EXAMPLE_SHAPE, self.settings.width)}
        return {
            "encoder": GraphPlan(network.step, inputs, "log_probs", network.encoder.initial_state(EXAMPLE_SHAPE[0]))
        }

    def trials(self, network: LanguageNetwork, model: Engine[Any]) -> Iterator[tuple[Floats, Floats]]:
        """One pass over whole rows, against the saved graph reading them in pieces and then by single tokens."""
        assert isinstance(model, LanguageModel)
        stepper = model.stepper
        for rows in (3, 1):
            ids = np.resize(self.train.ids[:150], (rows, 50)).astype(np.intp)
            expected, state = network(network.tensor(ids)).log_softmax(dim=-1).numpy(), stepper.initial_state(rows)
            for piece in np.split(np.arange(49), [1, 8, 10]):
                found, state = stepper.step(ids[:, piece], state)
                yield expected[:, piece], found
        yield expected[0, -1], stepper.step_one(int(ids[0, -1]), state)[0]

    def evaluate_saved(self, model: Engine[Any]) -> Evaluation:
        assert isinstance(model, LanguageModel)
        return replace(diagnose_language(*model.score_lines(chain.from_iterable(self.dev_files))), rule=None)

    def closing(self, saved: Evaluation, model: Engine[Any], threads: int) -> dict[str, Any]:
        closing = super().closing(saved, model, threads)
        if self.parent is not None:
            before = self.evaluate_saved(LanguageModel(self.parent.folder, threads=threads))
            closing |= {"init": self.parent.folder.fingerprint, "dev_before": before.to_dict()}
        return closing

    def judge(self, dev: Evaluation) -> list[str]:
        constant = -float(self.dev.counts @ np.log(self._shares)) / self.dev.size
        if dev.loss is not None and dev.loss < constant:
            return []
        return [
            f"The model does not beat the tokens' frequencies, which alone give a dev perplexity of "
            f"{math.exp(constant):,.1f}. Add text, and check that the dev text is of the same kind."
        ]


def _vectors(network: LanguageNetwork, tokens: TokenFile, stretch: Stretch) -> Tensor:
    return network.embed(network.tensor(tokens.ids[stretch.positions].astype(np.int64)))


def _loss(
    network: LanguageNetwork,
    tokens: TokenFile,
    stretch: Stretch,
    vectors: Tensor,
    state: State,
    chances: Tensor | None = None,
) -> tuple[Tensor, State]:
    """Summed over the stretch; and the state after it."""
    fresh = stretch.fresh or not state  # a process's share of the batches may begin inside a run
    layers, state = network.read(vectors, network.encoder.initial_state(len(vectors)) if fresh else state)
    states = layers[-1][network.tensor(stretch.mask)]
    targets = network.tensor(tokens.ids[stretch.positions[stretch.mask] + 1].astype(np.int64))
    chances = None if chances is None else chances.to(network.device)
    with network.lower_precision():
        return network.head.loss(states, network.embedding.weight, targets, chances), state


def _chances(shares: NDArray[np.float64], sampled: int) -> Tensor | None:
    """Of each token being drawn for a sampled softmax, or None for a full one. The commonest always are."""
    if not 0 < sampled < len(shares):
        return None
    weights = np.sqrt(shares)
    return torch.from_numpy(np.minimum(sampled * weights / weights.sum(), 1)).float()
