"""Holding out dev data when the user gives none, and folds for cross-validation."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from seqloom.data.corpus import labels_of
from seqloom.data.example import Example
from seqloom.text.features import Keys, keys_of
from seqloom.text.units import encodable
from seqloom.text.windows import Indices

_FEWEST_DOCUMENTS = 10
_SHORTEST_COPY = 30
"""Documents that share only a shorter text, such as a heading, may be parted."""


def folded(text: str) -> str:
    """The same for texts that differ only in case or spacing."""
    return "".join(text.casefold().split())


def text_keys(examples: Sequence[Example]) -> Keys:
    """By which a model can tell a text that it has learned."""
    return keys_of(10, (encodable(folded(example.text)) for example in examples))


def _groups(examples: Sequence[Example], fewest: int, seed: int) -> list[tuple[list[int], set[str]]]:
    """Texts that must stay on one side, or a score would reward memory; and their labels.

    Those are copies, and the texts of one document unless that would leave fewer than `fewest` groups. The groups
    come by their rarest label, and within it at random.
    """
    for by_document in (True, False):
        leaders, firsts = list(range(len(examples))), dict[tuple[bool, str], int]()

        def leader(index: int, leaders: list[int] = leaders) -> int:
            while leaders[index] != index:
                leaders[index] = leaders[leaders[index]]  # which shortens the next search
                index = leaders[index]
            return index

        for index, example in enumerate(examples):
            text, document = folded(example.text), example.document if by_document else None
            ties = [(False, text)] if not document or len(text) >= _SHORTEST_COPY else []
            ties += [(True, document)] if document else []
            for tie in ties:
                leaders[leader(index)] = leader(firsts.setdefault(tie, index))
        members = defaultdict[int, list[int]](list)
        for index in range(len(examples)):
            members[leader(index)].append(index)
        if len(members) >= fewest and max(map(len, members.values())) <= len(examples) / 2:
            break
    groups = [(own, {label for index in own for label in labels_of(examples[index])}) for own in members.values()]
    counts = Counter(label for _, labels in groups for label in labels)
    random.Random(seed).shuffle(groups)
    return sorted(groups, key=lambda group: min(((counts[label], label) for label in group[1]), default=(0, "")))


def fold_numbers(examples: Sequence[Example], folds: int, *, seed: int) -> Indices:
    """Each text's fold. Every label is shared out about evenly, and the folds are about equal."""
    numbers, sizes = np.zeros(len(examples), dtype=np.intp), [0] * folds
    for indices, _ in _groups(examples, folds, seed):
        numbers[indices] = smallest = sizes.index(min(sizes))
        sizes[smallest] += len(indices)
    return numbers


def hold_out(examples: list[Example], *, share: float, seed: int) -> tuple[list[Example], list[Example]]:
    """Split into train and dev, each in the given order.

    Every label gives about the same share, however the file is sorted, and keeps an example in train.
    """
    groups = _groups(examples, _FEWEST_DOCUMENTS, seed)
    in_train = Counter(label for _, labels in groups for label in labels)

    # Take a group whenever dev is owed one.
    held: set[int] = set()
    owed = 0.0
    for indices, labels in groups:
        owed += share * len(indices)
        if owed >= len(indices) / 2 and all(in_train[label] > 1 for label in labels):
            held.update(indices)
            in_train.subtract(labels)
            owed -= len(indices)
        owed = min(owed, len(indices))  # what a run of one-row classes cannot give is not taken from the next
    return (
        [example for index, example in enumerate(examples) if index not in held],
        [example for index, example in enumerate(examples) if index in held],
    )
