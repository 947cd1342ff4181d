"""A stack of LSTM layers that read in both directions."""

import torch
from torch import Tensor, nn

from seqloom.nn.dropout import dropout
from seqloom.nn.encoders.base import Encoder
from seqloom.nn.padding import reverse_rows


class BiLSTM(Encoder):
    """Each direction has `width` units, and their states stand side by side in the output."""

    def __init__(self, *, input_width: int, width: int, layers: int = 1, dropout: float = 0.0) -> None:
        super().__init__()
        self.output_width = 2 * width
        self.dropout = dropout
        self.layers = nn.ModuleList(
            _TwoWayLayer(self.output_width if depth else input_width, width) for depth in range(layers)
        )

    def layer_outputs(self, inputs: Tensor, mask: Tensor) -> list[Tensor]:
        outputs: list[Tensor] = []
        for layer in self.layers:
            below = dropout(outputs[-1], self.dropout, training=self.training) if outputs else inputs
            outputs.append(layer(below, mask))
        return outputs


class _TwoWayLayer(nn.Module):
    """Two plain LSTMs, one over reversed rows. Packed sequences are slow on a CPU and export badly."""

    def __init__(self, input_width: int, width: int) -> None:
        super().__init__()
        self.rightward = nn.LSTM(input_width, width, batch_first=True)
        self.leftward = nn.LSTM(input_width, width, batch_first=True)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        if torch.onnx.is_in_onnx_export():
            return self._as_onnx_node(inputs, mask)
        rightward, _ = self.rightward(inputs)
        leftward, _ = self.leftward(reverse_rows(inputs, mask))
        return torch.cat([rightward, reverse_rows(leftward, mask)], dim=-1)

    def _as_onnx_node(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """ONNX's own LSTM runs both directions and knows each row's length."""
        width = self.rightward.hidden_size

        def stacked(name: str) -> Tensor:
            both = torch.stack([getattr(self.rightward, name), getattr(self.leftward, name)])
            # PyTorch's gates are input, forget, cell, output. ONNX wants input, output, forget, cell.
            return torch.cat([both[:, gate * width : (gate + 1) * width] for gate in (0, 3, 1, 2)], dim=1)

        batch, time, _ = inputs.shape
        states = torch.onnx.ops.symbolic(
            "::LSTM",
            [
                inputs.transpose(0, 1),
                stacked("weight_ih_l0"),
                stacked("weight_hh_l0"),
                torch.cat([stacked("bias_ih_l0"), stacked("bias_hh_l0")], dim=1),
                mask.sum(dim=1).to(torch.int32),
            ],
            {"direction": "bidirectional", "hidden_size": width},
            dtype=inputs.dtype,
            shape=(time, 2, batch, width),
        )
        return states.permute(2, 0, 1, 3).flatten(2)
