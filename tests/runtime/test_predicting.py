import random
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import seqloom
from seqloom.runtime import lookup
from tests import samples

MODELS = ["tagger", "softmax_tagger", "word_tagger", "classifier", "multi_labeller"]


def scores(result):
    return result.scores if hasattr(result, "scores") else {(s.start, s.end, s.label): s.score for s in result.spans}


@pytest.mark.parametrize("name", ["tagger", "softmax_tagger"])
def test_entities_are_found_in_both_languages_and_in_texts_of_many_windows(request, name):
    rows = samples.entity_rows(20, seed=1) + samples.entity_rows(5, seed=2, length=200)
    assert request.getfixturevalue(name).evaluate(rows).f1 > 0.97


def test_a_result_is_the_documented_json(tagger):
    result = tagger.predict({"id": 7, "text": "we saw  New York"})
    span = {"start": 8, "end": 16, "label": "LOC", "text": "New York", "score": result.spans[0].score}
    assert result.to_dict() == {"id": 7, "text": "we saw  New York", "spans": [span]}
    assert result.spans[0].score > 0.9


def test_given_tokens_get_tags(tagger):
    result = tagger.predict({"tokens": ["we", "saw", "New", "York", "去", "台北"]})
    assert result.tags == ["O", "O", "B-LOC", "I-LOC", "O", "B-LOC"]
    assert [span.text for span in result.spans] == ["New York", "台北"]


def test_parts_of_speech_find_their_words_in_raw_text(word_tagger):
    result = word_tagger.predict("the e-mail don't 學校")
    assert result.tokens == ["the", "e-mail", "do", "n't", "學校"]
    assert result.tags == ["DET", "NOUN", "VERB", "PART", "NOUN"]


def test_parts_of_speech_are_scored_by_the_word(word_tagger):
    evaluation = word_tagger.evaluate(
        [{"tokens": ["the", "e-mail", "runs", "a"], "tags": ["DET", "NOUN", "VERB", "X"]}]
    )
    assert (evaluation.accuracy, evaluation.f1) == (0.75, None)
    assert "X" in evaluation.warnings[0]


@pytest.mark.parametrize("name", MODELS)
def test_predictions_are_labelled_data(request, name):
    model = request.getfixturevalue(name)
    rows = [{"text": "we saw Ada and soup"}, {"tokens": ["goal", "in", "New", "York"]}]
    evaluation = model.evaluate([result.to_dict() for result in model.predict(rows)])
    assert (evaluation.f1 or evaluation.accuracy) == 1


def test_classes(classifier):
    result = classifier.predict("we went and the zero")
    assert (result.label, result.score) == ("01", max(result.scores.values()))
    assert sum(result.scores.values()) == pytest.approx(1, abs=1e-5)
    assert list(result.to_dict()) == ["text", "label", "score", "scores"]


def test_several_labels_or_none(multi_labeller):
    both, neither = multi_labeller.predict(["we saw soup and tennis", "we went today"])
    assert (sorted(both.labels), neither.labels) == (["food", "sport"], [])
    assert list(both.to_dict()) == ["text", "labels", "scores"]


@pytest.mark.parametrize("place", [0, 250, 500])
def test_a_clue_counts_wherever_it_is_in_a_long_text(classifier, place):
    texts = [" ".join(["the"] * place + [clue] + ["the"] * (500 - place)) for clue in ("soup", "goal")]
    assert [result.label for result in classifier.predict(texts)] == ["food", "sport"]


def test_an_empty_text_gets_the_labels_shares(classifier):
    assert list(classifier.predict("").scores.values()) == pytest.approx([1 / 3] * 3, abs=0.08)


@pytest.mark.parametrize("name", MODELS)
def test_batch_mates_barely_move_a_score(request, name):
    model = request.getfixturevalue(name)
    texts = ["", " ", *(row["text"] for row in samples.entity_rows(40, seed=3, length=30))]
    for text, together in zip(texts, model.predict(texts), strict=True):
        assert together.text == text
        assert scores(model.predict(text)) == pytest.approx(scores(together), abs=1e-5)


@given(
    st.lists(st.sampled_from(["Ada", "台北", " ", "\n", "😀", "e\u0301", "\ud83d", "\x00"]) | st.text(), max_size=30)
)
def test_any_text_gets_exact_offsets(tagger, word_tagger, parts):
    text = "".join(parts)
    for model in (tagger, word_tagger):
        spans = model.predict(text).spans
        assert all(span.text == text[span.start : span.end] != "" for span in spans)
        edges = [edge for span in spans for edge in (span.start, span.end)]
        assert edges == sorted(edges)


def test_streaming_reads_only_a_little_ahead(tagger):
    numbers = count()
    first = list(islice(tagger.stream((f"Ada {number}" for number in numbers), batch_size=10), 15))
    assert [result.text for result in first] == [f"Ada {number}" for number in range(15)]
    assert next(numbers) == 20


def test_a_full_cache_and_other_threads_change_no_result(tagger, models, monkeypatch):
    texts = [f"{row['text']} {number}" for number, row in enumerate(samples.entity_rows(60, seed=4, length=12))]
    expected = [tagger.predict(text) for text in texts]
    monkeypatch.setattr(lookup, "CACHED_TOKENS", 8)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(seqloom.load(models / "tagger", threads=1).predict, texts)) == expected


def test_truncation_is_asked_for_and_reported(tagger, models):
    row = {"text": "saw Ada in Oslo", "spans": [[4, 7, "PER"], [11, 15, "LOC"]]}
    cutting = seqloom.load(models / "tagger", truncate=3)
    assert "dropped_tokens" not in tagger.predict(row).to_dict()
    assert cutting.predict(row).to_dict()["dropped_tokens"] == 1
    evaluation = cutting.evaluate([row])
    assert (evaluation.recall, evaluation.warnings) == (0.5, ["Truncation dropped 1 token from 1 text."])


def test_data_of_another_kind_is_refused(tagger, classifier):
    with pytest.raises(seqloom.InputError, match="plain tag for each word"):
        tagger.evaluate(samples.part_of_speech_rows(5))
    with pytest.raises(seqloom.InputError, match=r"row 1: has 2 labels"):
        classifier.evaluate([{"text": "a", "labels": ["food", "sport"]}])
    with pytest.raises(seqloom.InputError, match="text 2: found float"):
        tagger.predict(["a", np.nan])


def test_a_lone_text_gets_what_it_would_in_a_batch(tagger, softmax_tagger, word_tagger):
    """Strange texts leave no one path over half the probability, and then it is decoded as a batch is."""
    chance = random.Random(0)
    texts = [
        " ".join(chance.choices(["Omar", "York", "台", "the", "zq", "Li", "-"], k=1 + at % 20)) for at in range(100)
    ]
    for model in (tagger, softmax_tagger, word_tagger):
        for text, together in zip(texts, model.predict(texts), strict=True):
            alone = model.predict(text).spans
            assert [(each.start, each.end, each.label) for each in alone] == [
                (each.start, each.end, each.label) for each in together.spans
            ]
            assert [each.score for each in alone] == pytest.approx([each.score for each in together.spans], abs=2e-5)
