"""What is particular to each family: gates and states, and attention."""

from contextlib import ExitStack
from typing import Any

from torch import Tensor, nn
from torch.nn import functional

from seqloom.render import charts
from seqloom.render.blocks import Block, Fold, Grid, Text
from seqloom.reports.explain.subject import Part, Subject
from seqloom.reports.measuring import all_real, attention_weights

_UNITS_SHOWN = 32
_MOST_WEIGHTS = 1_000_000
_GATES = {
    nn.LSTM: (
        {"input": 0, "forget": 1, "output": 3},
        "An LSTM keeps its memory where the forget gate is near 1, writes to it where the input gate is, and shows "
        "it through the output gate.",
    ),
    nn.GRU: (
        {"reset": 0, "update": 1},
        "A GRU keeps its old state where the update gate is near 1, and ignores that state in making a new one "
        "where the reset gate is near 0.",
    ),
}


def inputs_of(subject: Subject, modules: list[nn.Module]) -> list[tuple[Any, ...]]:
    """What each module is called with as the encoder reads the text."""
    calls: list[tuple[Any, ...]] = []
    with ExitStack() as hooks:
        for module in modules:
            hooks.enter_context(module.register_forward_pre_hook(lambda _, arguments: calls.append(arguments)))
        subject.network.encoder(subject.vectors[None], all_real(subject.vectors[None]))
    return calls


def by_layer(layers: list[list[Block]]) -> list[Block]:
    return [*layers[0], *(Fold(f"Layer {depth}", blocks) for depth, blocks in enumerate(layers[1:], 2))]


def gates(cell: Any, inputs: Tensor, states: Tensor) -> dict[str, Tensor]:
    """PyTorch's fused cells keep no gates, but each follows from its step's input and the state before."""
    before = functional.pad(states, (0, 0, 1, -1))
    sums = functional.linear(inputs, cell.weight_ih_l0, cell.bias_ih_l0) + functional.linear(
        before, cell.weight_hh_l0, cell.bias_hh_l0
    )
    parts = sums.sigmoid().split(cell.hidden_size, dim=1)
    return {name: parts[at] for name, at in _GATES.get(type(cell), ({}, ""))[0].items()}


def recurrent(subject: Subject) -> Part:
    layers, tokens = list(subject.network.encoder.layers), subject.tokens  # type: ignore[arg-type]
    drawn, numbers = list[list[Block]](), []
    for layer, (inputs, _) in zip(layers, inputs_of(subject, layers), strict=True):
        opened, grids, own = [], [], {}
        for way, cell, order in (("left to right", layer.rightward, []), ("right to left", layer.leftward, [0])):
            if cell is None:
                continue
            read = inputs[0].flip(order)
            states = cell(read)[0]
            means = {name: gate.mean(dim=1).flip(order).tolist() for name, gate in gates(cell, read, states).items()}
            states = states.flip(order)
            lively = states[:, states.std(dim=0, correction=0).argsort(descending=True)[:_UNITS_SHOWN]]
            series = {name: (tokens, values) for name, values in means.items()}
            opened += (
                [charts.lines(f"Gates, {way}: the mean over units", series, x="", y="how far open")] if means else []
            )
            grids.append(
                charts.heatmap(
                    f"States, {way}: the units that vary most",
                    lively.T.tolist(),
                    rows=None,
                    columns=tokens,
                    y="units",
                    signed=True,
                    extent=(-1, 1),
                )
            )
            own[way] = {"gates": means, "states": states.tolist()}
        drawn.append([Grid(opened), Grid(grids)] if len(tokens) <= 16 else [*opened, *grids])
        numbers.append(own)
    about = _GATES.get(
        type(layers[0].rightward), ({}, "An Elman cell has no gates: each step overwrites its whole state.")
    )[1]
    return Part("Gates and states", [Text(about), *by_layer(drawn)], numbers)


class _Spy:
    """Stands in for a layer's pattern, to learn its weights."""

    def __init__(self, pattern: Any) -> None:
        self._pattern = pattern

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        self.weights = attention_weights(self._pattern, queries, keys)
        return self._pattern.attend(queries, keys, values)


def attention(subject: Subject) -> Part:
    layers, tokens = list(subject.network.encoder.layers), subject.tokens  # type: ignore[arg-type]
    drawn, numbers, room = list[list[Block]](), [], _MOST_WEIGHTS
    for layer, (states, pattern, turn) in zip(layers, inputs_of(subject, layers), strict=True):
        layer(states, spy := _Spy(pattern), turn)
        numbers.append(spy.weights.tolist())
        maps: list[Block] = [
            charts.heatmap(f"Head {head}", weights, rows=tokens, columns=tokens, x="attended to", y="attending")
            for head, weights in enumerate(numbers[-1][: max(room, 0) // len(tokens) ** 2], 1)
        ]
        room -= spy.weights.numel()
        maps += [Text("A shorter text would leave room for every head.", aside=True)] * (room < 0)
        drawn.append([Grid(maps)] if len(tokens) <= 20 else maps)
    about = (
        "Each row shares out one token's attention, and sums to 1. Attention shows where a token looks, which is "
        "not always what decides the answer."
    )
    return Part("Attention", [Text(about), *by_layer(drawn)], numbers)
