"""fastText, and TF-IDF with a linear SVM. Both get punctuation and Chinese characters split off."""

import random
import re
from collections.abc import Callable
from pathlib import Path

import fasttext
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from seqloom.data.example import Example

Predict = Callable[[list[str]], list[str]]

_WORD = r"[a-z0-9]+|\S"


def train_fasttext(examples: list[Example], path: Path, threads: int) -> Predict:
    def line(text: str) -> str:
        return " ".join(re.findall(_WORD, text.lower()))

    # fastText reads its file in order, and some corpora are sorted by label.
    lines = [f"__label__{example.labels[0]} {line(example.text)}\n" for example in examples]
    random.Random(0).shuffle(lines)
    path.write_text("".join(lines), encoding="utf-8")
    model = fasttext.train_supervised(str(path), lr=0.5, epoch=25, wordNgrams=2, thread=threads, verbose=0)
    return lambda texts: [best.removeprefix("__label__") for (best,) in model.predict(list(map(line, texts)))[0]]


def train_svm(examples: list[Example]) -> Predict:
    pipeline = make_pipeline(
        make_union(
            TfidfVectorizer(token_pattern=_WORD, ngram_range=(1, 2), sublinear_tf=True),
            TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
        ),
        LinearSVC(C=0.5, random_state=0),
    )
    pipeline.fit([example.text for example in examples], [example.labels[0] for example in examples])
    return lambda texts: pipeline.predict(texts).tolist()
