"""A stack of convolutions, whose gaps widen with depth so that few layers see far."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from seqloom.nn.checks import check_choice, check_range
from seqloom.nn.dropout import dropout
from seqloom.nn.encoders.base import MOST_LAYERS, Encoder, State, slide
from seqloom.nn.padding import clear_padding, length_mask

_DILATION_CYCLE = 4


class Convolutional(Encoder):
    """Each of the `layers` has `channels` filters (0 means `width`) for each width in `kernels`, then a norm and GELU.

    A filter's taps lie `dilation` times as far apart as in the layer below, starting again every four layers, and
    `residual` adds a layer's input to its output. The `padding` is `same`, `causal` or `valid`, and a `pool` takes the
    `max` or `average` of `pool_size` steps. `valid` padding, a `stride` and a `pool` each shorten the sequence, so they
    cannot tag, but they leave no real step unread.
    """

    def __init__(
        self,
        *,
        input_width: int,
        width: int,
        layers: int = 4,
        kernels: Sequence[int] = (3,),
        channels: int = 0,
        dilation: int = 2,
        residual: bool = True,
        padding: str = "same",
        stride: int = 1,
        pool: str = "none",
        pool_size: int = 2,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        check_choice("padding", padding, ("same", "valid", "causal"))
        check_choice("pool", pool, ("none", "max", "average"))
        check_range(1, MOST_LAYERS, layers=layers)
        check_range(0, 4096, channels=channels)
        check_range(1, 8, dilation=dilation, stride=stride, pool_size=pool_size)
        for kernel in kernels or [0]:
            check_range(1, 64, kernels=kernel)
        if stride > min(kernels):
            raise ValueError(f"stride={stride}: a kernel of {min(kernels)} would skip steps. Give that much at most.")
        self.output_width = (channels or width) * len(kernels)
        self.dropout, self.padding = dropout, padding

        self.layers = nn.ModuleList()
        self.pools = nn.ModuleList()
        field = jump = 1  # the inputs that an output spans, and the distance from one output to the next
        for depth in range(layers):
            gap = max(dilation ** (depth % _DILATION_CYCLE) // jump, 1)  # shortening has done some of the spreading
            below = self.output_width if depth else input_width
            self.layers.append(_Layer(below, channels or width, kernels, gap, stride, padding, residual=residual))
            field, jump = field + (max(kernels) - 1) * gap * jump, jump * stride
            if pool != "none":
                self.pools.append(LocalPool(pool, pool_size))
                field, jump = field + (pool_size - 1) * jump, jump * pool_size
        if padding == "valid" and field > 4096:
            raise ValueError(f"padding=valid: every row would be padded to {field:,} steps. Use fewer layers.")
        self.receptive_field: int = field
        self.keeps_length = jump == 1 and (padding != "valid" or field == 1)
        self.causal = self.keeps_length and (padding == "causal" or field == 1)

    def layer_outputs(self, inputs: Tensor, mask: Tensor) -> list[Tensor]:
        states, lengths = clear_padding(inputs, mask), self._input_lengths(mask.sum(dim=1))
        if self.padding == "valid":
            states = functional.pad(states, (0, 0, 0, self.receptive_field - 1))
        outputs: list[Tensor] = []
        for layer, pool in self.stages():
            states, lengths = layer(states, self.dropout), layer.output_lengths(lengths)
            if pool is not None:
                states, lengths = pool(states, lengths), pool.output_lengths(lengths)
            states = states * length_mask(lengths, states.shape[1])[..., None]
            outputs.append(states)
        return outputs

    def output_lengths(self, lengths: Tensor) -> Tensor:
        lengths = self._input_lengths(lengths)
        for layer, pool in self.stages():
            lengths = layer.output_lengths(lengths)
            if pool is not None:
                lengths = pool.output_lengths(lengths)
        return lengths

    def state_shapes(self) -> list[tuple[int, ...]]:
        """Each layer's latest inputs, as far back as its taps reach."""
        return [(max(layer.widest, 1), layer.input_width) for layer, _ in self.stages()]

    def step(self, inputs: Tensor, state: State) -> tuple[list[Tensor], State]:
        outputs, kept = [inputs], []
        for (layer, _), past in zip(self.stages(), state, strict=True):
            joined, latest = slide(past, outputs[-1])
            reach = [joined[:, past.shape[1] - span :] for span in layer.spans]
            outputs.append(layer.convolve(reach, outputs[-1], self.dropout))
            kept.append(latest)
        return outputs[1:], tuple(kept)

    def stages(self) -> Iterator[tuple["_Layer", "LocalPool | None"]]:
        return zip_longest(self.layers, self.pools)  # type: ignore[arg-type]

    def _input_lengths(self, lengths: Tensor) -> Tensor:
        """Without padding a short row would have no output at all, so zeros make it long enough for one."""
        return lengths.clamp(min=self.receptive_field) if self.padding == "valid" else lengths


class _Layer(nn.Module):
    def __init__(
        self,
        input_width: int,
        channels: int,
        kernels: Sequence[int],
        gap: int,
        stride: int,
        padding: str,
        *,
        residual: bool,
    ) -> None:
        super().__init__()
        self.input_width, width = input_width, channels * len(kernels)
        self.stride, self.padding, self.widest = stride, padding, (max(kernels) - 1) * gap
        self.spans = [(kernel - 1) * gap for kernel in kernels]
        self.filters = nn.ModuleList(nn.Conv1d(input_width, channels, k, stride, dilation=gap) for k in kernels)
        self.norm = nn.LayerNorm(width)
        self.link = (nn.Identity() if input_width == width else nn.Linear(input_width, width)) if residual else None

    def forward(self, states: Tensor, rate: float) -> Tensor:
        return self.convolve([functional.pad(states, (0, 0, *self.edges(span))) for span in self.spans], states, rate)

    def convolve(self, reach: list[Tensor], states: Tensor, rate: float) -> Tensor:
        """`reach` holds `states` for each kernel, with what lies beyond their ends."""
        found = [filtered(filters, steps) for filters, steps in zip(self.filters, reach, strict=True)]
        outputs = functional.gelu(self.norm(torch.cat(found, dim=-1)))
        outputs = dropout(outputs, rate, training=self.training)
        if self.link is None:
            return outputs
        if self.padding == "valid":
            states = functional.pad(states, (0, 0, *self.edges(0)))
        return outputs + self.link(states[:, :: self.stride])

    def edges(self, span: int) -> tuple[int, int]:
        """The zeros to add before and after a row, for taps that reach over `span` steps. Negative crops."""
        if self.padding == "valid":
            spare = self.widest - span  # narrower kernels sit in the middle of the widest
            return -(spare // 2), self.stride - 1 - (spare - spare // 2)
        outside = span - (self.stride - 1)  # an output stands for `stride` steps, and reaches this far beyond them
        before = outside if self.padding == "causal" else outside // 2
        return before, span - before

    def output_lengths(self, lengths: Tensor) -> Tensor:
        if self.padding == "valid":
            return (lengths - self.widest + self.stride - 2) // self.stride + 1
        return (lengths + self.stride - 1) // self.stride


def filtered(filters: Any, steps: Tensor) -> Tensor:
    """A convolution is one product with each step's taps side by side, which on short rows is much the faster way."""
    if filters.stride != (1,):
        return filters(steps.transpose(1, 2)).transpose(1, 2)
    (kernel,), (gap,) = filters.kernel_size, filters.dilation
    if torch.is_autocast_enabled(steps.device.type):  # or each step would be rounded once for every tap
        steps = steps.to(torch.get_autocast_dtype(steps.device.type))
    if torch.compiler.is_exporting():  # ONNX Runtime copies each slice, and then again to join them
        at = torch.arange(steps.shape[1] - (kernel - 1) * gap)[:, None] + gap * torch.arange(kernel)
        taps = steps.index_select(1, at.flatten()).view(steps.shape[0], -1, kernel * steps.shape[2])
    else:
        taps = torch.cat([steps[:, tap * gap : (tap + 1 - kernel) * gap or None] for tap in range(kernel)], dim=-1)
    return functional.linear(taps, filters.weight.transpose(1, 2).flatten(1), filters.bias)


class LocalPool(nn.Module):
    """The highest or the average of each `size` steps. The last group may be short."""

    def __init__(self, kind: str, size: int) -> None:
        super().__init__()
        self.kind, self.size = kind, size

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        states = functional.pad(states.transpose(1, 2), (0, self.size - 1))
        real = length_mask(lengths, states.shape[2])[:, None]
        if self.kind == "max":
            lowest = torch.finfo(states.dtype).min
            return functional.max_pool1d(torch.where(real, states, lowest), self.size).transpose(1, 2)
        share = functional.avg_pool1d(real.to(states.dtype), self.size).clamp(min=1 / self.size)
        return (functional.avg_pool1d(torch.where(real, states, 0), self.size) / share).transpose(1, 2)

    def output_lengths(self, lengths: Tensor) -> Tensor:
        return (lengths + self.size - 1) // self.size
