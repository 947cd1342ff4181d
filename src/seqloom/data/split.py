"""Holding out dev data when the user gives none."""

import random
from collections import Counter, defaultdict

from seqloom.data.corpus import labels_of
from seqloom.data.example import Example


def folded(text: str) -> str:
    """The same for texts that differ only in case or spacing."""
    return "".join(text.casefold().split())


def hold_out(examples: list[Example], *, share: float, seed: int) -> tuple[list[Example], list[Example]]:
    """Split into train and dev, each in the given order.

    Every label gives about the same share, however the file is sorted, and keeps an example in train.
    Texts that differ only in case or spacing stay together, since dev would otherwise reward memory.
    """
    copies: dict[str, list[int]] = defaultdict(list)
    for index, example in enumerate(examples):
        copies[folded(example.text)].append(index)
    groups = [
        (indices, {label for index in indices for label in labels_of(examples[index])}) for indices in copies.values()
    ]
    in_train = Counter(label for _, labels in groups for label in labels)

    # Walk the groups in random order within their rarest label, taking one whenever dev is owed it.
    random.Random(seed).shuffle(groups)
    groups.sort(key=lambda group: min(((in_train[label], label) for label in group[1]), default=(0, "")))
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
