"""The contract of every encoder: each row of the table with its defaults, and then its other shapes."""

import numpy as np
import pytest
import torch
from safetensors.torch import load, save

from seqloom.nn import ENCODERS
from seqloom.runtime.graph import Graph
from seqloom.training.export import export_graph
from seqloom.training.tasks.task import EXAMPLE_SHAPE, GraphPlan

SHAPES = [
    *((name, {}) for name in ENCODERS),
    ("ffn", {"causal": True, "context": 3}),
    ("gru", {"layers": 3}),
    ("birnn", {"layers": 2, "merge": "sum"}),
    ("bilstm", {"layers": 2, "merge": "average"}),
    ("cnn", {"layers": 2, "kernels": (2, 3, 5), "channels": 3, "padding": "causal"}),
    ("cnn", {"layers": 3, "kernels": (2, 5), "padding": "valid", "residual": False}),
    ("cnn", {"layers": 2, "kernels": (3, 4), "padding": "valid", "stride": 2, "pool": "average"}),
    ("cnn", {"layers": 2, "stride": 3, "pool": "max"}),
    ("attention", {"layers": 1, "causal": True, "kv_heads": 1}),
    ("attention", {"context": 3, "causal": True}),
    ("attention", {"context": 4, "global_tokens": 3, "causal": True, "kv_heads": 2}),
    ("attention", {"context": 2, "global_tokens": 3, "kv_heads": 2}),
]


def padded(lengths):
    """Padding holds large numbers, so that any leak shows."""
    mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    return torch.randn(*mask.shape, 6) + 100 * ~mask[..., None], mask


@pytest.fixture(params=SHAPES, ids=lambda shape: shape[0] + "".join(f"-{k}={v}" for k, v in shape[1].items()))
def build(request):
    name, options = request.param
    torch.manual_seed(0)
    return lambda: ENCODERS[name].build(input_width=6, width=16, dropout=0.1, **options).eval()


def real_outputs(encoder, outputs, lengths):
    return [row[:count] for row, count in zip(outputs, encoder.output_lengths(torch.tensor(lengths)), strict=True)]


def test_a_row_gives_the_same_alone_and_padded(build):
    encoder, lengths = build(), [41, 1, 3, 20, 36]
    inputs, mask = padded(lengths)
    outputs, finals = encoder(inputs, mask), encoder.final_state(inputs, mask)
    assert outputs.shape[2] == finals.shape[1] == encoder.output_width
    assert encoder.keeps_length == (encoder.output_lengths(torch.tensor(lengths)).tolist() == lengths)
    for row, together in enumerate(real_outputs(encoder, outputs, lengths)):
        alone = inputs[row : row + 1, : lengths[row]], mask[row : row + 1, : lengths[row]]
        torch.testing.assert_close(together, real_outputs(encoder, encoder(*alone), lengths[row : row + 1])[0])
        torch.testing.assert_close(finals[row], encoder.final_state(*alone)[0])


def influence(encoder, length):
    """(outputs, inputs): whether each input bears on each output."""
    inputs, mask = padded([length])
    inputs = inputs.double().requires_grad_()
    [outputs] = real_outputs(encoder, encoder.double()(inputs, mask), [length])
    probe = outputs @ torch.randn(encoder.output_width, dtype=torch.double)
    return torch.stack([torch.autograd.grad(each, inputs, retain_graph=True)[0][0].any(dim=-1) for each in probe])


def test_causality_and_the_receptive_field_are_as_reported(build):
    encoder = build()
    bears = influence(encoder, 90)
    widest = max(int(steps.max() - steps.min()) + 1 for steps in map(torch.nonzero, bears))
    assert widest == (encoder.receptive_field or 90)
    assert encoder.causal == (encoder.keeps_length and not bears.triu(1).any())


@pytest.mark.parametrize("cuts", [[], list(range(1, 40)), [2, 3, 11, 12, 30]])
def test_stepping_equals_the_full_pass_and_only_a_causal_encoder_steps(build, cuts):
    encoder, (inputs, mask) = build(), padded([40, 40])
    if not encoder.causal:
        with pytest.raises(ValueError, match="Only a causal encoder"):
            encoder.initial_state(2)
        return
    state, pieces = encoder.initial_state(2), []
    for piece in inputs.tensor_split(cuts, dim=1):
        layers, state = encoder.step(piece, state)
        pieces.append(layers)
    stepped = [torch.cat(layer, dim=1) for layer in zip(*pieces, strict=True)]
    torch.testing.assert_close(stepped, encoder.layer_outputs(inputs, mask))


def test_a_window_bounds_the_cache_and_grouped_queries_shrink_it():
    def cached(steps, **options):
        encoder = ENCODERS["attention"].build(input_width=6, width=16, layers=1, causal=True, **options)
        *caches, _ = encoder.step(torch.randn(1, steps, 6), encoder.initial_state(1))[1]
        return sum(cache.numel() for cache in caches)

    assert cached(50) == 2 * 50 * 16
    assert cached(50, context=8) == cached(500, context=8) == 2 * 8 * 16
    assert cached(50, context=8, kv_heads=1) == 2 * 8 * 4


def test_attention_a_billion_steps_on_gives_what_it_gave_early():
    encoder = ENCODERS["attention"].build(input_width=6, width=16, context=4, causal=True).eval()
    inputs, (*caches, seen) = torch.randn(1, 20, 6), encoder.initial_state(1)
    early, late = (encoder.step(inputs, (*caches, seen + steps))[0][-1] for steps in (0, 10**9))
    torch.testing.assert_close(late[:, 8:], early[:, 8:])


@pytest.mark.parametrize("length", [1, 2, 9, 20, 34])
def test_no_step_goes_unread(build, length):
    assert influence(build(), length).any(dim=0).all()


def test_gradients_reach_every_weight(build):
    encoder = build().train()
    outputs = real_outputs(encoder, encoder(*padded([40, 3])), [40, 3])
    (torch.cat(outputs) @ torch.randn(encoder.output_width)).sum().backward()
    assert all(weight.grad.any() and weight.grad.isfinite().all() for weight in encoder.parameters())


def test_saved_weights_rebuild_it(build):
    encoder, other, batch = build(), build(), padded([9])
    other.load_state_dict(load(save(encoder.state_dict())))
    assert torch.equal(other(*batch), encoder(*batch))


@pytest.mark.slow
def test_onnx_matches_torch_at_other_lengths_and_batch_sizes(build, tmp_path):
    encoder = build()
    example = dict(zip(("inputs", "mask"), padded([EXAMPLE_SHAPE[1]] * EXAMPLE_SHAPE[0]), strict=True))
    (tmp_path / "encoder.onnx").write_bytes(export_graph(encoder, GraphPlan(encoder.forward, example, "outputs")))
    graph = Graph(tmp_path / "encoder.onnx", threads=1)
    for lengths in ([1], [2], [16], [130], [2, 17, 1, 9, 40]):
        inputs, mask = padded(lengths)
        found = real_outputs(encoder, graph(inputs=inputs.numpy(), mask=mask.numpy()), lengths)
        expected = real_outputs(encoder, encoder(inputs, mask).detach(), lengths)
        np.testing.assert_allclose(np.concatenate(found), torch.cat(expected), atol=2e-5)
