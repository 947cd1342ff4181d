"""Every encoder through training, saving and the runtime, which also checks its export against PyTorch."""

from itertools import cycle

import pytest

import seqloom
from seqloom import InputError
from seqloom.nn import ENCODERS
from tests import samples
from tests.samples import TINY

pytestmark = pytest.mark.filterwarnings("ignore::seqloom.TrainingWarning")

BITES = [{"text": "狗咬人", "label": "ordinary"}, {"text": "人咬狗", "label": "news"}]
SHALLOW = {"cnn": {"layers": 2}, "attention": {"layers": 1}}
"""Exporting takes seconds a layer, and tests/nn exports these at their full depth."""
POOLING = dict(zip(ENCODERS, cycle(["mean", "attention", "last", "max"]), strict=False))


def cases(is_slow):
    return [samples.slow(name)[0] if is_slow(name) else name for name in ENCODERS]


@pytest.mark.parametrize("encoder", cases(lambda name: POOLING[name] in ("attention", "last") and name != "rnn"))
def test_all_but_the_bag_learn_who_bit_whom(encoder):
    settings = TINY | {"ngrams": False, "context_features": False, "pooling": POOLING[encoder], "epochs": 2}
    settings |= {"learning_rate": 0.01} | SHALLOW.get(encoder, {})
    model = seqloom.train("classify", BITES * 8, dev=BITES, encoder=encoder, **settings)
    first, second = model.predict(BITES)
    if encoder == "bag":
        assert first.scores == pytest.approx(second.scores, abs=1e-6)
    else:
        assert (first.label, second.label) == ("ordinary", "news")
        assert min(first.score, second.score) > 0.9


def test_the_bag_tells_them_apart_by_its_ngrams():
    model = seqloom.train("classify", BITES * 8, dev=BITES, encoder="bag", **TINY | {"epochs": 1})
    assert [result.label for result in model.predict(BITES)] == ["ordinary", "news"]


@pytest.mark.parametrize("encoder", cases(lambda name: name == "attention"))
def test_each_learns_to_tag(encoder):
    settings = TINY | {"epochs": 2, "adversarial": 0} | SHALLOW.get(encoder, {})
    model = seqloom.train("tag", samples.entity_rows(200), encoder=encoder, **settings)
    assert model.evaluate(samples.entity_rows(10, seed=1, length=40)).f1 > 0.95


@pytest.mark.slow
def test_a_shortening_convolution_classifies_long_texts_but_has_no_token_vectors():
    settings = TINY | {"layers": 2, "kernels": "2,3", "stride": 2, "padding": "valid", "pool": "max", "ngrams": False}
    model = seqloom.train("classify", samples.class_rows(200), encoder="cnn", **settings | {"learning_rate": 0.01})
    assert model.evaluate(samples.class_rows(50, seed=1)).accuracy > 0.9
    assert model.embed("soup", layer=0).vectors.shape == (1, 24)
    with pytest.raises(InputError, match="shortens the text"):
        model.embed("soup")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"encoder": "bilsmt"}, "Did you mean 'bilstm'"),
        ({"encoder": "cnn", "stride": 2}, "an output for every token"),
        ({"encoder": "cnn", "padding": "valid"}, "an output for every token"),
        ({"encoder": "cnn", "pool": "max"}, "an output for every token"),
        ({"encoder": "cnn", "kernels": "3,x"}, "whole numbers parted by commas"),
        ({"encoder": "cnn", "kernals": 3}, "Did you mean 'kernels'"),
        ({"encoder": "cnn", "stride": 4}, "would skip steps"),
        ({"encoder": "lstm", "merge": "sum"}, "birnn, bilstm, bigru"),
        ({"merge": "product"}, "concat, sum, average"),
        ({"layers": 0}, "from 1 to 64"),
        ({"encoder": "attention", "heads": 3}, "multiple of 6"),
        ({"encoder": "attention", "kv_heads": 3}, "divisor"),
        ({"encoder": "attention", "global_tokens": 2}, "Set context"),
        ({"vectors": "none", "word_features": False}, "nothing to read"),
        ({"vectors": "none", "freeze": False}, "no vectors to train"),
        ({"frozen_epochs": 2}, "freeze=false"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(settings, message):
    with pytest.raises(InputError, match=message):
        seqloom.train("tag", samples.entity_rows(20), quiet=True, **settings)
