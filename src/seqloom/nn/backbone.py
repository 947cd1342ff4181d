"""BERT's network (Devlin et al., 2019), which DistilBERT, RoBERTa, XLM-R, MiniLM and MPNet share."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from seqloom.nn.dropout import dropout

_DROPOUT = 0.1
_ROUND_TIME, _ROUND_PIECES = 8, 32
_FARTHEST = 128
"""MPNet tells no greater distances apart."""


class Shape(NamedTuple):
    layers: int
    width: int
    heads: int
    inner: int
    """The width inside a layer's feed-forward part."""
    places: int
    epsilon: float
    buckets: int = 0
    """How many distances between two pieces have a bias of their own on attention, as in MPNet."""

    @property
    def products(self) -> int:
        """Multiplications for each piece, attention aside."""
        return self.layers * self.width * (4 * self.width + 2 * self.inner)


class Layer(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads, self.share = shape.heads, nn.Softmax(dim=-1)
        self.attend, self.merge = nn.Linear(shape.width, 3 * shape.width), nn.Linear(shape.width, shape.width)
        self.expand, self.contract = nn.Linear(shape.width, shape.inner), nn.Linear(shape.inner, shape.width)
        self.first_norm, self.second_norm = (nn.LayerNorm(shape.width, shape.epsilon) for _ in range(2))

    def forward(self, states: Tensor, real: Tensor, bias: Tensor) -> Tensor:
        """`states` is (pieces, width), with next to no padding. `real` is their places in the padded batch."""
        batch, time = len(bias), bias.shape[-1]
        projected = self.attend(states)
        padded = projected.new_zeros(batch * time, projected.shape[1]).index_copy_(0, real, projected)
        queries, keys, values = padded.view(batch, time, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        # Written out, since on a CPU the backward pass of PyTorch's fused attention takes several times as long.
        scores = (queries * queries.shape[-1] ** -0.5) @ keys.mT
        attended = self.share(scores + bias.to(scores.dtype)) @ values
        attended = attended.transpose(1, 2).reshape(batch * time, -1).index_select(0, real)
        states = self.first_norm(states + self._dropped(self.merge(attended)))
        return self.second_norm(states + self._dropped(self.contract(functional.gelu(self.expand(states)))))

    def _dropped(self, values: Tensor) -> Tensor:
        return dropout(values, _DROPOUT, training=self.training)


class Backbone(nn.Module):
    """Its table of pieces stays outside, as our other pretrained tables do, and is never trained."""

    def __init__(self, shape: Shape, *, marks: int) -> None:
        super().__init__()
        self.shape = shape
        self.places = nn.Parameter(torch.zeros(shape.places, shape.width))
        self.marks = nn.Parameter(torch.zeros(marks, shape.width))
        self.distances = nn.Parameter(torch.zeros(shape.buckets, shape.heads)) if shape.buckets else None
        self.norm = nn.LayerNorm(shape.width, shape.epsilon)
        self.layers = nn.ModuleList(Layer(shape) for _ in range(shape.layers))

    def forward(self, vectors: Tensor, marks: Tensor, mask: Tensor) -> list[Tensor]:
        """From (batch, time, width) to (real pieces, width), at the input and after each layer."""
        inputs = (vectors + functional.embedding(marks, self.marks) + self.places[: mask.shape[1]])[mask]
        # On a CPU each new shape compiles new kernels, which took a sixth of the time. So sizes are rounded up.
        mask, count = functional.pad(mask, (0, -mask.shape[1] % _ROUND_TIME)), len(inputs)
        time, real = mask.shape[1], (~mask).flatten().byte().argsort(stable=True)[: count + -count % _ROUND_PIECES]
        inputs = functional.pad(inputs, (0, 0, 0, len(real) - count))
        bias = torch.where(mask, 0, -torch.inf)[:, None, None]
        if self.distances is not None:
            steps = torch.arange(time, device=mask.device)
            bias = bias + self.bias_at(steps - steps[:, None]).permute(2, 0, 1)
        outputs = [dropout(self.norm(inputs), _DROPOUT, training=self.training)]
        for layer in self.layers:
            outputs.append(layer(outputs[-1], real, bias))
        return [each[:count] for each in outputs]

    def bias_at(self, distances: Tensor) -> Tensor:
        """(..., heads). Half the buckets are for each side: near distances get one each, and far ones share."""
        assert self.distances is not None
        side, near, far = self.shape.buckets // 2, self.shape.buckets // 4, distances.abs()
        growth = torch.tensor(_FARTHEST / near, dtype=torch.float64).log().item()
        shared = near + ((far.clamp(min=1) / near).log() / growth * (side - near)).long()
        return self.distances[side * (distances > 0) + torch.where(far < near, far, shared.clamp(max=side - 1))]
