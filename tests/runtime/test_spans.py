"""Decoding, against enumerating every way to mark spans in a short text."""

import numpy as np
import pytest

from seqloom.data.example import Example, read_tokens
from seqloom.runtime.decoding.spans import SpanFinder
from seqloom.text.tagset import TagSet
from seqloom.text.windows import Windows

LABELS = ["X", "Y"]


def markings(start, length, per_word):
    """Every list of non-overlapping spans, with its tags. Written without TagSet, to be independent of it."""
    if start == length:
        yield [], []
        return
    if not per_word:
        yield from ((spans, [8, *tags]) for spans, tags in markings(start + 1, length, per_word))
    for end in range(start + 1, length + 1):
        roles = [3] if end == start + 1 else [0, *[1] * (end - start - 2), 2]
        for number, label in enumerate(LABELS):
            for spans, tags in markings(end, length, per_word):
                yield [(start, end, label), *spans], [4 * number + role for role in roles] + tags


def decode(examples, scores, transitions, *, per_word=False, size=16, margin=2):
    tokens = read_tokens(examples, per_word=per_word)
    windows = Windows(tokens.bounds, size=size, margin=margin)
    return SpanFinder(TagSet(LABELS, per_word=per_word), transitions)(examples, tokens, windows, scores)


@pytest.mark.parametrize("per_word", [False, True])
@pytest.mark.parametrize("crf", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_best_spans_and_their_probabilities_match_brute_force(seed, crf, per_word):
    random, lengths, size = np.random.default_rng(seed), [5, 0, 1, 3, 4], 9 - per_word
    scores = random.normal(scale=2, size=(sum(lengths), size)).astype(np.float32)
    transitions = (random.normal(size=(size, size)) * crf).astype(np.float32)
    found = decode([Example("字" * n) for n in lengths], scores, transitions if crf else None, per_word=per_word)
    for spans, own in zip(found, np.split(scores, np.cumsum(lengths)[:-1]), strict=True):
        options = list(markings(0, len(own), per_word))
        weights = np.exp([own[range(len(own)), t].sum() + transitions[t[:-1], t[1:]].sum() for _, t in options])
        assert [(span.start, span.end, span.label) for span in spans] == options[weights.argmax()][0]
        for span in spans:
            holding = [(span.start, span.end, span.label) in marked for marked, _ in options]
            assert span.score == pytest.approx(weights[holding].sum() / weights.sum(), abs=1e-5)


def test_a_span_longer_than_a_window_stays_whole():
    scores = np.zeros((60, 9), dtype=np.float32)
    scores[range(60), [8] * 5 + [0] + [1] * 43 + [2] + [8] * 10] = 12
    [[span]] = decode([Example("字" * 60)], scores, None)
    [[unwindowed]] = decode([Example("字" * 60)], scores, None, size=64)
    assert (span.start, span.end, span.label) == (5, 50, "X")
    assert span.score == pytest.approx(unwindowed.score, abs=1e-5)


@pytest.mark.parametrize("per_word", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_wild_scores_in_windows_still_give_legal_spans_on_given_words(seed, per_word):
    random = np.random.default_rng(seed)
    words = tuple((start, start + 3) for start in range(0, 400, 4))
    noise = random.normal(scale=500, size=(300, 9 - per_word)).astype(np.float32)
    [spans] = decode([Example("a-b " * 100, words=words)], noise, None, per_word=per_word, size=8, margin=0)
    edges = [edge for span in spans for edge in (span.start, span.end)]
    assert edges == sorted(edges)
    assert all(span.start % 4 == 0 and span.end % 4 == 3 and 0 <= span.score <= 1 for span in spans)
    assert len(spans) == 100 if per_word else spans


def test_chinese_gets_the_same_entities_with_and_without_its_words():
    scores = np.random.default_rng(0).normal(scale=2, size=(12, 9)).astype(np.float32)
    words = tuple((start, start + 3) for start in range(0, 12, 3))
    [given] = decode([Example("字" * 12, words=words)], scores, None)
    assert [given] == decode([Example("字" * 12)], scores, None)
    assert any(span.start % 3 for span in given)


@pytest.mark.parametrize("seed", range(3))
def test_each_tags_probability_matches_brute_force(seed):
    random, lengths = np.random.default_rng(seed), [4, 0, 1, 3]
    scores, transitions = (random.normal(size=(rows, 9)).astype(np.float32) for rows in (sum(lengths), 9))
    examples = [Example("字" * n) for n in lengths]
    tokens = read_tokens(examples, per_word=False)
    finder = SpanFinder(TagSet(LABELS, per_word=False), transitions)
    found = finder.marginals(examples, tokens, Windows(tokens.bounds, size=16, margin=2), scores)
    for own, marginals in zip(*(np.split(each, np.cumsum(lengths)[:-1]) for each in (scores, found)), strict=True):
        paths = [tags for _, tags in markings(0, len(own), False)]
        weights = np.exp([own[range(len(own)), t].sum() + transitions[t[:-1], t[1:]].sum() for t in paths])
        expected = sum(weight * np.eye(9)[tags] for weight, tags in zip(weights, paths, strict=True)) / weights.sum()
        np.testing.assert_allclose(marginals, expected, atol=1e-5)
