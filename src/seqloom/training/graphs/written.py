"""The usual taggers and classifiers as graphs, written node by node.

PyTorch's exporter can trace any network, but takes longer than learning from a small file does, and has no int8.
"""

import numpy as np
from onnx import TensorProto
from torch import Tensor, nn

from seqloom.nn import Bag, Convolutional, Encoder, FeedForward, MaxPooling, MeanPooling, Recurrent
from seqloom.training.graphs.builder import Builder
from seqloom.training.networks import ClassifierNetwork, Network, TaggerNetwork

_ROWS: list[int | str] = ["batch", "time"]


def can_write(network: Network) -> bool:
    is_plain = isinstance(network, ClassifierNetwork) and isinstance(network.pooling, MaxPooling | MeanPooling)
    is_known = isinstance(network.encoder, Bag | FeedForward | Convolutional | Recurrent)
    return (is_plain or isinstance(network, TaggerNetwork)) and is_known and network.encoder.keeps_length


def has_int8(network: Network) -> bool:
    return can_write(network) and isinstance(network.encoder, FeedForward | Convolutional)


def written_graphs(network: Network, *, int8: bool) -> dict[str, bytes]:
    """They take and give what the task's `GraphPlan`s do."""
    graph, width = _Encoding(int8=int8), network.encoder.output_width
    layers = [graph.renamed(each, f"layer_{at}") for at, each in enumerate(graph.layers(network.encoder), 1)]
    inputs: dict[str, list[int | str]] = {"vectors": [*_ROWS, network.width], "mask": _ROWS}
    outputs: dict[str, list[int | str]] = {name: [*_ROWS, width] for name in layers}
    if isinstance(network, TaggerNetwork):
        graph.linear(layers[-1], network.head.linear, "tag_scores")
        scores: list[int | str] = [*_ROWS, network.head.linear.out_features]
        return {"encoder.onnx": graph.finish(inputs, {"tag_scores": scores} | outputs)}
    assert isinstance(network, ClassifierNetwork)
    is_max, middle = isinstance(network.pooling, MaxPooling), graph.weights("middle")
    count = graph.node("ReduceSum", middle, graph.constant([1]), keepdims=0)
    pooled = graph.highest(layers[-1], middle) if is_max else graph.mean(layers[-1], middle)
    graph.node("Concat", pooled, graph.node("Log", count), axis=1, output="summaries")
    encoder = graph.finish(inputs | {"middle": _ROWS}, {"summaries": [_ROWS[0], width + 1], **outputs})
    return {"encoder.onnx": encoder, "head.onnx": _head(network, is_max=is_max)}


def _head(network: ClassifierNetwork, *, is_max: bool) -> bytes:
    graph, width = _Encoding(int8=False), network.encoder.output_width
    summaries, counts = (
        graph.node("Slice", "summaries", *map(graph.constant, ([start], [end], [2])))
        for start, end in ((0, width), (width, width + 1))
    )
    real = graph.weights("mask")
    pooled = (
        graph.highest(summaries, real)
        if is_max
        else graph.mean(summaries, graph.node("Mul", graph.node("Exp", counts), real))
    )
    graph.linear(pooled, network.head, "logits")
    return graph.finish(
        {"summaries": [*_ROWS, width + 1], "mask": _ROWS}, {"logits": ["batch", network.head.out_features]}
    )


class _Encoding(Builder):
    def weights(self, mask: str) -> str:
        """(batch, time, 1): ones and zeros."""
        return self.node("Unsqueeze", self.node("Cast", mask, to=TensorProto.FLOAT), self.constant([2]))

    def highest(self, states: str, weights: str) -> str:
        return self.node(
            "ReduceMax", self.node("Add", states, self.node("Log", weights)), self.constant([1]), keepdims=0
        )

    def mean(self, states: str, weights: str) -> str:
        total, count = (
            self.node("ReduceSum", each, self.constant([1]), keepdims=0)
            for each in (self.node("Mul", states, weights), weights)
        )
        return self.node("Div", total, count)

    def layers(self, encoder: Encoder) -> list[str]:
        if isinstance(encoder, Recurrent):
            return self._recurrent(encoder)
        if isinstance(encoder, Bag):
            return ["vectors"]
        time = self.node("Squeeze", self.node("Shape", "mask", start=1))
        steps = self.node("Range", self.constant(np.int64(0)), time, self.constant(np.int64(1)))
        self._steps, self._real = self.node("Unsqueeze", steps, self.constant([1])), self.weights("mask")
        if isinstance(encoder, Convolutional):
            return self._convolutional(encoder)
        assert isinstance(encoder, FeedForward)
        return self._feed_forward(encoder)

    def _filtered(self, rounded: tuple[str, str], weight: Tensor, bias: Tensor, before: int, taps: range) -> str:
        """One product with each step's taps side by side. They begin so many steps `before` it."""
        padded = self.node("Pad", rounded[0], self.constant([0, before, 0, 0, taps[-1] - before, 0]), self.zero())
        found = self.node("Gather", padded, self.node("Add", self._steps, self.constant(list(taps))), axis=1)
        product = self.product(self.node("Reshape", found, self.constant([0, 0, -1])), rounded[1], weight)
        return self.node("Add", product, self.constant(bias))

    def _real_steps(self, states: str) -> tuple[str, str]:
        return self.rounded(self.node("Mul", states, self._real), [1, 2])

    def _convolutional(self, encoder: Convolutional) -> list[str]:
        outputs = ["vectors"]
        for layer, _ in encoder.stages():
            rounded, found = self._real_steps(outputs[-1]), []
            for filters, span in zip(layer.filters, layer.spans, strict=True):
                assert isinstance(filters, nn.Conv1d) and filters.bias is not None
                weight, taps = filters.weight.transpose(1, 2).flatten(1), range(0, span + 1, filters.dilation[0])
                found.append(self._filtered(rounded, weight, filters.bias, layer.edges(span)[0], taps))
            joined = self.node("Concat", *found, axis=2) if found[1:] else found[0]
            states = self.node("Gelu", self.normed(joined, layer.norm))
            if layer.link is not None:
                link = self.linear(outputs[-1], layer.link) if isinstance(layer.link, nn.Linear) else outputs[-1]
                states = self.node("Add", states, link)
            outputs.append(states)
        return outputs[1:]

    def _feed_forward(self, encoder: FeedForward) -> list[str]:
        outputs: list[str] = []
        for layer in encoder.layers:
            assert isinstance(layer, nn.Linear)
            taps = range(encoder.before + 1 + encoder.after)
            sums = (
                self.linear(outputs[-1], layer)
                if outputs
                else self._filtered(self._real_steps("vectors"), layer.weight, layer.bias, encoder.before, taps)
            )
            outputs.append(self.node("Gelu", sums))
        return outputs

    def _recurrent(self, encoder: Recurrent) -> list[str]:
        lengths = self.node(
            "ReduceSum", self.node("Cast", "mask", to=TensorProto.INT32), self.constant([1]), keepdims=0
        )
        outputs = ["vectors"]
        for layer in encoder.layers:
            kind, weights, attributes = layer.onnx_node()  # type: ignore[operator]
            by_time = self.node("Transpose", outputs[-1], perm=[1, 0, 2])
            states = self.node(kind, by_time, *map(self.constant, weights), lengths, **attributes)
            states = self.node("Transpose", states, perm=[2, 0, 1, 3])
            outputs.append(
                self.node("Reshape", states, self.constant([0, 0, -1]))
                if encoder.merge == "concat"
                else self.node(
                    "ReduceSum" if encoder.merge == "sum" else "ReduceMean", states, self.constant([2]), keepdims=0
                )
            )
        return outputs[1:]
