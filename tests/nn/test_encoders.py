import numpy as np
import pytest
import torch
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from seqloom.nn import ENCODERS, BiLSTM
from seqloom.runtime.session import Graph
from seqloom.training.export import export_graph
from seqloom.training.task import GraphPlan


def padded(lengths):
    """Padding holds large numbers, so that any leak shows."""
    torch.manual_seed(0)
    mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    return torch.randn(*mask.shape, 6) + 100 * ~mask[..., None], mask


@pytest.fixture(params=ENCODERS)
def encoder(request):
    return ENCODERS[request.param](input_width=6, width=8, layers=2).eval()


def test_a_row_gives_the_same_alone_and_padded(encoder):
    inputs, mask = padded([5, 1, 3])
    outputs = encoder(inputs, mask)
    assert outputs.shape == (3, 5, encoder.output_width)
    for row, length in enumerate([5, 1, 3]):
        alone = encoder(inputs[row : row + 1, :length], mask[row : row + 1, :length])
        torch.testing.assert_close(outputs[row, :length], alone[0])


def test_gradients_reach_every_weight(encoder):
    inputs, mask = padded([5, 3])
    encoder(inputs, mask)[mask].sum().backward()
    assert all(weight.grad.any() for weight in encoder.parameters())


def test_onnx_matches_torch_at_other_lengths_and_batch_sizes(encoder, tmp_path):
    plan = GraphPlan(encoder.forward, dict(zip(("inputs", "mask"), padded([3, 3]), strict=True)), "outputs")
    (tmp_path / "encoder.onnx").write_bytes(export_graph(encoder, plan))
    graph = Graph(tmp_path / "encoder.onnx", threads=1)
    for lengths in ([1], [40], [2, 17, 1, 9, 17]):
        inputs, mask = padded(lengths)
        found = graph(inputs=inputs.numpy(), mask=mask.numpy())
        np.testing.assert_allclose(found[mask.numpy()], encoder(inputs, mask)[mask].detach(), atol=1e-5)


def test_bilstm_matches_torchs_own_packed_one():
    ours, reference = BiLSTM(input_width=6, width=8), torch.nn.LSTM(6, 8, bidirectional=True, batch_first=True)
    leftward = {f"{name}_reverse": weight for name, weight in ours.layers[0].leftward.state_dict().items()}
    reference.load_state_dict(ours.layers[0].rightward.state_dict() | leftward)
    inputs, mask = padded([5, 3, 1])
    expected, _ = pad_packed_sequence(reference(pack_padded_sequence(inputs, [5, 3, 1], True))[0], True)
    torch.testing.assert_close(ours(inputs, mask)[mask], expected[mask])
