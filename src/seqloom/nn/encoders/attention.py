"""A Transformer encoder: self-attention with rotary positions, over all steps or over a sliding window."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from seqloom.nn.checks import check_range
from seqloom.nn.dropout import dropout
from seqloom.nn.encoders.base import MOST_LAYERS, Encoder, State
from seqloom.nn.encoders.patterns import CachePattern, FullPattern, Pattern, WindowPattern

_SLOWEST_TURN = 10_000.0


class Attention(Encoder):
    """Pre-norm Transformer `layers` with rotary positions. `width` must be a multiple of twice the `heads`.

    With a `context`, a step attends only to those that near, and to the first `global_tokens`, which attend to all. A
    `causal` one attends only to the left. Groups of query heads share each of the `kv_heads`; 0 gives each its own.
    """

    def __init__(
        self,
        *,
        input_width: int,
        width: int,
        layers: int = 2,
        heads: int = 4,
        kv_heads: int = 0,
        context: int = 0,
        global_tokens: int = 0,
        causal: bool = False,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        check_range(1, MOST_LAYERS, layers=layers, heads=heads)
        check_range(0, 4096, kv_heads=kv_heads, context=context, global_tokens=global_tokens)
        if width % (2 * heads):
            raise ValueError(
                f"heads={heads}: rotary positions need an even width for each head. "
                f"Make width ({width}) a multiple of {2 * heads}, or change heads."
            )
        if heads % (kv_heads or heads):
            raise ValueError(f"kv_heads={kv_heads}: {heads} heads cannot share that many evenly. Give a divisor.")
        if global_tokens and not context:
            raise ValueError(f"global_tokens={global_tokens}: without a window all are global. Set context too.")
        self.output_width, self.head_width, self.causal = width, width // heads, causal
        self.context, self.global_tokens, self.kv_heads = context, global_tokens, kv_heads or heads
        limited = context and not global_tokens
        self.receptive_field = 1 + layers * context * (1 if causal else 2) if limited else None
        self.resize = nn.Identity() if input_width == width else nn.Linear(input_width, width)
        self.layers = nn.ModuleList(_Layer(width, heads, self.kv_heads, dropout) for _ in range(layers))
        self.norm = nn.LayerNorm(width)

    def layer_outputs(self, inputs: Tensor, mask: Tensor) -> list[Tensor]:
        pattern = (
            WindowPattern(mask, context=self.context, global_tokens=self.global_tokens, causal=self.causal)
            if self.context
            else FullPattern(mask, causal=self.causal)
        )
        return self._read(inputs, pattern, torch.arange(inputs.shape[1], device=inputs.device))

    def initial_state(self, batch: int) -> State:
        """The keys and values of each layer, and how many steps have been read."""
        caches = super().initial_state(batch)
        return *caches, caches[0].new_zeros(batch, dtype=torch.long)

    def state_shapes(self) -> list[tuple[int, ...]]:
        return [(self.kv_heads, self.global_tokens + self.context, self.head_width)] * (2 * len(self.layers))

    def step(self, inputs: Tensor, state: State) -> tuple[list[Tensor], State]:
        """All rows must have read equally many steps."""
        (*caches, seen), time = state, inputs.shape[1]
        pattern = CachePattern(caches, seen[0], time, context=self.context, global_tokens=self.global_tokens)
        return self._read(inputs, pattern, pattern.steps), (*pattern.next_caches, seen + time)

    def _read(self, inputs: Tensor, pattern: Pattern, steps: Tensor) -> list[Tensor]:
        speeds = [_SLOWEST_TURN ** (-pair / self.head_width) for pair in range(0, self.head_width, 2)]
        # Whole turns come off in double precision, or far into a stream the angles would be mostly rounding error.
        speeds_and_turn = torch.tensor([*speeds, math.tau], dtype=torch.double, device=inputs.device)
        angles = (steps[:, None, None] * speeds_and_turn[:-1]).fmod(speeds_and_turn[-1]).float()
        turn = angles.cos().to(inputs.dtype), angles.sin().to(inputs.dtype)
        states, outputs = self.resize(inputs), []
        for layer in self.layers:
            states = layer(states, pattern, turn)
            outputs.append(states)
        return [*outputs[:-1], self.norm(states)]


class _Layer(nn.Module):
    def __init__(self, width: int, heads: int, kv_heads: int, dropout: float) -> None:
        super().__init__()
        self.head_counts, self.head_width, self.dropout = [heads, kv_heads, kv_heads], width // heads, dropout
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, sum(self.head_counts) * self.head_width))
        self.gather = nn.Linear(width, width)
        self.widen = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * width))
        self.narrow = nn.Linear(2 * width, width)

    def forward(self, states: Tensor, pattern: Pattern, turn: tuple[Tensor, Tensor]) -> Tensor:
        by_head = self.project(states).unflatten(-1, (-1, self.head_width))
        queries, keys, values = by_head.split(self.head_counts, dim=2)
        attended = pattern.attend(_rotate(queries, *turn), _rotate(keys, *turn), values)
        states = states + dropout(self.gather(attended.flatten(2)), self.dropout, training=self.training)
        return states + dropout(self.narrow(functional.gelu(self.widen(states))), self.dropout, training=self.training)


def _rotate(vectors: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """Turn pairs of dimensions by angles that grow with the step, so a dot product depends on distance alone."""
    first, second = vectors.chunk(2, dim=-1)
    return torch.cat([first * cos - second * sin, first * sin + second * cos], dim=-1)
