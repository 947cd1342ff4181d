"""Documents in, and documents without their identifiers out. `Redactor` is the public face of this."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from seqloom.data.records.draft import edited
from seqloom.errors import confidential
from seqloom.redact.detect.finder import Document, Finder, Note
from seqloom.redact.policy import Policy
from seqloom.redact.replace.operators import Edit, Replacer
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
        return [list(map(_redacted, notes, own)) for notes, own in zip(documents, self.edits(documents), strict=True)]

    def edits(self, documents: Sequence[Document]) -> list[list[list[Edit]]]:
        """For each note of each document."""
        with confidential():
            return list(map(self.replace, documents, self.find(documents, self.policy.threshold)))


def _redacted(note: Note, edits: list[Edit]) -> Redacted:
    spans = [ScoredSpan(start, end, kind, note.text[start:end], score) for start, end, kind, score, _ in edits]
    return Redacted(edited(note.text, [(each.start, each.end, each.new or "") for each in edits]), spans)
