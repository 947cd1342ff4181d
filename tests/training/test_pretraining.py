"""Starting a tagger or a classifier from a language model."""

import pytest
import torch

import seqloom
from seqloom import InputError
from seqloom.nn import ENCODERS
from seqloom.runtime.model import engine_of
from seqloom.training.settings import Settings
from seqloom.training.warm_start.pretraining import Pretraining, _two_way
from tests import samples

SETTINGS = {"epochs": 2, "batch_tokens": 150, "threads": 1, "quiet": True}


def coloured(count, seed=0):
    texts = samples.sentences(count, seed)
    return [{"text": text, "spans": [{"start": 0, "end": text.index(" "), "label": "FIRST"}]} for text in texts]


def test_a_frozen_tagger_has_the_language_models_own_states_in_its_rightward_half(word_model):
    settings = SETTINGS | {"frozen_epochs": 2, "word_features": False, "learning_rate": 0.02}
    tagger = seqloom.train("tag", coloured(100), init=word_model, **settings)
    assert tagger.info()["encoder"] == "bigru"
    assert tagger.evaluate(coloured(20, seed=1)).f1 == 1

    teacher, words = word_model.to_torch(), ["blue", "dogs", "run"]
    states = teacher.embedding(torch.from_numpy(engine_of(word_model).units.ids(words)))[None]
    expected = teacher.encoder(states, torch.ones(1, 3) > 0)[0]
    found = torch.from_numpy(tagger.embed(" ".join(words)).vectors[:, :24])
    torch.testing.assert_close(found, expected, atol=0.05, rtol=0)  # the table is rounded to a byte a number


def test_a_classifier_may_stay_one_way_and_thaws_after_its_frozen_epochs(word_model):
    rows = [{"text": text, "label": text.split()[1]} for text in samples.sentences(100)]
    model = seqloom.train("classify", rows, init=word_model, encoder="gru", frozen_epochs=1, **SETTINGS)
    before, after = (each.to_torch().encoder.layers[0].rightward.weight_hh_l0.flatten() for each in (word_model, model))
    assert model.info()["causal"]
    assert not torch.equal(before, after)
    assert torch.cosine_similarity(before, after, dim=0) > 0.9


@pytest.mark.parametrize("name", ["ffn", "cnn"])
def test_a_window_widened_with_zeros_computes_what_the_causal_one_did(name):
    settings = Settings.for_task("lm", {"encoder": name, "width": 8})
    shape = {key: value for key, value in settings.to_dict("lm").items() if key in ENCODERS[name].options}
    causal = settings.build_encoder().eval()
    widened = Settings.for_task("tag", _two_way({"encoder": name, "width": 8, **shape})).build_encoder().eval()
    for small, large in zip(causal.parameters(), widened.parameters(), strict=True):
        large.data.zero_()[tuple(map(slice, small.shape))] = small.data
    batch = torch.randn(2, 30, 8), torch.ones(2, 30) > 0
    assert not widened.causal
    torch.testing.assert_close(widened(*batch), causal(*batch))


def test_mismatched_units_are_refused_with_the_reason(character_model, word_model):
    with pytest.raises(InputError, match=r"mismatched units.*by char.*unit=word"):
        seqloom.train("tag", coloured(20), init=character_model, quiet=True)
    chinese = [{"text": "今天學校", "label": label} for label in "ab"]
    with pytest.raises(InputError, match=r"mismatched units.*by word.*'今' is not"):
        seqloom.train("classify", chinese, init=word_model, quiet=True)


@pytest.mark.parametrize(
    ("given", "message"),
    [({"encoder": "cnn"}, "has encoder=gru"), ({"width": 32}, "has width=24"), ({"layers": 1}, "has layers=2")],
)
def test_the_shape_cannot_change(word_model, given, message):
    with pytest.raises(InputError, match=message):
        Pretraining(engine_of(word_model).folder).settings_for("tag", given)
