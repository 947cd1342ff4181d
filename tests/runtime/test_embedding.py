import json

import numpy as np
import pytest
import torch

from seqloom import InputError
from seqloom.runtime.lookup import Lookup
from seqloom.runtime.model import engine_of
from seqloom.text.occurrences import Occurrences

TEXTS = ["I live in new york", "this is a new book"]


@pytest.mark.parametrize("name", ["tagger", "classifier"])
def test_a_word_has_one_static_vector_and_two_contextual_ones(request, name):
    model = request.getfixturevalue(name)
    for layer, same in ((0, True), (1, False), (-1, False)):
        first, second = model.embed(TEXTS, layer=layer)
        assert first.tokens[3] == second.tokens[3] == TEXTS[0][slice(*first.offsets[3])] == "new"
        assert np.allclose(first.vectors[3], second.vectors[3], atol=1e-3) == same


def test_each_layer_is_the_torch_networks(softmax_tagger):
    tokens = Occurrences(TEXTS[:1])
    inputs = torch.from_numpy(Lookup(engine_of(softmax_tagger).folder).embed(tokens)(np.arange(5)[None]))
    layers = softmax_tagger.to_torch().encoder.layer_outputs(inputs, torch.ones(1, 5, dtype=torch.bool))
    for layer, expected in zip((1, 2), layers, strict=True):
        np.testing.assert_allclose(softmax_tagger.embed(TEXTS[0], layer=layer).vectors, expected[0].detach(), atol=1e-5)
    with pytest.raises(InputError, match=r"no layer 3.*up to 2"):
        softmax_tagger.embed("a", layer=3)


def test_empty_and_long_texts_and_pooling(tagger):
    texts = ["", "we saw Ada " * 40]
    empty, long = tagger.embed(texts)
    assert (empty.vectors.shape, long.vectors.shape) == ((0, 48), (120, 48))
    pooled = [result.vector for result in tagger.embed(texts, pooled=True)]
    np.testing.assert_allclose(pooled, [np.zeros(48), long.vectors.mean(axis=0)], atol=1e-6)


def test_the_command_prints_lines_or_writes_arrays(command, tagger, models, tmp_path):
    embed = ["embed", models / "tagger", "--text", TEXTS[0], "--text", "", "--text", "台北", "--threads", 1]
    expected = tagger.embed([TEXTS[0], "", "台北"])
    assert list(map(json.loads, command(*embed)[1].splitlines())) == [result.to_dict() for result in expected]

    assert command(*embed, "--out", tmp_path / "a.npz")[0] == 0
    with np.load(tmp_path / "a.npz") as arrays:
        assert arrays["bounds"].tolist() == [0, 5, 5, 7]
        assert arrays["offsets"][5:].tolist() == [[0, 1], [1, 2]]
        np.testing.assert_array_equal(arrays["vectors"][5:], expected[2].vectors)
    assert command(*embed, "--pooled", "--out", tmp_path / "a.npy")[0] == 0
    assert np.load(tmp_path / "a.npy").shape == (3, 48)
    assert "--overwrite" in command(*embed, "--pooled", "--out", tmp_path / "a.npy")[2]
    assert "ends in .npz" in command(*embed, "--out", tmp_path / "b.npy")[2]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.npy", "a.npz"]


def test_the_learning_curve(tagger):
    assert [entry["epoch"] for entry in tagger.history] == [1, 2, 3]
    assert tagger.history[0]["loss"] > tagger.history[-1]["loss"]
