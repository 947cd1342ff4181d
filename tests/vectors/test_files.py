import gzip
import random

import numpy as np
import pytest
from gensim.models import KeyedVectors

from seqloom import InputError
from seqloom.text.occurrences import Occurrences
from seqloom.vectors.files import read_vectors
from seqloom.vectors.words import load_words

ROWS = {"the": [1.0, 0.5], "new york": [-2.0, 0.25], "10": [3.0, 4.0], "route 66": [0.0, 1.5], "學校": [1e-3, -1.0]}
TEXT = "".join(f"{word} {x} {y}\n" for word, (x, y) in ROWS.items())


def binary(rows, ending=b""):
    body = b"".join(f"{word} ".encode() + np.array(vector, "<f4").tobytes() + ending for word, vector in rows.items())
    return f"{len(rows)} 2\n".encode() + body


def write(path, content):
    content = content if isinstance(content, bytes) else content.encode()
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return path


@pytest.mark.parametrize("name", ["a", "a.gz"])
@pytest.mark.parametrize(
    "content",
    [TEXT, "5 2\n" + TEXT, "\ufeff5 2\r\n" + TEXT.replace("\n", " \r\n").rstrip(), TEXT + "\n  0.1 0.2\n"],
)
def test_text_files_with_spaces_and_numbers_in_their_keys(tmp_path, name, content):
    found = dict(read_vectors(write(tmp_path / name, content)))
    assert list(found) == list(ROWS)
    np.testing.assert_allclose(list(found.values()), list(ROWS.values()))


@pytest.mark.parametrize("name", ["a.bin", "a.gz"])
@pytest.mark.parametrize("ending", [b"", b"\n"])
def test_binary_files(tmp_path, name, ending):
    rows = {word.replace(" ", "_"): vector for word, vector in ROWS.items()}
    found = dict(read_vectors(write(tmp_path / name, binary(rows, ending))))
    assert list(found) == list(rows)
    np.testing.assert_allclose(list(found.values()), list(rows.values()))


@pytest.mark.parametrize("name", ["word2vec.txt", "word2vec.bin", "glove.txt", "fasttext.vec", "fasttext-ru.vec"])
def test_published_files_match_gensim(corpora, name):
    path = corpora.parent / "formats" / "vectors" / name
    expected = KeyedVectors.load_word2vec_format(path, binary=name.endswith(".bin"), no_header=name == "glove.txt")
    words, vectors = zip(*read_vectors(path), strict=True)
    assert list(words) == expected.index_to_key
    np.testing.assert_array_equal(vectors, expected.vectors)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "fewer than two vectors"),
        ("just some text\nand more\n", "a:1: expected a word and its numbers"),
        (TEXT + "short 1.0\n", "a:6: expected a word and 2 numbers"),
        (TEXT + "bad nan 1\n", "a:6: expected"),
        ("9 2\n" + TEXT, "cut short: it has 5 of 9"),
        (binary({"a": [1, 2], "b": [3, 4]})[:-3], "vector 2 is cut short"),
        ((793712314).to_bytes(4, "little"), "whole fastText model"),
    ],
)
def test_bad_files_are_refused_with_their_place(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        load_words(write(tmp_path / "a", content), width=2, limit=99)


def test_reading_stops_at_the_limit(tmp_path):
    table = load_words(write(tmp_path / "a", TEXT + "never read\n"), width=2, limit=3)
    assert table.vectors(["The", "10", "route"]).any(axis=1).tolist() == [True, True, False]


def test_each_token_gets_the_longest_phrase_that_covers_it(tmp_path):
    rng = random.Random(0)
    phrases = sorted({"".join(rng.choices("甲乙丙", k=rng.randint(2, 4))) for _ in range(12)})
    table = load_words(
        write(tmp_path / "a", "".join(f"{p} {n} {n * n}\n" for n, p in enumerate(phrases))), width=2, limit=99
    )

    def rows(texts):
        return table.phrase_rows(Occurrences(texts)).tolist()

    phrase_of = {rows([phrase])[0]: phrase for phrase in phrases}
    texts = ["".join(rng.choices("甲乙丙", k=rng.randint(0, 12))) for _ in range(40)]
    places = [(text, at) for text in texts for at in range(len(text))]
    for (text, at), row in zip(places, rows(texts), strict=True):
        covering = [p for p in phrases if p in text[max(at - len(p) + 1, 0) : at + len(p)]]
        assert len(phrase_of.get(row, "")) == max(map(len, covering), default=0)
        assert not row or phrase_of[row] in covering


@pytest.mark.parametrize("name", ["words.txt", "words.bin.gz"])
def test_learned_vectors_put_words_of_like_contexts_together(command, tmp_path, name):
    rng = random.Random(0)
    topics = [[f"{first}{second}" for first in firsts for second in "aeiou"] for firsts in ("bcdfg", "hjklm")]
    text = write(tmp_path / "text", "".join(" ".join(rng.choices(rng.choice(topics), k=9)) + "\n" for _ in range(2000)))
    status, output, _ = command("vectors", text, "--out", tmp_path / name, "--width", 8, "--threads", 1)
    assert (status, "50 vectors of 8 numbers, from 18,000 tokens" in output) == (0, True)
    ba, ce, hi = load_words(tmp_path / name, width=8, limit=99).vectors(["ba", "ce", "hi"])
    assert ba @ ce > 0 > ba @ hi
    assert "the input" in command("vectors", text, "--out", text, "--overwrite")[2]
