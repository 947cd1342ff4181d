"""The graphs that are written node by node, against PyTorch."""

import numpy as np
import onnxruntime
import pytest
import torch

from seqloom.text.tagset import TagSet
from seqloom.training.graphs.written import has_int8, written_graphs
from seqloom.training.networks import ClassifierNetwork, TaggerNetwork
from seqloom.training.settings import Settings

SIZES = {"pretrained_width": 0, "features": 1}
SHAPES = [
    {"encoder": "bag"},
    {"encoder": "ffn", "context": 3, "causal": True},
    {"encoder": "ffn", "context": 0, "layers": 1},
    {"encoder": "rnn"},
    {"encoder": "gru", "layers": 2},
    {"encoder": "bigru", "merge": "sum"},
    {"encoder": "bilstm", "layers": 2, "merge": "average"},
    {"encoder": "cnn", "layers": 5},
    {"encoder": "cnn", "kernels": "1,2,5", "channels": 6, "padding": "causal"},
    {"encoder": "cnn", "kernels": "4", "residual": False},
    {"encoder": "cnn", "kernels": "1", "padding": "valid"},
]


def run(graph, **inputs):
    return onnxruntime.InferenceSession(graph).run(None, {name: each.numpy() for name, each in inputs.items()})


@pytest.mark.parametrize("lengths", [[1, 1], [19, 1, 7]])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
@torch.no_grad()
def test_a_tagger_and_a_classifier(shape, lengths):
    torch.manual_seed(0)
    mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    vectors, middle = torch.randn(*mask.shape, 16) + 100 * ~mask[..., None], mask & (torch.arange(max(lengths)) != 3)
    tagger = TaggerNetwork(
        Settings.for_task("tag", shape | {"width": 16}), TagSet(["A"], per_word=False), **SIZES
    ).eval()
    for int8 in {False, has_int8(tagger)}:
        found = run(written_graphs(tagger, int8=int8)["encoder.onnx"], vectors=vectors, mask=mask)
        for ours, theirs in zip(found, tagger.scores_and_layers(vectors, mask), strict=True):
            np.testing.assert_allclose(ours[mask], theirs[mask], atol=0.15 if int8 else 2e-5)
    for pooling in ("max", "mean"):
        settings = Settings.for_task("classify", shape | {"width": 16, "pooling": pooling})
        graphs = written_graphs(network := ClassifierNetwork(settings, 3, ngrams=0, **SIZES).eval(), int8=False)
        summaries = network.summarise(vectors, mask, middle)
        np.testing.assert_allclose(
            run(graphs["encoder.onnx"], vectors=vectors, mask=mask, middle=middle)[0], summaries, atol=2e-5
        )
        real = torch.arange(len(lengths))[None] != 1
        [logits] = run(graphs["head.onnx"], summaries=summaries[None], mask=real)
        np.testing.assert_allclose(logits, network.score_labels(summaries[None], real), atol=2e-5)
