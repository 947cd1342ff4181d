"""Lesson 6: a recurrent and a convolutional network learn to spot a pattern."""

from collections.abc import Callable, Iterator
from statistics import fmean

import torch
from torch import Tensor, nn
from torch.nn import functional

from seqloom.nn import Bag, Encoder, Recurrent
from seqloom.nn.encoders.convolutional import filtered
from seqloom.render import charts
from seqloom.render.blocks import Block, Code, Table, Text
from seqloom.reports.tour.lesson import BATCH, LEARNING_RATE, Classifier, Found, Options, accuracy, fit, parameters

_COUNT, _TRAIN, _LENGTH, _SYMBOLS, _UNITS = 800, 640, 16, 4, 16


class _PlainConvolution(Encoder):
    """The textbook's layer. Ours adds a norm and a residual link."""

    output_width, causal, receptive_field = _UNITS, False, 3

    def __init__(self) -> None:
        super().__init__()
        self.filters = nn.Conv1d(_SYMBOLS, _UNITS, 3)

    def layer_outputs(self, inputs: Tensor, mask: Tensor) -> list[Tensor]:
        return [filtered(self.filters, functional.pad(inputs, (0, 0, 1, 1))).relu()]


_MODELS: dict[str, Callable[[], nn.Module]] = {
    "Elman": lambda: Classifier(Recurrent(input_width=_SYMBOLS, width=_UNITS, cell="rnn"), 2),
    "convolution": lambda: Classifier(_PlainConvolution(), 2, pooled=True),
    "bag": lambda: Classifier(Bag(input_width=_SYMBOLS, width=_SYMBOLS), 2, pooled=True),
}
# The two tokens of each class, how far apart they stand, and the story.
_TASKS = {
    "pair": ([[0, 1], [2, 3]], 1, "Half the sequences hold the pair 0 1 somewhere, and half the pair 2 3."),
    "order": (
        [[1, 3], [3, 1]],
        1,
        "One token gives that away: only the first class has a 1, so even the bag, which only counts tokens, can "
        "learn it. Now the pairs are 1 3 and 3 1. The counts are equal, and only order can tell.",
    ),
    "far order": (
        [[1, 3], [3, 1]],
        5,
        "Last, the 1 and the 3 stand five steps apart. No window of three holds both, so one convolution is as "
        "blind as the bag, while a state can carry the first to the second.",
    ),
}


def _sequences(pairs: list[list[int]], apart: int) -> tuple[Tensor, Tensor]:
    classes, ids = torch.randperm(_COUNT) % 2, 2 * torch.randint(2, (_COUNT, _LENGTH))
    # Beside the padding at an end, a convolution could tell the first of two distant tokens from the last.
    margin = 2 * (apart > 1)
    starts = torch.randint(margin, _LENGTH - apart - margin, (_COUNT, 1))
    return ids.scatter(1, starts + torch.tensor([0, apart]), torch.tensor(pairs)[classes]), classes


def patterns(options: Options, found: Found) -> Iterator[Block]:
    yield Text(
        f"{_COUNT} one-hot sequences of length {_LENGTH} are made of the fillers 0 and 2, and split {_TRAIN} to "
        f"{_COUNT - _TRAIN}. "
        "An Elman network answers from its last state. A convolution of width 3, with padding 1 and a ReLU, "
        "answers from its average. "
        f"Both have {_UNITS} units and a linear head, and learn by AdamW at {LEARNING_RATE}, in batches of {BATCH}, "
        f"for {options.epochs} epochs."
    )
    for task, (pairs, apart, story) in _TASKS.items():
        ids, classes = _sequences(pairs, apart)
        inputs, targets, found[task] = (
            functional.one_hot(ids).float().to(options.device),
            classes.to(options.device),
            {},
        )
        for name, build in _MODELS.items():
            model = build().to(options.device)
            batches = (each for _ in range(options.epochs) for each in torch.randperm(_TRAIN).split(BATCH))
            losses, steps = fit(model, ((inputs[each], targets[each]) for each in batches)), _TRAIN // BATCH
            curve = [fmean(losses[at : at + steps]) for at in range(0, len(losses), steps)]
            found[task][name] = {
                "parameters": parameters(model),
                "losses": curve,
                "accuracy": accuracy(model, inputs[_TRAIN:], targets[_TRAIN:]),
            }
        yield Text(story)
        yield Code(
            "\n".join(f"class {label}: {' '.join(map(str, ids[classes == label][0].tolist()))}" for label in (0, 1))
        )
        marks = sorted({0, options.epochs // 10})
        rows = [
            [
                name,
                f"{own['parameters']}",
                *(f"{own['losses'][at]:.3f}" for at in (*marks, -1)),
                f"{own['accuracy']:.1%}",
            ]
            for name, own in found[task].items()
        ]
        yield Table(
            ["Model", "Parameters", *(f"Loss at {at + 1}" for at in marks), "Final loss", "Test accuracy"], rows
        )
        series = {name: (range(1, options.epochs + 1), own["losses"]) for name, own in found[task].items()}
        yield charts.lines("Training loss", series, x="epoch", y="loss")
