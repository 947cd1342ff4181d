from zlib import crc32

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from seqloom.text.features import Vocabulary, token_keys
from seqloom.text.ngrams import NGrams
from seqloom.text.occurrences import Occurrences
from seqloom.text.tables import Table


def occurrences(*texts):
    return Occurrences(texts)


def test_keys_are_those_that_saved_models_hold():
    spelled = [b"taipei", b"Xxxxx", b"Ta", b"tai", b"ei", b"pei"]
    assert token_keys(["Taipei"])[0].tolist() == [kind << 32 | crc32(text) for kind, text in enumerate(spelled, 1)]


def test_full_width_forms_and_curly_quotes_are_their_plain_ones():
    assert occurrences("ＡＢ １２ it’s \ud800").forms == ["AB", "12", "it", "'s", "\ufffd"]


def test_a_text_has_the_same_features_whatever_stands_beside_it():
    together = occurrences("one two", "", "three\nfour", "five").context_keys()
    assert (together[2:4] == occurrences("three\nfour").context_keys()).all()


def test_a_vocabulary_keeps_the_commonest_keys_and_ignores_the_rest():
    vocabulary = Vocabulary.of_commonest(np.array([0, 0, 0, 0, 9, 9, 9, -4, -4, -4, 5, 5, 7]), least_count=2, limit=2)
    assert vocabulary.rows(np.array([-4, 9, 5, 7, 0, 99])).tolist() == [1, 2, 0, 0, 0, 0]


def test_ngram_weights_match_scikit_learn():
    texts = ["the cat sat on the mat", "", "the dog", "cats 貓 貓"]

    def words(text):
        tokens = text.split()
        return tokens + list(zip(["", *tokens], [*tokens, ""], strict=True)) * bool(tokens)

    def characters(text):
        marked = [f"<{word}>" for word in text.split() if len(word) > 1]
        return [word[at : at + n] for word in marked for n in (3, 4, 5) for at in range(len(word) - n + 1)]

    references = [
        TfidfVectorizer(
            analyzer=lambda text, grams=grams: map(str, grams(text)), sublinear_tf=True, smooth_idf=False
        ).fit_transform(texts)
        for grams in (words, characters)
    ]
    tokens = occurrences(*texts)
    bags = NGrams.learn(tokens, limit=1000).bags(tokens)
    for text in range(len(texts)):
        expected = np.concatenate([reference[text].data for reference in references])
        found = bags.weights[bags.bounds[text] : bags.bounds[text + 1]]
        np.testing.assert_allclose(np.sort(found), np.sort(expected), rtol=1e-5)


def test_a_quantised_row_is_within_half_a_step():
    rows = np.random.default_rng(0).normal(size=(5, 16)).astype(np.float32) * np.float32([[0], [1e-6], [1], [1], [99]])
    error = np.abs(Table.quantise(rows)[np.arange(5)] - rows).max(axis=1)
    assert (error <= np.abs(rows).max(axis=1) / 253).all()


def test_a_mark_joins_only_between_letters_or_digits_whether_or_not_spacing_is_real():
    tokens = Occurrences(["Jean-Luc - 3.5, U.S. it's 台-北 -", "a"], real_spacing=[False, True])
    joining = np.flatnonzero(tokens.context_keys()[:, 1])
    assert tokens.starts[joining].tolist() == [4, 12, 17]


def test_the_hash_table_finds_what_a_dictionary_does():
    chance = np.random.default_rng(0)
    keys = np.unique(chance.integers(-(2**63), 2**63, 5000))
    asked = np.concatenate([keys, keys + 1, [0]])
    rows = {key: row for row, key in enumerate(keys.tolist(), 1)}
    assert Vocabulary(keys).rows(asked).tolist() == [rows.get(key, 0) for key in asked.tolist()]
