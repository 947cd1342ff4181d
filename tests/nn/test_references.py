"""Layers against PyTorch's own, or against the plain form of their arithmetic."""

import pytest
import torch
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from seqloom.nn import POOLINGS, Attention, Convolutional, Recurrent
from seqloom.nn.encoders.patterns import WindowPattern
from tests.nn.test_encoders import padded

MERGES = {"concat": lambda a, b: torch.cat([a, b], -1), "sum": torch.add, "average": lambda a, b: (a + b) / 2}


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


@pytest.mark.parametrize("merge", MERGES)
@pytest.mark.parametrize("cell", ["rnn", "lstm", "gru"])
def test_two_way_layers_and_their_final_state_match_torchs_packed_ones(cell, merge):
    ours = Recurrent(input_width=6, width=8, cell=cell, bidirectional=True, merge=merge)
    reference = getattr(torch.nn, cell.upper())(6, 8, bidirectional=True, batch_first=True)
    leftward = {f"{name}_reverse": weight for name, weight in ours.layers[0].leftward.state_dict().items()}
    reference.load_state_dict(ours.layers[0].rightward.state_dict() | leftward)
    inputs, mask = padded([5, 3, 1])
    packed, final = reference(pack_padded_sequence(inputs, [5, 3, 1], True))
    expected = MERGES[merge](*pad_packed_sequence(packed, True)[0].chunk(2, dim=-1))
    torch.testing.assert_close(ours(inputs, mask)[mask], expected[mask])
    torch.testing.assert_close(ours.final_state(inputs, mask), MERGES[merge](*(final[0] if cell == "lstm" else final)))


@pytest.mark.parametrize(("pool", "reference"), [("max", functional.max_pool1d), ("average", functional.avg_pool1d)])
@pytest.mark.parametrize("padding", ["same", "valid"])
def test_a_convolution_and_its_pool_match_torchs(padding, pool, reference):
    ours = Convolutional(input_width=6, width=8, layers=1, kernels=[5], residual=False, padding=padding, pool=pool)
    [filters], (inputs, mask) = ours.layers[0].filters, padded([11])
    found = functional.conv1d(inputs.mT, filters.weight, filters.bias, padding=padding).mT
    expected = reference(functional.gelu(functional.layer_norm(found, [8])).mT, 2, ceil_mode=True).mT
    assert ours.output_lengths(torch.tensor([11])) == expected.shape[1]
    torch.testing.assert_close(ours(inputs, mask)[:, : expected.shape[1]], expected)


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize(("context", "global_tokens"), [(1, 0), (5, 2), (20, 19), (3, 60)])
def test_a_window_of_attention_matches_a_mask_over_the_whole_square(context, global_tokens, causal):
    _, mask = padded([50, 33, 1])
    queries, (keys, values) = torch.randn(3, 50, 4, 8), torch.randn(2, 3, 50, 2, 8)
    asking, asked = torch.arange(50)[:, None], torch.arange(50)
    allowed = ((asking - asked).abs() <= context) | (asking < global_tokens) | (asked < global_tokens)
    allowed = allowed & ((asked <= asking) | (not causal)) & mask[:, None, None]
    scores = torch.einsum("bqhd,bkhd->bhqk", queries, keys.repeat_interleave(2, dim=2)) / 8**0.5
    shares = scores.masked_fill(~allowed, -torch.inf).softmax(dim=-1)
    expected = torch.einsum("bhqk,bkhd->bqhd", shares, values.repeat_interleave(2, dim=2))
    found = WindowPattern(mask, context=context, global_tokens=global_tokens, causal=causal).attend(
        queries, keys, values
    )
    torch.testing.assert_close(found[mask], expected[mask])


def test_rotary_positions_see_distance_and_not_place():
    encoder, (inputs, mask) = Attention(input_width=6, width=16, layers=1, context=2), padded([40])
    outputs = encoder(inputs, mask)
    torch.testing.assert_close(encoder(inputs[:, 7:], mask[:, 7:])[:, 2:], outputs[:, 9:])
    assert not torch.allclose(encoder(inputs.flip(1), mask).flip(1), outputs, atol=1e-3)


class CountNumbers(TorchDispatchMode):
    total = 0

    def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
        results = function(*arguments, **keywords or {})
        self.total += sum(leaf.numel() for leaf in tree_leaves(results) if isinstance(leaf, torch.Tensor))
        return results


@pytest.mark.parametrize(("options", "linear"), [({"context": 8, "global_tokens": 2}, True), ({}, False)])
def test_training_sparse_attention_makes_numbers_in_proportion_to_length(options, linear):
    encoder, totals = Attention(input_width=6, width=16, **options), []
    for length in (256, 1024):
        # The plain kernel shows every array that a fused one would keep to itself.
        with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH), CountNumbers() as counter:
            encoder(*padded([length])).sum().backward()
        totals.append(counter.total)
    assert (totals[1] <= 4 * totals[0]) == linear


@pytest.mark.parametrize(
    ("name", "reference"),
    [("last", lambda row: row[-1]), ("mean", lambda row: row.mean(dim=0)), ("max", lambda row: row.amax(dim=0))],
)
def test_poolings_read_only_the_real_steps(name, reference):
    states, mask = padded([5, 1, 3])
    expected = torch.stack([reference(row[real]) for row, real in zip(states, mask, strict=True)])
    torch.testing.assert_close(POOLINGS[name](width=6)(states, mask), expected)


@pytest.mark.parametrize("name", ["mean", "max", "attention"])
def test_pooling_in_parts_equals_pooling_the_whole(name):
    pooling, (parts, mask) = POOLINGS[name](width=6), padded([5, 1, 3, 2])
    counted = torch.tensor([[True, True, True, False]])
    found = pooling.combine(pooling(parts, mask)[None], pooling.log_weight(parts, mask)[None], counted)
    torch.testing.assert_close(found, pooling(parts[:3][mask[:3]][None], torch.ones(1, 9, dtype=torch.bool)))
