import math
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqloom import InputError
from seqloom.runtime.generation.sampling import Sampler, until
from seqloom.runtime.generation.stepping import Stepper

SENTENCE = r"(red|blue|green) (cats|dogs) don't (run|sing), (red|blue|green)\."


@pytest.mark.parametrize(
    ("settings", "shares"),
    [
        ({}, [0.1, 0, 0.5, 0.15, 0.25]),
        ({"temperature": 0}, [0, 0, 1, 0, 0]),
        ({"temperature": 1e-320}, [0, 0, 1, 0, 0]),
        ({"temperature": 0.5}, np.array([0.01, 0, 0.25, 0.0225, 0.0625]) / 0.345),
        ({"top_k": 3}, np.array([0, 0, 0.5, 0.15, 0.25]) / 0.9),
        ({"top_p": 0.6}, [0, 0, 2 / 3, 0, 1 / 3]),
        ({"top_k": 2, "top_p": 0.6}, [0, 0, 1, 0, 0]),
        ({"top_k": 99}, [0.1, 0, 0.5, 0.15, 0.25]),
    ],
)
@pytest.mark.filterwarnings("error")
def test_tokens_are_drawn_in_their_shares_and_the_unknown_one_never(settings, shares):
    sampler = Sampler(**{"temperature": 1, "top_k": None, "top_p": 1, "seed": 0} | settings)
    log_probs = np.log([0.05, 0.5, 0.25, 0.075, 0.125], dtype=np.float32)
    drawn = Counter(sampler(log_probs) for _ in range(4000))
    assert set(drawn) == set(np.flatnonzero(shares))
    assert [drawn[token] / 4000 for token in range(5)] == pytest.approx(shares, abs=0.025)


@given(st.lists(st.text("abc", max_size=3)), st.lists(st.text("abc", min_size=1, max_size=4), min_size=1, max_size=2))
def test_text_ends_before_the_first_stop_string_however_it_is_cut(pieces, stops):
    texts = ("".join(pieces[:count]) for count in range(len(pieces) + 1))
    read = next((text for text in texts if any(stop in text for stop in stops)), "".join(pieces))
    assert "".join(until(pieces, stops)) == re.split("|".join(stops), read)[0]


@pytest.mark.parametrize("size", [1, 3, 1000])
def test_a_stream_fed_in_pieces_scores_as_predict_does(language_model, size):
    text, stream = "red cats don't run, red.\r\n我今天去學校。 blue  dogs\n", language_model.open_stream()
    scored = [pair for start in range(0, len(text), size) for pair in stream.feed(text[start : start + size])]
    whole = language_model.predict(text[:-1])
    assert [token for token, _ in scored] == [*whole.tokens[:-1], "\n"]
    assert [score for _, score in scored] == pytest.approx(whole.log_probs, abs=1e-4)
    assert stream.log_prob == pytest.approx(whole.log_prob, abs=1e-3)


def test_the_next_tokens_probabilities_sum_to_one(language_model):
    stream = language_model.open_stream()
    stream.feed("red cats")
    following = stream.next_tokens()
    assert len(following) == language_model.info()["vocabulary"]
    assert sum(following.values()) == pytest.approx(1, abs=1e-5)
    assert list(following.values()) == sorted(following.values(), reverse=True)
    assert math.log(following["\n"]) == pytest.approx(language_model.predict("red cats").log_probs[-1], abs=1e-4)


@pytest.mark.parametrize("prompt", ["red cats", "red cats "])
def test_a_prompt_is_continued_with_a_persons_spacing(language_model, prompt):
    assert re.fullmatch(SENTENCE, prompt + language_model.generate(prompt, temperature=0, stop="\n"))


def test_chinese_comes_without_spaces_and_a_sentence_model_stops_with_its_sentence(word_model):
    assert word_model.generate("我", temperature=0) == "今天去學校"


def test_a_seed_repeats_a_text_and_its_probability_is_the_one_that_predict_gives(character_model):
    stream = character_model.open_stream()
    text = "".join(stream.generate(seed=1, max_tokens=300))
    assert len(text) == 300
    assert text == character_model.generate(seed=1, max_tokens=300) != character_model.generate(seed=2, max_tokens=300)
    assert stream.log_prob == pytest.approx(sum(character_model.predict(text).log_probs[:-1]), abs=1e-2)


def test_text_comes_as_it_is_written_and_no_token_is_read_twice(character_model, monkeypatch):
    read, original = [], Stepper._run
    monkeypatch.setattr(Stepper, "_run", lambda *given: read.append(given[2].shape[1]) or original(*given))
    stream = character_model.open_stream()
    stream.feed("red ")
    pieces = stream.generate(max_tokens=10**9)
    for _ in range(20):
        next(pieces)
    assert sum(read) == 1 + 4 + 20


@pytest.mark.parametrize(
    "bad",
    [{"temperature": -1}, {"temperature": math.nan}, {"top_k": 0}, {"top_p": 0}, {"max_tokens": -1}, {"stop": ""}],
)
def test_a_bad_choice_is_refused_at_once(character_model, bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        character_model.open_stream().generate(**bad)
