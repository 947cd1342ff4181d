"""Lessons 1 to 5: one layer at a time, small enough to check by hand."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from seqloom.nn import Convolutional, Recurrent
from seqloom.nn.encoders.convolutional import LocalPool, filtered
from seqloom.nn.encoders.patterns import FullPattern, Pattern, WindowPattern
from seqloom.render import charts
from seqloom.render.blocks import Block, Code, Grid, Table, Text
from seqloom.reports.measuring import all_real, attention_weights, influence
from seqloom.reports.tour.lesson import Found, Options, listed, row


def elman(options: Options, found: Found) -> Iterator[Block]:
    encoder: Any = Recurrent(input_width=1, width=1, cell="rnn")
    cell, (weight, recurrent), inputs = encoder.layers[0].rightward, (0.8, 0.6), torch.tensor([[[1.0], [0.5], [1.2]]])
    for name, value in cell.named_parameters():
        value.fill_({"weight_ih_l0": weight, "weight_hh_l0": recurrent}.get(name, 0))
    found["states"] = states = encoder(inputs, all_real(inputs)).flatten().tolist()
    yield Text(
        "A recurrent network reads one input at a time, and keeps a state. Each new state mixes the input with the "
        "last state, by the same two weights at every step."
    )
    yield Code(f"state = tanh({weight} × input + {recurrent} × last state)")
    steps = zip(inputs.flatten().tolist(), [0, *states], states, strict=False)
    rows = [
        [f"{at}", *row([x, last, weight * x + recurrent * last, new])] for at, (x, last, new) in enumerate(steps, 1)
    ]
    yield Table(["Step", "Input", "Last state", "Sum", "State"], rows)
    yield Text("The second input is half the first, yet the state hardly moves: the cell remembers.")


def shapes(options: Options, found: Found) -> Iterator[Block]:
    encoder: Any = Recurrent(input_width=3, width=4, cell="rnn")
    inputs = torch.randn(2, 5, 3)
    outputs, final = encoder.layers[0].rightward(inputs)
    found |= {"outputs": list(outputs.shape), "final_state": list(final.shape)}
    yield Text("Two sequences of five steps, with three numbers at each step, go through four hidden units.")
    rows = [
        ["Inputs", f"{tuple(inputs.shape)}", "batch, time, input width"],
        ["Outputs", f"{tuple(outputs.shape)}", "batch, time, units: the state after every step"],
        ["Final state", f"{tuple(final.shape)}", "layers × directions, batch, units"],
    ]
    yield Table(["Tensor", "Shape", "Axes"], rows, (0, 1, 2))
    yield Code(
        f"the first sequence's last output: {listed(outputs[0, -1])}\nits final state:                  "
        f"{listed(final[0, 0])}"
    )
    yield Text("A tagger uses every output. A classifier can use the final state alone.")


def _convolved(signal: Tensor, kernels: Tensor, *, padding: int = 0, stride: int = 1) -> Tensor:
    """(channels, time) under (kernels, channels, taps), to (kernels, time)."""
    filters = nn.Conv1d(kernels.shape[1], len(kernels), kernels.shape[2], stride, bias=False)
    filters.weight.copy_(kernels)
    return filtered(filters, functional.pad(signal, (padding, padding)).T[None])[0].T


def convolution(options: Options, found: Found) -> Iterator[Block]:
    signal, kernel = torch.tensor([[1.0, 0, -1, 2, 1]]), torch.tensor([[[0.25, 0.5, 0.25]]])
    [plain] = _convolved(signal, kernel)
    yield Text(
        f"A convolution slides a kernel along its input. Here the kernel {listed(kernel[0, 0])} slides over "
        f"{listed(signal[0])}."
    )
    windows = signal[0].unfold(0, 3, 1)
    yield Table(
        ["Window", "Products", "Sum"],
        [[listed(own), listed(own * kernel[0, 0]), *row([total])] for own, total in zip(windows, plain, strict=True)],
        (0, 1),
    )
    results = {
        "plain": ("As above", plain),
        "pooled": (
            "Then max pooling by 2, keeping the remainder",
            LocalPool("max", 2)(plain[None, :, None], torch.tensor([3])).flatten(),
        ),
        "padded": ("Padding 1: a zero at each end keeps the length", _convolved(signal, kernel, padding=1)[0]),
        "strided": ("Stride 2: every second window", _convolved(signal, kernel, stride=2)[0]),
    }
    found |= {name: values.tolist() for name, (_, values) in results.items()}
    yield Table(["Variation", "Output"], [[title, listed(values)] for title, values in results.values()], (0, 1))

    channels = torch.cat([signal, torch.tensor([[0.0, 1, 1, 0, 2]])])
    kernels = torch.tensor([[[0.25, 0.5, 0.25], [0, 1, 0]], [[-1, 0, 1], [0, 0, 0]]])
    found["channels"] = _convolved(channels, kernels).tolist()
    yield Text(
        f"A word's vector has many channels. Add a second, {listed(channels[1])}. Each kernel then has a row for "
        "each channel, sums over both, and gives one channel of output."
    )
    yield Table(
        ["On channel 1", "On channel 2", "Output"],
        [[*map(listed, own), listed(out)] for own, out in zip(kernels, found["channels"], strict=True)],
        (0, 1, 2),
    )

    def field(layers: int, dilation: int) -> int:
        encoder = Convolutional(input_width=4, width=8, layers=layers, dilation=dilation)
        return int(influence(encoder, torch.randn(41, 4), [20]).count_nonzero())

    found["fields"] = fields = {
        name: [field(layers, gap) for layers in range(1, 5)] for name, gap in (("plain", 1), ("dilated", 2))
    }
    yield Text(
        "Stacked layers see further. This counts the inputs that one output has any gradient to: its receptive "
        "field. With dilation, each layer's taps lie twice as far apart as the last one's."
    )
    yield Table(
        ["Layers of width 3", "Plain", "Dilated"],
        [row(each) for each in zip(range(1, 5), *fields.values(), strict=True)],
        (),
    )


def image(options: Options, found: Found) -> Iterator[Block]:
    picture, kernel = functional.pad(torch.ones(3, 3), (0, 2, 0, 2)), torch.tensor([[1.0, 0, -1]] * 3)
    output = functional.conv2d(picture[None, None], kernel[None, None])[0, 0]
    found["output"] = output.tolist()
    yield Text("The same sliding works in two directions. This kernel takes the right of each patch from its left.")
    grids = {"image": picture, "kernel": kernel, "output": output}
    columns = [
        [name, *(" ".join(f"{cell:>2}" for cell in row(line)) for line in grid), "", ""] for name, grid in grids.items()
    ]
    yield Code("\n".join(f"{a:<17}{b:<11}{c}".rstrip() for a, b, c in zip(*columns, strict=False)).rstrip())
    yield Text(
        "The output is large only where ones give way to zeros, so it has found the block's right edge. Over text, "
        "a kernel finds a phrase in the same way, wherever it stands."
    )


def attention(options: Options, found: Found) -> Iterator[Block]:
    tokens, vectors = ["cats", "chase", "mice"], torch.tensor([[2.0, 0], [0, 2], [2, 1]])
    each, mask = vectors[None, :, None], all_real(vectors[None])
    yield Text(
        "Attention lets each token take a weighted mean of all of them. The weights are a softmax of dot products, "
        "over the root of the width. Here each token's vector is its own query, key and value."
    )
    scores = vectors @ vectors.T / vectors.shape[1] ** 0.5
    yield Table(
        ["Token", "Vector", *(f"· {token}" for token in tokens)],
        [[token, listed(own), *row(line, 2)] for token, own, line in zip(tokens, vectors, scores, strict=True)],
        (0, 1),
    )
    kinds: dict[str, tuple[Pattern, str]] = {
        "full": (FullPattern(mask, causal=False), "With no mask, like finds like at any distance."),
        "causal": (
            FullPattern(mask, causal=True),
            "A causal mask hides what comes later, as a language model needs. Each row still sums to 1.",
        ),
        "window": (
            WindowPattern(mask, context=1, global_tokens=0, causal=False),
            "A window of 1 hides all but the neighbours, which makes the cost linear in the length.",
        ),
    }
    for name, (pattern, story) in kinds.items():
        found[name] = attention_weights(pattern, each, each)[0].tolist()
        outputs = pattern.attend(each, each, each)[0, :, 0]
        yield Text(story)
        yield Table(
            ["Weights", *tokens, "Output"],
            [
                [token, *row(weights, 2), listed(own, 2)]
                for token, weights, own in zip(tokens, found[name], outputs, strict=True)
            ],
            (0, 4),
        )
    yield Grid(
        [
            charts.heatmap(name.title(), found[name], rows=tokens, columns=tokens, extent=(0, 1), form=".2f")
            for name in kinds
        ]
    )
