"""Inside a backbone: where each layer's tokens look, and how much each layer of a frozen one counts."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from seqloom.data.example import Example
from seqloom.render import charts
from seqloom.render.blocks import Block, Grid, Text
from seqloom.reports.explain.subject import Part, Subject
from seqloom.runtime.engines.labeller import Labeller

_MOST_WEIGHTS = 400_000


def attention(subject: Subject) -> Part:
    model, backbone, names = subject.model, subject.network.backbone, subject.tokens
    assert isinstance(model, Labeller) and backbone is not None
    pieces = model.inputs.read([Example(subject.text)])[0].pieces
    assert pieces is not None
    rows, weights = pieces.rows(np.arange(len(names))[None]), list[Tensor]()
    time = rows.ids.shape[1]
    layers: Any = backbone.layers
    hooks = [
        layer.share.register_forward_hook(lambda _, __, own: weights.append(own[0].mean(dim=0)[:time, :time]))
        for layer in layers
    ]
    backbone(*map(torch.tensor, (model.folder.table("backbone.table")[rows.ids], rows.marks, rows.mask)))
    for hook in hooks:
        hook.remove()
    shares = torch.tensor(rows.shares[0])
    by_token = [
        (shares @ own @ (shares / shares.sum(dim=0).clamp(min=1e-9) * (shares > 0)).T).tolist() for own in weights
    ]
    step = -(-len(by_token) * len(names) ** 2 // _MOST_WEIGHTS)
    maps: list[Block] = [
        charts.heatmap(f"Layer {depth}", by_token[depth - 1], rows=names, columns=names, x="attended to", y="attending")
        for depth in range(len(by_token), 0, -step)[::-1]
    ]
    about = (
        "Each row is where one token looks, as the mean over a layer's heads. What a row lacks of 1 went to the two "
        "pieces that open and close every text. Attention is not always what decides the answer."
    )
    blocks: list[Block] = [Text(about), *([Grid(maps)] if len(names) <= 20 else maps)]
    numbers: dict[str, object] = {"attention": by_token}
    if (mix := subject.network.layer_shares()) is not None:
        numbers["mix"], layers = mix.tolist(), ["input", *(f"layer {depth}" for depth in range(1, len(mix)))]
        blocks.insert(
            0, charts.bars("The weight that each frozen layer was given", layers, mix.tolist(), x="", form=".1%")
        )
    return Part("Inside the backbone", blocks, numbers)
