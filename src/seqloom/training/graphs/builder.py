"""An ONNX graph, written node by node."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from seqloom.training.backbones.stored import SCALES

FUSED = "com.microsoft"
OPSET = 20
_LARGEST_CODE = 63
"""Seven bits of each weight, since processors without VNNI overflow on eight."""
_ZERO = np.uint8(128)

Shapes = Mapping[str, Sequence[int | str]]


class Builder:
    """Each method adds nodes, and gives the name of their output."""

    def __init__(self, *, int8: bool) -> None:
        self.int8 = int8
        self.nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def node(self, kind: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def constant(self, value: Tensor | NDArray[Any] | np.generic | list[int], name: str = "") -> str:
        name = name or f"constant_{len(self._constants)}"
        array = np.asarray(value.detach() if isinstance(value, Tensor) else value)
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def renamed(self, old: str, new: str) -> str:
        """An Identity node would copy it."""
        if not any(old in node.output for node in self.nodes):
            return self.node("Identity", old, output=new)
        for names in (names for node in self.nodes for names in (node.input, node.output)):
            names[:] = [new if name == old else name for name in names]
        return new

    def normed(self, inputs: str, norm: nn.LayerNorm, output: str = "") -> str:
        scale, shift = map(self.constant, (norm.weight, norm.bias))
        return self.node("LayerNormalization", inputs, scale, shift, epsilon=norm.eps, output=output)

    def linear(self, inputs: str, layer: nn.Linear, output: str = "") -> str:
        """In float32, whatever the rest is."""
        product = self.node("MatMul", inputs, self.constant(layer.weight.T))
        return self.node("Add", product, self.constant(layer.bias), output=output)

    def rounded(self, inputs: str, axes: list[int]) -> tuple[str, str]:
        """Bytes, and their scale over `axes`. With the batch's axis left out, no answer depends on its batch."""
        if not self.int8:
            return inputs, ""
        peaks = self.node("ReduceMax", self.node("Abs", inputs), self.constant(axes))
        peaks = self.node("Max", peaks, self.constant(np.float32(1e-12)))
        step, zero = self.constant(np.float32(1 / 127)), self.constant(_ZERO)
        return self.node("QuantizeLinear", self.node("Div", inputs, peaks), step, zero), peaks

    def zero(self) -> str:
        """Among what `rounded` gives."""
        return self.constant(_ZERO if self.int8 else np.float32(0))

    def product(self, inputs: str, peaks: str, weight: Tensor, name: str = "") -> str:
        """Of what `rounded` gives, with (outputs, inputs) weights."""
        matrix = weight.detach().numpy().T
        if not self.int8:
            return self.node("MatMul", inputs, self.constant(matrix, name))
        scales = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / _LARGEST_CODE
        codes = self.constant(np.rint(matrix / scales).astype(np.int8), name)
        steps = self.constant(np.float32(1 / 127)), self.constant(scales, codes + SCALES)
        return self.node(
            "Mul", self.node("MatMulIntegerToFloat", inputs, codes, *steps, self.zero(), domain=FUSED), peaks
        )

    def finish(self, inputs: Shapes, outputs: Shapes) -> bytes:
        def described(shapes: Shapes) -> list[onnx.ValueInfoProto]:
            return [
                helper.make_tensor_value_info(
                    name, TensorProto.BOOL if name in ("mask", "middle") else TensorProto.FLOAT, shape
                )
                for name, shape in shapes.items()
            ]

        graph = helper.make_graph(self.nodes, "seqloom", described(inputs), described(outputs), self._constants)
        versions = [helper.make_opsetid("", OPSET), helper.make_opsetid(FUSED, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=9).SerializeToString()
