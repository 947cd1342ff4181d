"""Word2Vec vectors from a user's own text, through gensim."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from gensim.models import Word2Vec
from gensim.models.word2vec import MAX_WORDS_IN_BATCH

from seqloom.errors import InputError
from seqloom.text.features import normalise
from seqloom.text.tokens import tokenize


@dataclass
class _Sentences:
    """gensim reads these once an epoch, so the text is never all in memory."""

    texts: Callable[[], Iterable[str]]

    def __iter__(self) -> Iterator[list[str]]:
        for text in self.texts():
            # Lower case pools a word's uses; a model sees its case through the shape feature.
            tokens = [normalise(token).lower() for token in tokenize(text).strings]
            for start in range(0, len(tokens), MAX_WORDS_IN_BATCH):  # gensim silently drops what lies beyond
                yield [token for token in tokens[start : start + MAX_WORDS_IN_BATCH] if " " not in token]


def learn_vectors(
    texts: Callable[[], Iterable[str]],
    out: Path,
    *,
    binary: bool,
    width: int,
    context: int,
    min_count: int,
    epochs: int,
    seed: int,
    threads: int,
) -> tuple[int, int]:
    """Write skip-gram vectors in word2vec's format. Gives how many vectors there are, and tokens there were."""
    model = Word2Vec(vector_size=width, window=context, min_count=min_count, sg=1, seed=seed, workers=threads)
    # This first pass runs in our own thread, so a bad file is reported before gensim's workers start.
    model.build_vocab(_Sentences(texts))
    if len(model.wv) < 2:
        raise InputError(
            f"--min-count: fewer than two words occur {min_count} times or more. Give more text, or a lower number."
        )
    model.train(_Sentences(texts), total_examples=model.corpus_count, epochs=epochs)
    model.wv.save_word2vec_format(str(out.resolve()), binary=binary)
    return len(model.wv), model.corpus_total_words
