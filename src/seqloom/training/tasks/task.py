"""What the training loop and the export need from a task."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

from seqloom.evaluation.calibration import Calibration
from seqloom.evaluation.metrics import Evaluation
from seqloom.nn.encoders.base import State
from seqloom.runtime.engines.base import Engine
from seqloom.text.tables import Floats, Pretrained
from seqloom.training.backbones.reading import Source
from seqloom.training.networks import Network
from seqloom.training.progress import Reporter
from seqloom.training.settings import Settings
from seqloom.training.warm_start.parent import Parent

TaskNetwork = TypeVar("TaskNetwork", bound=Network)

LEAST_STEPS = 50
"""An epoch repeats small data until it has this many steps."""
EXAMPLE_SHAPE = (2, 71)
"""Of the inputs that the exporter traces. It would fix for good any axis that a stride or a block shrank to 1."""
NO_DEV_WARNING = (
    "There was too little data to hold any out, so the dev scores are on the training data and say "
    "nothing about new text. Add examples, or give --dev."
)


class GraphPlan(NamedTuple):
    """A method of the network to export. Its inputs vary in their first two axes."""

    method: Callable[..., Tensor | tuple[Tensor, ...]]
    inputs: dict[str, Tensor]
    output: str
    """The name of the first output. The encoder's layers may follow it, and then the next state."""
    state: State = ()
    """Further inputs, which vary in their first axis alone."""


def state_names(state: State) -> list[str]:
    return [f"state_{index}" for index in range(len(state))]


class EmbeddedBatch(NamedTuple):
    """A batch, cut at the embedding's output so that the loop can ask for the loss of other vectors too."""

    vectors: Tensor
    loss: Callable[[Tensor], Tensor]
    """Summed over the batch."""
    tokens: int
    taught: bool = False
    """Whether the answers are a teacher's. There are so many of those that an adversary is not worth its time."""


class Settled(NamedTuple):
    """What is chosen on held-out texts once the weights are. Each is described in `Manifest`."""

    calibration: Calibration = Calibration()
    consistency: float = 0.0
    threshold: float = 0.0
    familiarity: float = 0.0
    added_familiarity: Mapping[str, float] = {}


class Batches(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Any: ...


class Task(ABC, Generic[TaskNetwork]):
    name: str
    metric: str
    """The field of `Evaluation` that picks the best epoch."""
    loss_divisor: float
    """A constant, so that every token weighs the same whatever its batch."""

    def __init__(self, settings: Settings, parent: Parent | None) -> None:
        self.settings, self.parent = settings, parent
        self.pretrained: list[Pretrained] = []
        self.backbone: Source | None = None
        self.settled = Settled()
        self.is_small = False
        self.carried: State = ()
        """What one batch hands on to the next."""
        self.record: dict[str, Any] = {}
        """What the manifest says of the training data."""
        self.warnings: list[str] = []
        """What the model's owner should know later too. These are saved, so they name no file."""
        self.compare: Callable[[Any], dict[str, Any]] = lambda model: {}
        """What the manifest says of the saved model beside its teachers."""

    @abstractmethod
    def build(self) -> TaskNetwork: ...

    def begin(self, network: TaskNetwork, reporter: Reporter) -> None:
        """Work that waits until the network is on its device."""

    def waiting(self, network: TaskNetwork) -> list[nn.Parameter]:
        """The weights that stay as they are for `frozen_epochs`."""
        return []

    @abstractmethod
    def batches(self, random: np.random.Generator, *, least: int) -> Batches:
        """One epoch, in which small data is repeated until there are `least` batches."""

    @abstractmethod
    def embed(self, network: TaskNetwork, batch: Any) -> EmbeddedBatch: ...

    @abstractmethod
    def evaluate(self, network: TaskNetwork) -> Evaluation:
        """On dev."""

    @abstractmethod
    def digest(self) -> str:
        """Of the data as it was read, so that a file may be moved or saved again without changing it."""

    @abstractmethod
    def contents(self, network: TaskNetwork) -> tuple[dict[str, NDArray[Any]], dict[str, bytes]]:
        """The tensors and the files that the runtime needs, besides the graphs and the pretrained tables."""

    @abstractmethod
    def manifest_fields(self) -> dict[str, Any]: ...

    @abstractmethod
    def graphs(self, network: TaskNetwork) -> dict[str, GraphPlan]: ...

    @abstractmethod
    def trials(self, network: TaskNetwork, model: Engine[Any]) -> Iterator[tuple[Floats, Floats]]:
        """Scores from PyTorch and from the saved model, at lengths and batch sizes that the exporter never saw."""

    def settle(self, network: TaskNetwork) -> None:
        """Choose on dev what is chosen once the weights are, unless that has been done."""

    @abstractmethod
    def evaluate_saved(self, model: Engine[Any]) -> Evaluation:
        """On dev."""

    def closing(self, saved: Evaluation, model: Engine[Any], threads: int) -> dict[str, Any]:
        """What the manifest says of how it ended. `saved` is from `evaluate_saved`."""
        return {"dev": saved.to_dict(), "warnings": self.warnings + self.judge(saved)}

    @abstractmethod
    def judge(self, dev: Evaluation) -> list[str]:
        """Warnings about a model that does no better than a constant answer."""
