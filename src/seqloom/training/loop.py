"""The one training loop.

The learning rate is constant, and the model is a running average of the weights over about the last epoch.
That does the work of a decaying rate without knowing in advance when early stopping will end the run.
Only a backbone's training has a rate that rises and falls.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from seqloom.errors import DivergenceError
from seqloom.evaluation.printing import named_score
from seqloom.training.adversary import objective
from seqloom.training.checkpoint import Checkpoint
from seqloom.training.networks import Network
from seqloom.training.optimiser import Optimiser
from seqloom.training.process_group import Objective, ProcessGroup
from seqloom.training.progress import Reporter
from seqloom.training.settings import Settings
from seqloom.training.tasks.task import LEAST_STEPS, Task

CHECKPOINT_SECONDS = 60

_AVERAGE_EVERY = 8
_WARMING = 0.08
_LEAST_LAST_STEPS = 20
_WEIGHTS_A_THREAD = 1_000_000
_LEAST_GAIN = 0.01
"""As a share of the errors that are left. A smaller gain is kept, but is no reason to go on."""


@dataclass
class Progress:
    """How far the run has come."""

    steps: int = 0
    steps_in_epoch: int = 0
    loss_in_epoch: float = 0.0
    tokens_in_epoch: int = 0
    history: list[dict[str, Any]] = field(default_factory=list)
    best_epoch: int = 0
    epochs_without_gain: int = 0


class Loop:
    def __init__(
        self,
        task: Task[Any],
        network: Network,
        checkpoint: Checkpoint,
        reporter: Reporter,
        group: ProcessGroup | None = None,
    ) -> None:
        self.task = task
        self.group = group or ProcessGroup()
        self.network = network
        self.average, self.best = network.copy().eval(), network.copy().eval()
        self.optimiser = Optimiser(network, task.settings)
        self.progress = Progress()
        self._size = max(sum(weight.numel() for weight in network.parameters()) / 2e7, 1)
        """A large network's checkpoint takes seconds to write, so it is written less often."""
        self.checkpoint = checkpoint
        self.reporter = reporter

    def fit(self, should_stop: Callable[[Progress], bool] = lambda _: False) -> Network:
        """Train until dev stops improving, and give the best epoch's network. Each step first asks `should_stop`."""
        self.task.begin(self.network, self.reporter)
        with _useful_threads(self.network):
            return self._epochs(should_stop)

    def _epochs(self, should_stop: Callable[[Progress], bool]) -> Network:
        settings, progress, group = self.task.settings, self.progress, self.group
        while len(progress.history) < settings.epochs and progress.epochs_without_gain < settings.patience:
            epoch, started = len(progress.history) + 1, time.monotonic()
            random = np.random.default_rng([settings.seed, epoch])
            batches = self.task.batches(random, least=LEAST_STEPS * group.size)
            for weight in self.task.waiting(self.network):
                weight.requires_grad_(epoch > settings.frozen_epochs)
            own, learner, saved = group.share(len(batches)), group.learner(self.network), started
            if group.size > 1:
                # A checkpoint holds the main process's state alone, so a group's epoch needs nothing of the one before.
                torch.manual_seed(random.integers(2**62) + group.rank)
                self.task.carried = ()
            for index in self.reporter.track(own[progress.steps_in_epoch :], f"epoch {epoch}"):
                if should_stop(progress):
                    return self.best
                self._step(learner, batches[index], steps_per_epoch=len(own), rate=self._rate(len(own)))
                if group.size == 1 and time.monotonic() - saved > CHECKPOINT_SECONDS * self._size:
                    self._save()
                    saved = time.monotonic()
            del learner  # with its hooks on the weights
            self._end_epoch(epoch)
            self._save()
            entry, mark = progress.history[-1], "  best" if progress.best_epoch == epoch else ""
            self.reporter.say(
                f"epoch {epoch:>2}  loss {entry['loss']:.4f}  dev {named_score(self.task.metric, entry['dev'])}  "
                f"{time.monotonic() - started:.0f} s{mark}"
            )
        return self.best

    def finish(self) -> Network:
        """A short run with no dev data to stop it, for a network that has learned nearly all that it will."""
        settings, group, is_large = self.task.settings, self.group, self.network.backbone is not None
        random = np.random.default_rng([settings.seed, 0])
        torch.manual_seed(random.integers(2**62) + group.rank)
        self.task.begin(self.network.train(), self.reporter)
        epochs = [self.task.batches(random, least=_LEAST_LAST_STEPS) for _ in range(1 if is_large else 2)]
        batches = [own[index] for own in epochs for index in group.share(len(own))]
        learner = group.learner(self.network)
        with _useful_threads(self.network):
            for step in self.reporter.track(range(len(batches)), "all the data"):
                rate = _rising_and_falling((step + 0.5) / len(batches)) / 2
                self._step(learner, batches[step], steps_per_epoch=len(batches), rate=rate)
        return self.network.eval()

    def record(self) -> dict[str, Any]:
        """What the manifest says of the training."""
        story = {"metric": self.task.metric, "best_epoch": self.progress.best_epoch, "history": self.progress.history}
        return self.task.record | story

    def _step(self, learner: Callable[[Objective], Tensor], batch: Any, *, steps_per_epoch: int, rate: float) -> None:
        progress, own_loss, own_tokens = self.progress, 0.0, 0

        def learn() -> Tensor:
            nonlocal own_loss, own_tokens
            embedded = self.task.embed(self.network, batch)
            nudge = 0 if embedded.taught else self.task.settings.adversarial
            total, loss = objective(embedded, nudge=nudge, scale=self.group.size / self.task.loss_divisor)
            own_loss, own_tokens = loss.item(), embedded.tokens
            return total

        learner(learn).backward()
        loss, tokens = self.group.sum(own_loss, own_tokens)
        if not (math.isfinite(loss) and self.optimiser.step(rate)):
            self.checkpoint.discard()  # it would only lead here again
            raise DivergenceError(
                f"epoch {len(progress.history) + 1}, step {progress.steps_in_epoch + 1}: the loss is no longer "
                "finite, so training stopped. The learning rate is probably too high: try --set learning_rate="
                f"{min(self.task.settings.learning_rate / 10, Settings.learning_rate):g}."
            )
        progress.steps += 1
        progress.steps_in_epoch += 1
        progress.loss_in_epoch += loss
        progress.tokens_in_epoch += int(tokens)
        if progress.steps % _AVERAGE_EVERY == 0:
            # Early on the average spans only the last fifth of the steps, to forget the random start.
            share = min(1.0, _AVERAGE_EVERY / min(steps_per_epoch, progress.steps / 5))
            with torch.no_grad():
                for mean, weight in zip(self.average.parameters(), self.network.parameters(), strict=True):
                    mean.lerp_(weight, share)

    def _rate(self, steps_per_epoch: int) -> float:
        """As a share of the peak. Large first steps would wreck a backbone, and its few epochs are known beforehand."""
        if self.network.backbone is None:
            return 1.0
        done = (
            len(self.progress.history) + (self.progress.steps_in_epoch + 0.5) / steps_per_epoch
        ) / self.task.settings.epochs
        return _rising_and_falling(done)

    @torch.no_grad()
    def _end_epoch(self, epoch: int) -> None:
        progress = self.progress
        [score] = self.group.sum(
            getattr(self.task.evaluate(self.average), self.task.metric) if self.group.is_main else 0
        )
        sign = -1 if self.task.metric == "loss" else 1
        earlier = [sign * entry["dev"] for entry in progress.history]
        # A small dev set often ties, and the later of equals has learned more.
        if sign * score >= max(earlier, default=-math.inf):
            self.best.load_state_dict(self.average.state_dict())
            progress.best_epoch = epoch
        last_gain = earlier[-1 - progress.epochs_without_gain] if earlier else -math.inf
        least = _LEAST_GAIN * (1 - score) if sign > 0 else 0
        progress.epochs_without_gain = 0 if sign * score > last_gain + least else progress.epochs_without_gain + 1
        loss, tokens = progress.loss_in_epoch / progress.tokens_in_epoch, progress.tokens_in_epoch
        progress.history.append({"epoch": epoch, "loss": loss, "dev": score, "tokens": tokens})
        progress.steps_in_epoch, progress.loss_in_epoch, progress.tokens_in_epoch = 0, 0.0, 0

    def _save(self) -> None:
        on_gpu = self.network.device.type == "cuda"
        parts = {name: network.state_dict() for name, network in self._networks().items()}
        parts["optimiser"] = self.optimiser.state()
        parts["carried"] = {str(index): part.contiguous().clone() for index, part in enumerate(self.task.carried)}
        parts["random"] = {"cpu": torch.get_rng_state()} | ({"cuda": torch.cuda.get_rng_state()} if on_gpu else {})
        self.checkpoint.save(parts, asdict(self.progress))

    def resume(self) -> None:
        saved = self.checkpoint.load(self.group)
        if saved is None:
            self.reporter.say("There is no checkpoint to resume, so training starts from the beginning.")
            return
        parts, progress = saved
        for name, network in self._networks().items():
            network.load_state_dict(parts[name])
        self.optimiser.restore(parts["optimiser"])
        carried = parts.get("carried", {})
        self.task.carried = tuple(carried[str(index)].to(self.network.device) for index in range(len(carried)))
        torch.set_rng_state(parts["random"]["cpu"])
        if "cuda" in parts["random"] and self.network.device.type == "cuda":
            torch.cuda.set_rng_state(parts["random"]["cuda"])
        self.progress = Progress(**progress)
        self.reporter.say(f"Resuming after epoch {len(self.progress.history)}, at step {self.progress.steps:,}.")

    def _networks(self) -> dict[str, Network]:
        return {"network": self.network, "average": self.average, "best": self.best}


@contextmanager
def _useful_threads(network: Network) -> Iterator[None]:
    """Waking a thread takes longer than its share of a small product: two can be a quarter as fast as one."""
    allowed, tables = torch.get_num_threads(), network.tables()
    dense = sum(weight.numel() for name, weight in network.named_parameters() if name not in tables)
    torch.set_num_threads(min(allowed, max(dense // _WEIGHTS_A_THREAD, 1)))
    try:
        yield
    finally:
        torch.set_num_threads(allowed)


def _rising_and_falling(done: float) -> float:
    return min(done / _WARMING, (1 - done) / (1 - _WARMING))
