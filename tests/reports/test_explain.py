import math

import numpy as np
import pytest
import torch
from pytest import approx

import seqloom
from seqloom import InputError
from seqloom.data.example import Example
from seqloom.nn import Recurrent
from seqloom.nn.encoders.patterns import FullPattern
from seqloom.reports.explain.mechanisms import gates
from seqloom.reports.measuring import all_real, attention_weights, influence
from seqloom.runtime.lookup import Lookup
from seqloom.runtime.model import engine_of
from tests import samples
from tests.reports.conftest import HOSTILE

pytestmark = pytest.mark.filterwarnings("ignore::seqloom.TrainingWarning")


@pytest.fixture(scope="module")
def attentive():
    return seqloom.train(
        "tag", samples.entity_rows(100), encoder="attention", heads=2, kv_heads=1, context=2, **samples.TINY
    )


def test_a_classifiers_bearing_is_what_deleting_the_token_does(classifier):
    found = seqloom.explain(classifier, "we saw soup today").to_dict()["prediction"]

    def log_odds(text):
        scores = classifier.predict(text).scores
        return math.log(scores["food"] / (scores["sport"] + scores["01"]))

    assert np.argmax(found["bearing"]["food"]) == 2
    assert found["bearing"]["food"][2] == approx(log_odds("we saw soup today") - log_odds("we saw today"), rel=0.02)


def test_a_taggers_page_has_its_prediction_and_its_states(tagger):
    text = "we saw Ada in Oslo"
    found = seqloom.explain(tagger, text).to_dict()
    assert found["prediction"]["spans"] == tagger.predict(text).to_dict()["spans"]
    assert np.argmax(found["prediction"]["bearing"], axis=1).tolist() == [2, 4]
    assert np.sum(list(found["prediction"]["probabilities"].values()), axis=0) == approx(1, abs=1e-5)
    states = np.hstack([way["states"] for way in found["mechanism"][0].values()])
    np.testing.assert_allclose(states, tagger.embed(text).vectors, atol=1e-4)


@torch.no_grad()
def test_gates_rebuild_the_states():
    inputs = torch.randn(6, 3)
    lstm, gru = torch.nn.LSTM(3, 4), torch.nn.GRU(3, 4)
    states, memory = lstm(inputs)[0], torch.zeros(4)
    own, before = gates(lstm, inputs, states), torch.cat([torch.zeros(1, 4), states])
    for t in range(6):
        new = (lstm.weight_ih_l0 @ inputs[t] + lstm.bias_ih_l0 + lstm.weight_hh_l0 @ before[t] + lstm.bias_hh_l0)[8:12]
        memory = own["forget"][t] * memory + own["input"][t] * new.tanh()
        torch.testing.assert_close(own["output"][t] * memory.tanh(), states[t])
    states = gru(inputs)[0]
    own, before = gates(gru, inputs, states), torch.cat([torch.zeros(1, 4), states[:-1]])
    new = (inputs @ gru.weight_ih_l0.T + gru.bias_ih_l0)[:, 8:] + own["reset"] * (
        before @ gru.weight_hh_l0.T + gru.bias_hh_l0
    )[:, 8:]
    torch.testing.assert_close((1 - own["update"]) * new.tanh() + own["update"] * before, states)


def test_influence_is_near_the_jacobians_norm():
    torch.manual_seed(0)
    encoder, vectors = Recurrent(input_width=16, width=32, cell="gru"), torch.randn(8, 16)
    jacobian = torch.autograd.functional.jacobian(lambda x: encoder(x[None], all_real(x[None]))[0, 5], vectors)
    np.testing.assert_allclose(influence(encoder, vectors, [5])[0], jacobian.square().sum(dim=(0, 2)).sqrt(), rtol=0.4)


def test_attention_weights_are_the_softmax_of_dot_products():
    queries, keys = torch.randn(2, 1, 7, 2, 4)
    expected = (torch.einsum("qhw,khw->hqk", queries[0], keys[0]) / 2).softmax(dim=-1)
    torch.testing.assert_close(attention_weights(FullPattern(all_real(keys), causal=False), queries, keys), expected)


@pytest.mark.slow
def test_a_window_shows_in_the_maps_and_in_the_influence(attentive):
    found = seqloom.explain(attentive, "we saw Ada in Oslo and went").to_dict()
    maps, near = np.array(found["mechanism"]), abs(np.arange(7) - np.arange(7)[:, None]) <= 2
    assert maps.shape == (2, 2, 7, 7)
    assert ((maps > 0) == near).all()
    assert [at for at, share in zip(*found["influence"].values(), strict=True) if share] == list(range(-4, 5))


def test_a_filters_ngram_gives_its_response(softmax_tagger):
    text = "we saw Ada in Oslo"
    first = seqloom.explain(softmax_tagger, text).to_dict()["mechanism"][0]
    vectors = Lookup(engine_of(softmax_tagger).folder).embed(engine_of(softmax_tagger).inputs.read([Example(text)])[0])(
        np.arange(5)
    )
    padded = torch.nn.functional.pad(torch.tensor(vectors).T, (1, 1))
    responses = softmax_tagger.to_torch().encoder.layers[0].filters[0](padded).detach()
    grams = ["we saw", "we saw Ada", "saw Ada in", "Ada in Oslo", "in Oslo"]
    assert [each["ngrams"][0] for each in first] == [
        [grams[own.argmax()], approx(float(own.max()), abs=1e-4)] for own in responses
    ]


def test_a_language_models_guesses_agree_with_its_probabilities(language_model):
    found = seqloom.explain(language_model, samples.sentences(1)[0]).to_dict()["prediction"]
    pairs = zip(found["tokens"], found["guesses"], found["log_probs"], strict=True)
    both = [(own[token], math.exp(log_prob)) for token, own, log_prob in pairs if token in own]
    assert both
    np.testing.assert_allclose(*zip(*both, strict=True), atol=1e-4)


def test_a_word_begins_alike_in_two_texts_and_ends_unlike(tagger):
    found = seqloom.explain(tagger, ["we saw 台北 today", "Ada went 台北"], word="台北").to_dict()["contexts"]
    assert found["台北"][0] == approx(1) != approx(found["台北"][1], abs=1e-3)


def test_a_probe_reads_either_kind_of_label_and_learns_none_that_is_random(tagger):
    def scores(rows):
        return seqloom.explain(tagger, "we", probe=rows).to_dict()["probe"]["layers"]["layer 1"]

    assert scores(samples.entity_rows(100, seed=3))["macro_f1"] > 0.95
    shuffled = [row | {"label": f"{at % 2}"} for at, row in enumerate(samples.class_rows(200))]
    assert scores(shuffled)["accuracy"] < 0.7


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ([" "], {}, "empty"),
        (["a"] * 3, {}, "one text, or two"),
        (["a " * 25], {}, "25 tokens"),
        (["we", "saw"], {}, "no word in common"),
        (["we saw", "sawn"], {"word": "saw"}, "not a word of both"),
        (["we"], {"word": "we"}, "second `text`"),
        (["we"], {"probe": samples.class_rows(1)}, "too few texts"),
    ],
)
def test_what_cannot_be_explained(tagger, tmp_path, texts, options, message):
    with pytest.raises(InputError, match=message):
        seqloom.explain(tagger, texts, out=tmp_path / "a.html", **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "name", ["multi_labeller", *samples.slow("tagger", "word_tagger", "word_model", "attentive", "softmax_tagger")]
)
def test_the_page_keeps_text_as_text(request, command, view, tmp_path, name):
    texts = ["--text", "<b>我們 Ada</b> 'the' %{x}", "--text", "the </script><img src=x>", "--word", "the"]
    status, *_ = command(
        "explain", engine_of(request.getfixturevalue(name)).folder.path, *texts, "--out", tmp_path / "a.html"
    )
    assert status == 0
    with view(tmp_path / "a.html") as page:
        assert "</script><img src=x>" in page.inner_text("body")


def test_a_tagged_text_shows_in_a_notebook(tagger):
    shown = tagger.predict(f"we saw Ada {HOSTILE}")._repr_html_()
    assert ">Ada <small><b>PER</b></small></mark>" in shown
    assert "<img" not in shown


def test_a_filter_pushes_towards_what_switching_it_off_loses(softmax_tagger):
    text, network = "we saw Ada in Oslo", softmax_tagger.to_torch()
    strongest = max(seqloom.explain(softmax_tagger, text).to_dict()["mechanism"][0], key=lambda each: each["push"])
    at = text.split().index(strongest["phrases"][0].split("[")[1].split("]")[0])
    engine = engine_of(softmax_tagger)
    vectors = torch.tensor(Lookup(engine.folder).embed(engine.inputs.read([Example(text)])[0])(np.arange(5)))[None]

    @torch.no_grad()
    def logits():
        found = torch.stack(
            [each.logsumexp(0) for each in network.score_tags(vectors, all_real(vectors))[0, at].split(4)]
        )
        return found - found.mean()

    whole, norm = logits(), network.encoder.layers[0].norm
    norm.weight.data[strongest["filter"] - 1] = norm.bias.data[strongest["filter"] - 1] = 0
    assert float((whole - logits())[["LOC", "PER", "no entity"].index(strongest["towards"])]) == approx(
        strongest["push"], abs=1e-4
    )


def test_nothing_untrue_is_said_of_a_bag_or_of_words_that_do_nothing():
    bag = seqloom.train("classify", samples.class_rows(60), **samples.QUICK | {"epochs": 1, "ngrams": False})
    page = seqloom.explain(bag, ["soup soup", "the soup"])
    assert "No one token does much" in page.summary
    assert not any(words in page.to_html() for words in ("taken in its neighbours", "1 deep", "receptive field"))


def test_a_page_is_dark_at_night_and_whole_on_paper(softmax_tagger, browser, tmp_path):
    seqloom.explain(softmax_tagger, "we saw Ada in Oslo and " * 4, out=tmp_path / "a.html")
    page = browser.new_page(viewport={"width": 1200, "height": 700}, color_scheme="dark", offline=True)
    page.goto((tmp_path / "a.html").as_uri())
    fill = "getComputedStyle(document.querySelector('.xtick text')).fill"
    assert (page.evaluate("getComputedStyle(document.body).backgroundColor"), page.evaluate(fill)) == (
        "rgb(13, 17, 23)",
        "rgb(230, 237, 243)",
    )
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert (page.locator("details:not([open])").count(), page.evaluate(fill)) == (0, "rgb(28, 33, 40)")
    assert (
        page.evaluate(
            "Math.max(...[...document.querySelectorAll('.main-svg')].map(each => each.getBoundingClientRect().width))"
        )
        < 645
    )
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.locator("details:not([open])").count() > 0
