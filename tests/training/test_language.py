"""Training a language model. Saving one also checks its stepping graph against one pass in PyTorch."""

import math
import os
import sys
import tracemalloc

import pytest

import seqloom
from seqloom import InputError, MissingExtraError, TrainingWarning
from seqloom.data.prose import open_prose
from seqloom.io.reading import Reading
from seqloom.nn import ENCODERS
from seqloom.runtime.model import engine_of
from seqloom.text.units import Characters
from seqloom.training.loop import Loop
from seqloom.training.tasks.token_file import Split, TokenFile
from tests import samples
from tests.samples import QUICK, TINY

SHAPES = [{"encoder": name} for name, family in ENCODERS.items() if family.language is not None and name != "bag"]
SHAPES += [{"encoder": "attention", "layers": 1, "context": 7, "global_tokens": 2, "kv_heads": 2}]


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: "-".join(map(str, shape.values())))
@pytest.mark.slow
def test_every_causal_encoder_learns_and_carries_its_state_from_window_to_window(shape):
    settings = TINY | {"unit": "word", "window": 4, "epochs": 2, "learning_rate": 0.01}
    model = seqloom.train("lm", samples.sentence_rows(200), **settings | shape)
    # A sentence has 9 tokens, and is one of 12; or of 36, to a model that has yet to link its two colours.
    assert math.log(11) < 9 * model.evaluate(samples.sentence_rows(100, seed=1)).loss < math.log(70)
    # Training reads dev four tokens at a time, and the runtime reads it whole.
    assert min(epoch["dev"] for epoch in model.history) == pytest.approx(model.info()["training"]["dev"]["loss"], 1e-4)


def test_a_uniform_models_perplexity_is_its_vocabulary_size(monkeypatch):
    def forget(loop):
        loop.best.head.bias.data.zero_()
        loop.best.head.weight.data.zero_()
        return loop.best

    monkeypatch.setattr(Loop, "fit", forget)
    with pytest.warns(TrainingWarning, match="does not beat the tokens' frequencies"):
        model = seqloom.train("lm", samples.sentence_rows(50), tied=False, **QUICK)
    size = len(set("".join(samples.sentences(50)))) + 2  # with the end and the unknown token
    assert model.evaluate([{"text": "any 字 at all"}]).perplexity == pytest.approx(size)
    assert model.predict("red").perplexity == pytest.approx(size)


def test_the_end_of_each_file_is_held_out(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text("".join(f"{name}{number}\n" for number in range(10)))
    split = Split(open_prose([tmp_path / "a", tmp_path / "b"], Reading(), stream=True), 0.2)
    assert len(list(split.train())) == 16
    assert split.held_out == ["a8\n", "a9\n", "b8\n", "b9\n"]


def test_one_long_line_is_split_too():
    line = "word 字。" * 5000
    split = Split(open_prose([{"text": line}], Reading(), stream=True), 0.1)
    assert "".join([*split.train(), *split.held_out]) == line + "\n"
    assert 0 < len("".join(split.held_out)) <= 0.1 * len(line)


def test_the_tokens_lie_on_the_disk_and_not_in_memory(tmp_path):
    blocks = ("ab" * 10 + "\n" for _ in range(100_000))
    with (tmp_path / "ids").open("w+b") as file:
        tracemalloc.start()
        tokens = TokenFile(blocks, Characters(["\n", "<unk>", "a", "b"]), file, stream=True)
        held = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
    assert tokens.ids[-4:].tolist() == [3, 2, 3, 0]
    assert 100 * held < tokens.size == (tmp_path / "ids").stat().st_size - 1


def test_going_on_from_a_language_model_keeps_its_units_and_weights(character_model):
    rows = samples.sentence_rows(100, seed=3)
    model = seqloom.train("lm", rows, init=character_model, epochs=1, learning_rate=1e-7, threads=1, quiet=True)
    training = model.info()["training"]
    assert training["dev"]["loss"] == pytest.approx(training["dev_before"]["loss"], abs=1e-3)
    with pytest.raises(InputError, match="has unit=char"):
        seqloom.train("lm", rows, init=character_model, unit="word")


def test_only_chinese_words_need_the_segmenter(word_model, monkeypatch):
    monkeypatch.setitem(sys.modules, "rjieba", None)
    with pytest.raises(MissingExtraError, match=r"\[chinese\]"):
        seqloom.train("lm", [{"text": "我今天去學校"}], unit="word")
    with pytest.raises(MissingExtraError, match=r"\[chinese\]"):
        seqloom.load(engine_of(word_model).folder.path)
    with pytest.warns(TrainingWarning, match="too little data"):
        english = seqloom.train("lm", [{"text": "to be or to be"}], unit="word", min_count=1, **QUICK)
    assert english.predict("to 學校").tokens == ["to", "學", "校", "</s>"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"encoder": "bilstm"}, "sees the answer"),
        ({"encoder": "attention", "causal": False}, "sees the answer"),
        ({"encoder": "cnn", "padding": "same"}, "sees the answer"),
        ({"encoder": "cnn", "stride": 2}, "shortens the text"),
        ({"unit": "byte"}, "char, word, subword"),
        ({"vectors": "glove.txt"}, "for 'tag' and 'classify'"),
        ({"unit": "word", "min_count": 99}, "too little text"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(settings, message):
    with pytest.raises(InputError, match=message):
        seqloom.train("lm", samples.sentence_rows(20), quiet=True, **settings)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="read only once"):
        seqloom.train("lm", tmp_path / "pipe")
