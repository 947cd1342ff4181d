"""A backbone as an ONNX graph, written node by node so that it uses ONNX Runtime's fused operators.

Its input is rows of equally many pieces, so it needs no mask. In int8 each piece's vector has a scale of its own. That
loses less than one scale for a batch would, and no answer depends on the other texts in its batch.
"""

from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from seqloom.nn.backbone import Backbone, Layer
from seqloom.text.tables import Floats

_FUSED = "com.microsoft"
_LARGEST_CODE = 63
"""Seven bits of each weight, since processors without VNNI overflow on eight."""
_SCALES = ".scales"


def is_in_graph(name: str, weight: Any) -> bool:
    """Whether a model folder keeps this weight of a backbone in its graph alone."""
    return "layers." in name and weight.ndim == 2


def weights_in(graph: bytes) -> dict[str, Tensor]:
    stored = {each.name: numpy_helper.to_array(each) for each in onnx.load_from_string(graph).graph.initializer}
    return {
        name: torch.tensor((weight * stored.get(name + _SCALES, np.float32(1))).T).contiguous()
        for name, weight in stored.items()
        if is_in_graph(name, weight)
    }


@torch.no_grad()
def backbone_graph(backbone: Backbone, projection: Tensor, mix: Tensor | None, *, int8: bool) -> bytes:
    """From `pieces` to each `layer_N`, and to `vectors`: the `projection` of the top layer, or of a `mix` of all."""
    graph, shape = _Graph(int8=int8), backbone.shape
    time = graph.node("Shape", "pieces", start=1, end=2)
    places = graph.node("Slice", graph.constant(backbone.places), graph.constant([0]), time)
    scale, shift = map(graph.constant, (backbone.norm.weight, backbone.norm.bias))
    states = [
        graph.node("LayerNormalization", graph.node("Add", "pieces", places), scale, shift, epsilon=shape.epsilon)
    ]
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

    def rows(name: str, width: int) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", "time", width])

    outputs = [rows("vectors", len(projection)), *(rows(name, shape.width) for name in states[1:])]
    whole = helper.make_graph(graph.nodes, "backbone", [rows("pieces", shape.width)], outputs, graph.constants)
    versions = [helper.make_opsetid("", 20), helper.make_opsetid(_FUSED, 1)]
    return helper.make_model(whole, opset_imports=versions, ir_version=9).SerializeToString()


class _Graph:
    def __init__(self, *, int8: bool) -> None:
        self._int8 = int8
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def node(self, kind: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def constant(self, value: Tensor | NDArray[Any] | np.generic | list[int], name: str = "") -> str:
        name = name or f"constant_{len(self.constants)}"
        self.constants.append(
            numpy_helper.from_array(np.asarray(value.detach() if isinstance(value, Tensor) else value), name)
        )
        return name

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
            domain=_FUSED,
        )
        states = self._added(states, attended, layer.merge, layer.first_norm, f"{name}.merge")
        expanded = self._product(states, layer.expand, f"{name}.expand")
        inner = self.node("BiasGelu", expanded, self.constant(layer.expand.bias), domain=_FUSED)
        return self._added(states, inner, layer.contract, layer.second_norm, f"{name}.contract", output)

    def _added(
        self, states: str, inputs: str, linear: nn.Linear, norm: nn.LayerNorm, name: str, output: str = ""
    ) -> str:
        # ONNX Runtime's SkipLayerNormalization, into which it would fuse two Adds, takes four times as long as this.
        added = self.node("Sum", self._product(inputs, linear, name), self.constant(linear.bias), states)
        scale, shift = map(self.constant, (norm.weight, norm.bias))
        return self.node("LayerNormalization", added, scale, shift, epsilon=norm.eps, output=output)

    def _product(self, inputs: str, linear: nn.Linear, name: str) -> str:
        """Without the bias, which the next node adds."""
        weight: Floats = linear.weight.detach().numpy().T
        name += ".weight"
        if not self._int8:
            return self.node("MatMul", inputs, self.constant(weight, name))
        scales = np.maximum(np.abs(weight).max(axis=0), 1e-12) / _LARGEST_CODE
        codes = self.constant(np.rint(weight / scales).astype(np.int8), name)
        peaks = self.node("ReduceMax", self.node("Abs", inputs), self.constant([-1]))
        peaks = self.node("Max", peaks, self.constant(np.float32(1e-12)))
        step, middle = self.constant(np.float32(1 / 127)), self.constant(np.uint8(128))
        rounded = self.node("QuantizeLinear", self.node("Div", inputs, peaks), step, middle)
        product = self.node(
            "MatMulIntegerToFloat", rounded, codes, step, self.constant(scales, name + _SCALES), middle, domain=_FUSED
        )
        return self.node("Mul", product, peaks)

    def distance_bias(self, backbone: Backbone, time: str) -> str:
        """(1, heads, time, time)"""
        reach = backbone.shape.places
        table = self.constant(backbone.bias_at(torch.arange(-reach, reach)).T[None].contiguous())
        steps = self.node("Slice", self.constant(np.arange(reach)), self.constant([0]), time)
        queries = self.node("Unsqueeze", self.node("Sub", steps, self.constant([reach])), self.constant([1]))
        return self.node("Gather", table, self.node("Sub", steps, queries), axis=2)
