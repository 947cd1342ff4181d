"""Documents in, and documents without their identifiers out. `Redactor` is the public face of this."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from seqloom.errors import confidential
from seqloom.redact.detect.finder import Document, Finder
from seqloom.redact.policy import Policy
from seqloom.redact.replace.operators import Replacer
from seqloom.runtime.engines.base import Engine
from seqloom.runtime.results import ScoredSpan

BUILT_IN = "builtin:ner"


@dataclass(slots=True)
class Redacted:
    text: str
    spans: list[ScoredSpan] = field(repr=False)
    """What was replaced, with its offsets in the text as given. These hold the identifiers."""


class Pipeline:
    def __init__(self, policy: Policy, taggers: Sequence[Engine[Any]], key: bytes | None) -> None:
        self.policy, self.taggers = policy, taggers
        self.find, self.replace = Finder(policy, taggers), Replacer(policy, key)

    def __call__(self, documents: Sequence[Document]) -> list[list[Redacted]]:
        with confidential():
            return [
                [
                    Redacted(
                        text, [ScoredSpan(*each[:3], note.text[each.start : each.end], each.score) for each in own]
                    )
                    for note, own, text in zip(notes, found, self.replace(notes, found), strict=True)
                ]
                for notes, found in zip(documents, self.find(documents, self.policy.threshold), strict=True)
            ]
