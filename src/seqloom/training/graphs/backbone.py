"""A backbone as an ONNX graph, written node by node so that it uses ONNX Runtime's fused operators.

Its input is rows of equally many pieces, so it needs no mask. In int8 each piece's vector has a scale of its own. That
loses less than one scale for a batch would, and no answer depends on the other texts in its batch.
"""

import numpy as np
import torch
from onnx import helper
from torch import Tensor, nn

from seqloom.nn.backbone import Backbone, Layer
from seqloom.training.graphs.builder import FUSED, Builder


@torch.no_grad()
def backbone_graph(backbone: Backbone, projection: Tensor, mix: Tensor | None, *, int8: bool) -> bytes:
    """From `pieces` to each `layer_N`, and to `vectors`: the `projection` of the top layer, or of a `mix` of all."""
    graph, shape = _Graph(int8=int8), backbone.shape
    time = graph.node("Shape", "pieces", start=1, end=2)
    places = graph.node("Slice", graph.constant(backbone.places), graph.constant([0]), time)
    states = [graph.normed(graph.node("Add", "pieces", places), backbone.norm)]
    bias = graph.distance_bias(backbone, time) if shape.buckets else ""
    for depth, layer in enumerate(backbone.layers):
        assert isinstance(layer, Layer)
        states.append(graph.layer(layer, f"layers.{depth}", states[-1], bias, output=f"layer_{depth + 1}"))
    top = states[-1]
    if mix is not None:
        top = graph.node(
            "Sum", *(graph.node("Mul", own, graph.constant(share)) for own, share in zip(states, mix, strict=True))
        )
    graph.node("MatMul", top, graph.constant(projection.T), output="vectors")

    rows: list[int | str] = ["batch", "time"]
    outputs = {"vectors": [*rows, len(projection)]} | {name: [*rows, shape.width] for name in states[1:]}
    return graph.finish({"pieces": [*rows, shape.width]}, outputs)


class _Graph(Builder):
    def layer(self, layer: Layer, name: str, states: str, bias: str, *, output: str) -> str:
        parts = [f"{name}.{part}" for part in ("queries", "keys", "values")]
        projected = self._product(states, layer.attend, f"{name}.attend")
        self.nodes.append(helper.make_node("Split", [projected], parts, axis=2, num_outputs=3))
        attended = self.node(
            "MultiHeadAttention",
            *parts,
            self.constant(layer.attend.bias),
            "",
            bias,
            num_heads=layer.heads,
            domain=FUSED,
        )
        states = self._added(states, attended, layer.merge, layer.first_norm, f"{name}.merge")
        expanded = self._product(states, layer.expand, f"{name}.expand")
        inner = self.node("BiasGelu", expanded, self.constant(layer.expand.bias), domain=FUSED)
        return self._added(states, inner, layer.contract, layer.second_norm, f"{name}.contract", output)

    def _added(
        self, states: str, inputs: str, linear: nn.Linear, norm: nn.LayerNorm, name: str, output: str = ""
    ) -> str:
        # ONNX Runtime's SkipLayerNormalization, into which it would fuse two Adds, takes four times as long as this.
        added = self.node("Sum", self._product(inputs, linear, name), self.constant(linear.bias), states)
        return self.normed(added, norm, output)

    def _product(self, inputs: str, linear: nn.Linear, name: str) -> str:
        """Without the bias, which the next node adds."""
        return self.product(*self.rounded(inputs, [-1]), linear.weight, f"{name}.weight")

    def distance_bias(self, backbone: Backbone, time: str) -> str:
        """(1, heads, time, time)"""
        reach = backbone.shape.places
        table = self.constant(backbone.bias_at(torch.arange(-reach, reach)).T[None].contiguous())
        steps = self.node("Slice", self.constant(np.arange(reach)), self.constant([0]), time)
        queries = self.node("Unsqueeze", self.node("Sub", steps, self.constant([reach])), self.constant([1]))
        return self.node("Gather", table, self.node("Sub", steps, queries), axis=2)
