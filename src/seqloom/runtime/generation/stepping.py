"""A language model's graph, which reads on from a state, so that no token is computed twice."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqloom.runtime.folder import Folder
from seqloom.runtime.graph import Graph
from seqloom.text.runs import Stretch, Stretches
from seqloom.text.tables import Floats
from seqloom.text.units import END
from seqloom.text.windows import BATCH_TOKENS, Indices

State = list[NDArray[Any]]

_MOST_STEPS = 128  # attention pays for the square of a call's steps
_MOST_SCORES = 2**21


class Stepper:
    def __init__(self, folder: Folder, *, threads: int) -> None:
        graph = folder.manifest.graphs["encoder"]
        self.table: Floats = folder.tensors["embedding.weight"]
        self._path = folder.path / graph["file"]
        self._state_names = graph["inputs"][1:]
        self._next_names = [f"next_{name}" for name in self._state_names]
        self._initial = [folder.tensors[name] for name in self._state_names]
        self._budget = min(BATCH_TOKENS, max(_MOST_SCORES // len(self.table), 1))
        self.most_steps = min(_MOST_STEPS, self._budget)
        self._graph = Graph(self._path, threads=threads)

    @cached_property
    def _single(self) -> Graph:
        """For one token at a time. Its work on shapes is done once, and threads would only wait for each other."""
        return Graph(self._path, threads=1, sizes={"batch": 1, "time": 1})

    def initial_state(self, batch: int) -> State:
        return [part.repeat(batch, axis=0) for part in self._initial]

    def step(self, ids: Indices, state: State, output: str = "log_probs") -> tuple[Floats, State]:
        """Read `ids`, which is (batch, time). Gives the named output at each step, and the next state."""
        return self._run(self._graph, self.table[ids], state, output)

    def step_one(self, token: int, state: State) -> tuple[Floats, State]:
        """The log probability of every token that may follow, and the next state."""
        log_probs, state = self._run(self._single, self.table[None, token : token + 1], state, "log_probs")
        return log_probs[0, 0], state

    def read(self, ids: Indices, bounds: Indices, output: str) -> Iterator[tuple[Stretch, Floats]]:
        """The named output for each stretch of the runs between `bounds`, each read from a fresh state."""
        state = self._initial
        for stretch in Stretches(bounds, time=self.most_steps, budget=self._budget):
            before = self.initial_state(len(stretch.mask)) if stretch.fresh else state
            values, state = self.step(ids[stretch.positions], before, output)
            yield stretch, values

    def _run(self, graph: Graph, vectors: Floats, state: State, output: str) -> tuple[Floats, State]:
        inputs = dict(zip(self._state_names, state, strict=True), vectors=vectors)
        values, *after = graph.run([output, *self._next_names], inputs)
        return values, after


class Cursor:
    """A place in one text. Unless that is `running`, each line is read afresh."""

    _state: State
    next: Floats
    """The log probability of each token that may come next."""

    def __init__(self, stepper: Stepper, *, running: bool) -> None:
        self._stepper, self._running = stepper, running
        self.restart()

    def restart(self) -> None:
        [[self.next]], self._state = self._stepper.step(np.array([[END]]), self._stepper.initial_state(1))

    def advance(self, token: int) -> None:
        self.next, self._state = self._stepper.step_one(token, self._state)

    def score(self, ids: Indices) -> NDArray[np.float64]:
        """Read on, and give each token's log probability."""
        found, cuts = np.empty(len(ids)), {*range(0, len(ids), self._stepper.most_steps), len(ids)}
        if not self._running:
            cuts.update((np.flatnonzero(ids == END) + 1).tolist())
        for start, end in pairwise(sorted(cuts)):
            [log_probs], self._state = self._stepper.step(ids[None, start:end], self._state)
            found[start] = self.next[ids[start]]
            found[start + 1 : end] = log_probs[np.arange(end - start - 1), ids[start + 1 : end]]
            self.next = log_probs[-1]
            if ids[end - 1] == END and not self._running:
                self.restart()
        return found
