"""Scoring and embedding with a language model."""

import json
import math

import numpy as np
import pytest
import torch

import seqloom
from seqloom import InputError
from seqloom.runtime.engines import language
from seqloom.runtime.model import engine_of
from tests import samples

TEXT = "red cats don't sing, red."


def in_torch(model, result):
    """The chain rule, from one pass over the whole text."""
    ids = torch.tensor([0, *engine_of(model).units.ids(result.tokens[:-1]), 0])
    return model.to_torch()(ids[None, :-1])[0].log_softmax(dim=-1).gather(1, ids[1:, None])[:, 0].tolist()


def test_each_factor_is_torchs_in_short_and_long_texts_side_by_side(language_model):
    for result in language_model.predict([TEXT, "", " ".join(samples.sentences(60)), "blue Ω"]):
        assert result.tokens[-1] == "</s>"
        assert result.log_probs == pytest.approx(in_torch(language_model, result), abs=1e-4)
        assert result.log_prob == pytest.approx(sum(result.log_probs), abs=1e-3)
        assert result.perplexity == pytest.approx(math.exp(-result.log_prob / len(result.tokens)), rel=1e-4)
        assert result.unknown_tokens == result.text.count("Ω")


def test_a_later_token_never_changes_an_earlier_score(language_model):
    short, long = language_model.predict(["red cats", "red cats don't blue"])
    assert short.log_probs[:-1] == pytest.approx(long.log_probs[: len(short.tokens) - 1], abs=1e-5)


def test_a_sentence_in_order_ranks_above_its_shuffle(language_model):
    ordered, shuffled = language_model.predict([TEXT, "red sing cats don't, red."])
    assert ordered.log_prob > shuffled.log_prob + 3


def test_chinese_is_read_word_by_word(word_model):
    result = word_model.predict("我今天去學校")
    assert result.tokens == ["我", "今天", "去", "學校", "</s>"]
    assert min(result.log_probs[1:]) > math.log(0.8)


def test_evaluate_scores_every_token_once_however_the_text_is_cut(language_model, tmp_path, monkeypatch):
    monkeypatch.setattr(language, "_CHUNK_CHARACTERS", 300)
    text = "\n".join([*samples.sentences(20, seed=1), " ".join(samples.sentences(200, seed=2)), "Ω 學校"])
    (tmp_path / "a.txt").write_text(text + "\n", encoding="utf-8")
    whole, found = language_model.predict(text), language_model.evaluate(tmp_path / "a.txt")
    assert (found.tokens, found.examples) == (len(whole.tokens), 22)
    assert found.loss == pytest.approx(-whole.log_prob / found.tokens, rel=1e-5)
    assert found.perplexity == pytest.approx(whole.perplexity, rel=1e-5)
    assert found.bits_per_character == pytest.approx(-whole.log_prob / math.log(2) / (len(text) + 1), rel=1e-5)
    assert found.unknown_share == whole.unknown_tokens / found.tokens > 0


def test_only_running_text_carries_over_from_line_to_line(character_model, word_model):
    def carried(model):
        first, second, both = model.predict(["red cats", "run, red.", "red cats\nrun, red."])
        return abs(both.log_prob - first.log_prob - second.log_prob)

    assert carried(word_model) < 1e-4 < 1e-2 < carried(character_model)


def test_a_file_saved_on_windows_scores_the_same(language_model, tmp_path):
    lines = samples.sentences(5)
    (tmp_path / "clean.txt").write_bytes("\n".join([*lines, ""]).encode())
    (tmp_path / "windows.txt").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    assert language_model.evaluate(tmp_path / "windows.txt") == language_model.evaluate(tmp_path / "clean.txt")


def test_embeddings_are_the_encoders_layers_at_each_unit(word_model):
    first, second = word_model.embed(["red cats run", "我去學校 run"])
    assert (second.tokens, second.offsets) == (["我", "去", "學校", "run"], [(0, 1), (1, 2), (2, 4), (5, 8)])
    assert not np.allclose(first.vectors[-1], second.vectors[-1], atol=1e-3)
    network = word_model.to_torch()
    static = network.embedding(torch.tensor([[0, *engine_of(word_model).units.ids(first.tokens)]]))
    for layer, expected in enumerate([static, *network.encoder.layer_outputs(static, torch.ones(1, 4) > 0)]):
        np.testing.assert_allclose(
            word_model.embed(first.text, layer=layer).vectors, expected[0, 1:].detach(), atol=1e-5
        )
    assert not word_model.embed("", pooled=True).vector.any()


def test_the_commands_run_without_torch(run, character_model, models):
    blocked, folder = "import sys; sys.modules['torch'] = None", models / "characters"
    row = json.loads(run("predict", folder, "--text", TEXT, before=blocked).stdout)
    assert list(row) == ["text", "log_prob", "perplexity", "tokens", "log_probs", "unknown_tokens"]
    printed = run("generate", folder, "--prompt", "red cats d", "--greedy", "--stop", " ", before=blocked).stdout
    assert printed == "red cats don't\n"


def test_the_summaries_speak_of_tokens(command, character_model, models, tmp_path):
    (tmp_path / "a.txt").write_text(TEXT)
    assert "bits per character on 26 tokens" in command("evaluate", models / "characters", tmp_path / "a.txt")[1]
    assert "by char, on running text" in command("info", models / "characters")[1]


def test_what_a_model_cannot_do_is_refused(character_model, classifier, models):
    with pytest.raises(InputError, match="only a language model can generate"):
        classifier.generate("soup")
    with pytest.raises(InputError, match="`truncate`"):
        seqloom.load(models / "characters", truncate=5)
    with pytest.raises(InputError, match="empty"):
        character_model.evaluate([{"text": " "}])
