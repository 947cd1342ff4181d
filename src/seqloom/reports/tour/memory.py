"""Lesson 7: what each family can remember, why, and at what cost."""

import time
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from seqloom.nn import ENCODERS, Encoder
from seqloom.render import charts
from seqloom.render.blocks import Block, Grid, Table, Text
from seqloom.reports.measuring import all_real, influence
from seqloom.reports.tour.lesson import Classifier, Found, Options, accuracy, fit

_KEYS, _FILLERS, _WIDTH, _BATCH = 4, 4, 16, 32
_GAPS = (2, 8, 24)
_LENGTHS = (128, 512, 2048)
# The steps that a signal takes between tokens n apart, and whether all of a text's steps can be computed at once.
_FAMILIES = {
    "ffn": ("1, inside its window", "yes"),
    "rnn": ("n", "no"),
    "lstm": ("n", "no"),
    "gru": ("n", "no"),
    "cnn": ("log n, inside its field", "yes"),
    "attention": ("1", "yes"),
}
_OPENED = ", opened"
_LEARNERS = [*list(_FAMILIES)[:3], f"lstm{_OPENED}", *list(_FAMILIES)[3:]]


def _encoder(family: str, width: int = _WIDTH) -> Encoder:
    options = {"layers": 1, "heads": 2} if family == "attention" else {}
    encoder: Any = ENCODERS[family.removesuffix(_OPENED)].build(input_width=_KEYS + _FILLERS, width=width, **options)
    if family.endswith(_OPENED):
        encoder.layers[0].rightward.bias_hh_l0.data[width : 2 * width] += 4  # the forget gate's
    return encoder


def _batch(gap: int, count: int, device: torch.device) -> tuple[Tensor, Tensor]:
    keys = torch.randint(_KEYS, (count, 1))
    ids = torch.cat([keys, _KEYS + torch.randint(_FILLERS, (count, gap))], dim=1)
    return functional.one_hot(ids, _KEYS + _FILLERS).float().to(device), keys[:, 0].to(device)


def memory(options: Options, found: Found) -> Iterator[Block]:
    for part in (_recall, _decay, _explosion, _costs):
        yield from part(options, found)


def _recall(options: Options, found: Found) -> Iterator[Block]:
    def learned(family: str, gap: int) -> float:
        model = Classifier(_encoder(family), _KEYS).to(options.device)
        fit(model, (_batch(gap, _BATCH, options.device) for _ in range(2 * options.epochs)), clip=1)
        return accuracy(model, *_batch(gap, 400, options.device))

    found["gaps"], found["recall"] = (
        list(_GAPS),
        {family: [learned(family, gap) for gap in _GAPS] for family in _LEARNERS},
    )
    yield Text(
        f"The first token is one of {_KEYS}, and random fillers follow. From its last step, each network must name "
        "the first. "
        f"Each gets {2 * options.epochs} steps of training for each gap, and a guess scores {1 / _KEYS:.0%}."
    )
    fields = {family: _encoder(family).receptive_field or 0 for family in _LEARNERS}
    rows = [
        [family, f"{fields[family] // 2}" if fields[family] else "any", *(f"{each:.0%}" for each in own)]
        for family, own in found["recall"].items()
    ]
    yield Table(["Encoder", "Can see back", *(f"Gap {gap}" for gap in _GAPS)], rows)
    series = {family: (_GAPS, [100 * each for each in own]) for family, own in found["recall"].items()}
    yield charts.lines("Recalling the first token", series, x="gap", y="accuracy, %", log_x=True, y_range=(0, 105))


def _decay(options: Options, found: Found) -> Iterator[Block]:
    [vectors], _ = _batch(far := 40, 1, torch.device("cpu"))
    norms = {family: influence(_encoder(family), vectors, [far])[0].flip(0) for family in _LEARNERS}
    found["decay"] = {family: (own / own.max()).tolist() for family, own in norms.items()}
    yield Text(
        "A window fails at its edge. A recurrent network could see any distance, but it learns from the gradient, "
        "and before "
        "training that shrinks by a like factor at every step back. A forget gate starts half shut, and so helps "
        "little at first. "
        "Opened, by a bias of 4, it lets the gradient through."
    )
    yield Table(
        ["Gradient, steps back", *map(str, _GAPS)],
        [
            [family, *(f"{own[gap]:.1e}" if own[gap] else "0" for gap in _GAPS)]
            for family, own in found["decay"].items()
        ],
    )
    series = {family: (range(far + 1), [each or None for each in own]) for family, own in found["decay"].items()}
    yield charts.lines(
        "The last output's gradient to each input, before training",
        series,
        x="steps back",
        y="share of the greatest",
        log_y=True,
    )


@torch.enable_grad()
def _explosion(options: Options, found: Found) -> Iterator[Block]:
    gain, gap, rate, steps = 3.0, 60, 0.1, 30
    first: Any = Classifier(_encoder("rnn", 32), _KEYS)
    nn.init.orthogonal_(first.encoder.layers[0].rightward.weight_hh_l0, gain)
    batches, found["explosion"] = [_batch(gap, _BATCH, options.device) for _ in range(steps)], {}
    for name, limit in (("not clipped", float("inf")), ("clipped to 1", 1.0)):
        model: Any = Classifier(_encoder("rnn", 32), _KEYS).to(options.device)
        model.load_state_dict(first.state_dict())
        optimiser, own = torch.optim.SGD(model.parameters(), rate), dict[str, list[float]](norms=[], sizes=[])
        for inputs, targets in batches:
            optimiser.zero_grad()
            functional.cross_entropy(model(inputs), targets).backward()
            own["norms"].append(float(nn.utils.clip_grad_norm_(model.parameters(), limit)))
            optimiser.step()
            own["sizes"].append(float(model.encoder.layers[0].rightward.weight_hh_l0.detach().norm()))
        found["explosion"][name] = own
    yield Text(
        "With large recurrent weights the factor is over 1, and the gradient explodes. This Elman network's are "
        f"{gain:g} times a "
        f"rotation, and it reads {gap} steps. One plain step of gradient descent then wrecks the weights. Clipping "
        "keeps the "
        "gradient's direction and limits its length."
    )
    start = float(first.encoder.layers[0].rightward.weight_hh_l0.detach().norm())
    rows = [
        [name, f"{own['norms'][0]:,.0f}", f"{start:.1f}", f"{own['sizes'][-1]:,.1f}"]
        for name, own in found["explosion"].items()
    ]
    yield Table(["Gradient", "Its first norm", "Weights' norm before", f"After {steps} steps"], rows)
    series = {name: (range(steps + 1), [start, *own["sizes"]]) for name, own in found["explosion"].items()}
    yield charts.lines("The norm of the recurrent weights", series, x="step", y="norm", log_y=True)


@torch.enable_grad()
def _cost(encoder: Encoder, length: int, device: torch.device) -> tuple[float, float]:
    """The milliseconds for a pass forward and back, and the megabytes that the first keeps for the second."""
    inputs, times, kept = _batch(length - 1, 1, device)[0], [], {}

    def keep(tensor: Tensor) -> Tensor:
        kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        encoder(inputs, all_real(inputs))
    for _ in range(2):
        started = time.perf_counter()
        [gradient, *_] = torch.autograd.grad(encoder(inputs, all_real(inputs)).sum(), list(encoder.parameters()))
        gradient.cpu()  # waits for a GPU
        times.append(time.perf_counter() - started)
    return 1000 * min(times), sum(kept.values()) / 1e6


def _costs(options: Options, found: Found) -> Iterator[Block]:
    encoders = {family: _encoder(family, 64).to(options.device) for family in _FAMILIES}
    costs = {
        family: [_cost(encoder, length, options.device) for length in _LENGTHS] for family, encoder in encoders.items()
    }
    found["lengths"] = list(_LENGTHS)
    for at, name in enumerate(("milliseconds", "megabytes")):
        found[name] = {family: [each[at] for each in own] for family, own in costs.items()}
    yield Text(
        "A short path between tokens is easy to learn over, and steps that need not wait for each other suit a "
        "parallel machine. "
        "Attention has both, and pays with time that grows as the square of the length. Its fused kernel never "
        "stores the "
        f"square of weights, so its memory stays linear. These are for {', '.join(map(str, _LENGTHS))} steps, "
        "forward and back."
    )
    rows = [
        [
            family,
            *facts,
            *(
                " / ".join(f"{each:.{digits}f}" for each in found[name][family])
                for name, digits in (("milliseconds", 0), ("megabytes", 1))
            ),
        ]
        for family, facts in _FAMILIES.items()
    ]
    yield Table(["Encoder", "Path", "Parallel", "Milliseconds", "MB kept"], rows, (0, 1, 2))
    yield Grid(
        [
            charts.lines(
                title,
                {family: (_LENGTHS, own) for family, own in found[name].items()},
                x="length",
                y=name,
                log_x=True,
                log_y=True,
            )
            for title, name in (("Time", "milliseconds"), ("Memory", "megabytes"))
        ]
    )
