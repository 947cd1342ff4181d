"""Text in, and text without its identifiers out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, overload

from seqloom.data.reading import Reading
from seqloom.data.sources import FilePath, Source
from seqloom.errors import InputError
from seqloom.redact.auditing import Audit, audit
from seqloom.redact.discretion import discreetly
from seqloom.redact.finding import Document, Finder, Note
from seqloom.redact.policy import check_kind, check_threshold, read_policy
from seqloom.redact.replacing import Replacer
from seqloom.redact.secret import find_key
from seqloom.runtime.folder import Folder
from seqloom.runtime.loading import open_model
from seqloom.runtime.model import Model
from seqloom.runtime.results import ScoredSpan

BUILT_IN = "builtin:ner"

Known = Mapping[str, str | Iterable[str]]
"""Values by their kind."""
Taggers = FilePath | Model[Any] | Sequence[FilePath | Model[Any]]


@dataclass(slots=True)
class Redacted:
    text: str
    spans: list[ScoredSpan] = field(repr=False)
    """What was replaced, with its offsets in the text as given. These hold the identifiers."""


class Redactor:
    """Finds identifiers and replaces them as a policy says: "safe-harbor", "research", or a TOML file.

    `model` adds taggers to the built-in one, which `builtin=False` leaves out. `allow` and `deny` add to the policy's
    lists. `key` is for pseudonyms, surrogates and shifted dates, and is by default the variable SEQLOOM_KEY.
    """

    def __init__(
        self,
        policy: FilePath = "safe-harbor",
        *,
        model: Taggers = (),
        builtin: bool = True,
        threshold: float | None = None,
        allow: Iterable[str] = (),
        deny: Known | None = None,
        key: str | bytes | None = None,
        threads: int | None = None,
    ) -> None:
        read = read_policy(policy)
        if threshold is not None:
            check_threshold(threshold, "--threshold")
        denied = {kind: list(values) for kind, values in read.deny.items()}
        for value, kind in _pairs(deny, "deny"):
            denied.setdefault(kind, []).append(value)
        allowed = [*read.allow, *([allow] if isinstance(allow, str) else allow)]
        self._policy = replace(read, threshold=threshold or read.threshold, allow=allowed, deny=denied)
        key = find_key(key, needed_by=f"The policy {policy}") if read.needs_key else None
        sources = [BUILT_IN] * builtin + ([model] if isinstance(model, str | PathLike | Model) else list(model))
        models = [
            each if isinstance(each, Model) else open_model(Folder(Path(each), download=False), threads=threads)
            for each in sources
        ]
        self._models = models
        self._find, self._replace = Finder(self._policy, models), Replacer(self._policy, key)

    @overload
    def redact(self, texts: str, *, known: Known | None = None, patient: str | None = None) -> Redacted: ...  # type: ignore[overload-overlap]
    @overload
    def redact(
        self, texts: Iterable[str], *, known: Known | None = None, patient: str | None = None, together: bool = False
    ) -> list[Redacted]: ...
    def redact(
        self,
        texts: str | Iterable[str],
        *,
        known: Known | None = None,
        patient: str | None = None,
        together: bool = False,
    ) -> Redacted | list[Redacted]:
        """One result for one text; for several, a list. Each is a document, unless they are one `together`.

        `known` holds values that must go, such as {"PERSON": "Ada Lim"}. Dates move alike for one `patient`.
        """
        pairs, whose = _pairs(known, "known"), None if patient is None else str(patient)
        given = [texts] if isinstance(texts, str | Mapping | bytes) else list(texts)
        for number, text in enumerate(given, 1):
            if not isinstance(text, str):
                raise InputError(f"text {number}: found {type(text).__name__}. Give each text as a string.")
        notes = [Note(str(text), pairs, whose) for text in given]
        results = [each for own in self._redact([notes] if together else [[note] for note in notes]) for each in own]
        return results[0] if isinstance(texts, str) else results

    def audit(self, data: Source, *, target_recall: float = 0.99, **reading: Any) -> Audit:
        """Score the policy on notes whose identifiers are marked. `reading` takes the flags for reading files."""
        with discreetly():
            return audit(self._find, self._policy, data, Reading(**reading), target_recall)

    def _redact(self, documents: Sequence[Document]) -> list[list[Redacted]]:
        with discreetly():
            return [
                [
                    Redacted(
                        text, [ScoredSpan(*each[:3], note.text[each.start : each.end], each.score) for each in own]
                    )
                    for note, own, text in zip(notes, found, self._replace(notes, found), strict=True)
                ]
                for notes, found in zip(documents, self._find(documents, self._policy.threshold), strict=True)
            ]


def _pairs(values: Known | None, name: str) -> list[tuple[str, str]]:
    if not isinstance(values, Mapping | None):
        raise InputError(f'{name}: give the values by their kind, as in {{"PERSON": ["Ada Lim"]}}.')
    pairs = []
    for kind, own in (values or {}).items():
        check_kind(kind, name)
        pairs += [(str(value), kind) for value in ([own] if isinstance(own, str | int) else own or ())]
    return pairs
