"""Our network, graph and pieces, against Transformers and the tokenizers' own output."""

import random

import numpy as np
import onnxruntime
import pytest
import torch
import transformers
from tokenizers import Tokenizer

from seqloom.text.occurrences import Occurrences
from seqloom.text.pieces import PieceCutter, piece_windows
from seqloom.training.backbones.reading import read_backbone
from seqloom.training.backbones.stored import weights_in
from seqloom.training.graphs.backbone import backbone_graph
from tests.backbones.conftest import FAMILIES, TEXTS

every_family = pytest.mark.parametrize("family", FAMILIES)


def run(graph, pieces):
    return onnxruntime.InferenceSession(graph).run(None, {"pieces": pieces.numpy()})


@every_family
@pytest.mark.parametrize("length", [3, 150])
@torch.no_grad()
def test_every_layer_is_that_of_transformers(backbone, family, length):
    theirs, ours = (
        transformers.AutoModel.from_pretrained(backbone(family)),
        read_backbone(str(backbone(family)), 0).network,
    )
    ids = torch.randint(4, 30, (3, length), generator=torch.Generator().manual_seed(0))
    expected, vectors = theirs(ids, output_hidden_states=True).hidden_states, theirs.get_input_embeddings()(ids)
    mix, projection = torch.tensor([0.1, 0.2, 0.3, 0.4]), torch.randn(5, 16)
    mixed, *layers = run(backbone_graph(ours, projection, mix, int8=False), vectors)
    np.testing.assert_allclose(layers, torch.stack(expected[1:]), atol=1e-4)
    np.testing.assert_allclose(mixed, torch.stack(expected, dim=-1) @ mix @ projection.T, atol=1e-3)

    mask = torch.arange(length) < torch.tensor([[length], [2], [length - 1]])
    padded = theirs(ids, attention_mask=mask.long()).last_hidden_state
    torch.testing.assert_close(ours(vectors, torch.zeros_like(ids), mask)[-1], padded[mask], atol=1e-4, rtol=0)


@torch.no_grad()
def test_int8_is_near_and_gives_a_row_the_same_bits_in_any_batch(backbone):
    ours = read_backbone(str(backbone("mpnet")), 2).network
    exact, rounded = (backbone_graph(ours, torch.eye(16), None, int8=each) for each in (False, True))
    vectors = (
        torch.randn(4, 9, 16, generator=torch.Generator().manual_seed(0)) * torch.tensor([1, 50, 0.1, 1])[:, None, None]
    )
    together = run(rounded, vectors)[0]
    assert (len(ours.layers), 0 < np.abs(together - run(exact, vectors)[0]).mean() < 0.03) == (2, True)
    assert np.array_equal(together[2:3], run(rounded, vectors[2:3])[0])
    torch.testing.assert_close(
        weights_in(rounded)["layers.1.expand.weight"], ours.layers[1].expand.weight, atol=0.01, rtol=0
    )


def cut(folder, texts, *, for_tags):
    tokens = Occurrences(texts)
    return tokens, PieceCutter((folder / "tokenizer.json").read_text("utf-8"), for_tags=for_tags)(texts, tokens)


@every_family
def test_a_classifier_reads_the_pieces_that_the_model_was_trained_on(backbone, family):
    tokenizer = Tokenizer.from_file(str(backbone(family) / "tokenizer.json"))
    tokens, pieces = cut(backbone(family), TEXTS, for_tags=False)
    for at, text in enumerate(TEXTS):
        positions = np.arange(*tokens.bounds[at : at + 2])[None]
        assert pieces.rows(positions).ids[0].tolist() == tokenizer.encode(text).ids


@every_family
@pytest.mark.parametrize("for_tags", [False, True])
def test_any_text_gives_each_token_pieces_and_one_window(backbone, family, for_tags):
    chance = random.Random(0)
    parts = [
        "台北",
        "小明",
        "Ada",
        " ",
        "\n",
        "\u200b",
        "\x00",
        "\ud800",
        "😀",
        "[SEP]",
        "</s>",
        "5",
        "don't",
        "q" * 70,
        "İ",
        ".",
    ]
    texts = ["", " ", "\u200b", *("".join(chance.choices(parts, k=chance.choice([1, 3, 9, 90]))) for _ in range(60))]
    tokens, pieces = cut(backbone(family), texts, for_tags=for_tags)
    assert (pieces.stops > pieces.starts).all() and not np.isin(pieces.ids, pieces.frame).any()
    assert not for_tags or (pieces.starts[1:] == pieces.stops[:-1]).all()
    documents = [chance.choice([None, "a", "a", "b"]) for _ in texts]
    for shuffling in (None, np.random.default_rng(0)):
        batches = piece_windows(pieces, tokens.bounds, documents, size=32, margin=8, random=shuffling).batches()
        assert sorted(np.concatenate([each.positions[each.middle] for each in batches])) == list(range(len(tokens)))
        assert max(pieces.lengths(each.positions).max() for each in batches) <= 32
        for owners in (set(tokens.owners[row]) for each in batches for row in each.positions):
            assert len(owners) == 1 or {documents[at] for at in owners} in ({"a"}, {"b"})
