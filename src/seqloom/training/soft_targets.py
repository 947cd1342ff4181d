"""Texts with a model's scores in place of labels, from a teacher or for replay."""

from collections.abc import Sequence
from typing import NamedTuple

from seqloom.data.example import Example


class SoftTargets(NamedTuple):
    labels: Sequence[str] = ()
    examples: Sequence[Example] = ()
    as_labelled: bool = False
    """Whether they stand in for labelled texts, and are shuffled among those."""
    in_any_case: bool = False
    """Whether each labelled text is learned a second time, in capitals or in lower case."""
