"""Another tokenizer's pieces and another scheme's tags, as probabilities of our tags on our tokens."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import regex

from seqloom.data.example import Example
from seqloom.runtime.decoding.spans import JOIN, known_edges
from seqloom.text.occurrences import Occurrences
from seqloom.text.schemes import OUTSIDE, split_tag
from seqloom.text.tables import Floats
from seqloom.text.tagset import BEGIN, END, INSIDE, SINGLE
from seqloom.text.windows import Indices, Mask

_WORD = regex.compile(
    r"""(?&run) (?: (?: [-./&] | (?<=\d) [,:] (?=\d) ) (?&run) )*    # Jean-Luc, AT&T, 1,000
        (?: (?<= \b\p{Lu} ) \. | (?<= \b\w{1,2} ) \. (?= \s+\S ) | \. (?= , | \s+[\p{Ll}(] ) )?  # U.S. Mr. Co. said
        (?(DEFINE) (?<run> [[\p{L}\p{M}\d]--[\p{Han}\p{Hiragana}\p{Katakana}]]+ ))""",
    regex.VERBOSE | regex.VERSION1,
)


def with_words(example: Example) -> Example:
    """Raw text with words as the corpora behind most taggers have them: compounds and abbreviations are whole."""
    if example.words is not None:
        return example
    inner = {at for word in _WORD.finditer(example.text) for at in range(word.start() + 1, word.end())}
    tokens = example.tokenize()
    starts, ends = ([at for at in edges if at not in inner] for edges in (tokens.starts, tokens.ends))
    return replace(example, words=tuple(zip(starts, ends, strict=True)))


def speaking_pieces(
    examples: Sequence[Example], tokens: Occurrences, piece_ends: Indices, piece_bounds: Indices, *, per_word: bool
) -> tuple[Indices, Mask]:
    """The piece that answers for each token, and whether that token only continues the word before it.

    Taggers are trained on each word's first piece, and say anything on the rest. Text `i` has the pieces from
    `piece_bounds[i]` up to `piece_bounds[i + 1]`, and at least one. `piece_ends` counts characters in its own text.
    """
    ends = piece_ends + np.repeat(tokens.origins[:-1], np.diff(piece_bounds))
    found = np.searchsorted(ends, tokens.starts + tokens.origins[tokens.owners], side="right")
    pieces = np.minimum(found, piece_bounds[tokens.owners + 1] - 1)
    continues = known_edges(examples, tokens, per_word=per_word)[:-1] == JOIN
    continues[1:] |= (pieces[1:] == pieces[:-1]) & ~tokens.spaced[1:]
    return pieces[word_starts(continues)], continues


def word_starts(continues: Mask) -> Indices:
    """For each token, the first of its word."""
    return np.flatnonzero(~continues)[np.cumsum(~continues) - 1]


class Scheme:
    """A teacher's tags: BIO, BIOES, BILOU, BMES, IO, or a plain tag for each word, which has no O."""

    def __init__(self, tags: Sequence[str]) -> None:
        self._per_word = OUTSIDE not in tags
        plain = self._per_word and not all(tag[1:2] == "-" for tag in tags)
        parts = [("S", tag) if plain else split_tag(tag) for tag in tags]
        self.labels = sorted({label for _, label in parts if label is not None})
        self._has = np.array([[label == each for each in self.labels] for _, label in parts], dtype=np.float32)
        self._goes_on = self._has * np.array([[role in "BI"] for role, _ in parts])
        self._follows = self._has * np.array([[role in "IE"] for role, _ in parts])
        self._is_outside = np.array([role == OUTSIDE for role, _ in parts], dtype=np.float32)

    def to_our_tags(self, probabilities: Floats, continues: Mask, bounds: Indices) -> Floats:
        """(tokens, its tags) as (tokens, our tags). No span crosses one of the `bounds` between texts.

        Two tokens share a span as far as the first may go on and the second may follow. Given its label, a token's
        link to the left is taken to be independent of its link to the right.
        """
        has = probabilities @ self._has
        links = np.zeros((len(has) + 1, len(self.labels)), dtype=np.float32)  # before each token, and after the last
        links[1:-1] = np.minimum(probabilities[:-1] @ self._goes_on, probabilities[1:] @ self._follows)
        links[:-1][continues] = has[continues]
        links[bounds] = 0
        left, right = (np.minimum(side / np.maximum(has, 1e-12), 1) for side in (links[:-1], links[1:]))
        roles = np.empty((*has.shape, 4), dtype=np.float32)
        roles[..., BEGIN], roles[..., INSIDE] = (1 - left) * right, left * right
        roles[..., END], roles[..., SINGLE] = left * (1 - right), (1 - left) * (1 - right)
        tags = (roles * has[..., None]).reshape(len(has), 4 * len(self.labels))
        return tags if self._per_word else np.column_stack([tags, probabilities @ self._is_outside])
