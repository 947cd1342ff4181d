"""The tags that a model scores, and which may follow which.

Whatever scheme the data came in, a model marks each span's tokens as Begin, Inside, End or Single. Parts of
speech are spans too, one for each word, since a word may hold several tokens; they have no Outside tag.
"""

from collections.abc import Collection, Sequence

import numpy as np

from seqloom.text.windows import Mask

BEGIN, INSIDE, END, SINGLE = range(4)


class TagSet:
    """Tag `4 * i + role` belongs to `labels[i]`. Outside, where there is one, comes last."""

    def __init__(self, labels: Sequence[str], *, per_word: bool) -> None:
        self.labels = list(labels)
        self.per_word = per_word
        self.outside = 4 * len(labels)
        self.size = self.outside + (not per_word)
        self._first_tag = {label: 4 * index for index, label in enumerate(labels)}

        label, role = np.divmod(np.arange(self.size), 4)
        is_outside = label == len(labels)
        self.opens: Mask = is_outside | (role == BEGIN) | (role == SINGLE)
        """Tags that continue nothing, so a text may start with them."""
        self.closes: Mask = is_outside | (role == END) | (role == SINGLE)
        """Tags that need nothing after them, so a text may end with them."""
        continues = ~self.opens & (label[:, None] == label)
        self.legal: Mask = np.where(self.closes[:, None], self.opens, continues)
        """(tag, next tag)"""

    def encode(self, label: str, length: int) -> list[int]:
        """The tags of a span of `length` tokens."""
        first = self._first_tag[label]
        return [first + SINGLE] if length == 1 else [first + BEGIN, *[first + INSIDE] * (length - 2), first + END]

    def unlabelled(self, annotated: Collection[str] | None) -> Mask:
        """What a token in no span may be, when its text annotates only some types (None: all of them)."""
        if self.per_word:
            return np.ones(self.size, dtype=bool)
        unknown = [annotated is not None and label not in annotated for label in self.labels]
        return np.append(np.repeat(unknown, 4), True)
