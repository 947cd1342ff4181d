"""A policy's score on notes whose identifiers are marked."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import chain, groupby
from math import sqrt
from typing import Any, NamedTuple

import numpy as np

from seqloom.data.example import Example
from seqloom.data.loading import load_corpus
from seqloom.data.records.known import is_title
from seqloom.data.sources import Source
from seqloom.errors import InputError
from seqloom.evaluation.bootstrap import intervals
from seqloom.io.reading import Reading
from seqloom.redact.audit_report import audit_blocks
from seqloom.redact.detect.finder import Finder, Note
from seqloom.redact.detect.overlaps import as_replaced, refined
from seqloom.redact.folding import fold
from seqloom.redact.kinds import KINDS, Finding
from seqloom.redact.policy import Policy
from seqloom.render.blocks import Block
from seqloom.render.results import Readable

_THRESHOLDS = (0.9, 0.7, 0.5, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)
_LEAST_GAIN = 0.001
_BESIDE_A_NAME = re.compile(
    r"(?i)'s\b|\b(?:doctor|nurse|professor|sir|madam)\b|先生|女士|小姐|太太|[醫医][師师生]|大夫|護理師|[護护]士|主任|教授"
)
_Z = 1.959964  # for 95%


@dataclass(frozen=True)
class Rate:
    """So many of so many, and where the share may lie on other notes of the kind, 19 times in 20."""

    count: int
    total: int
    share: float
    low: float
    high: float


class Trial(NamedTuple):
    threshold: float
    removed: float
    collateral: float


class Judged(NamedTuple):
    example: Example
    required: list[Finding]
    leaked: list[Finding]
    found: list[Finding]
    needless: list[Finding]
    """Findings that touch nothing that is marked."""
    destroyed: int
    unmarked: int
    """These two count letters and digits outside every mark: those that were replaced, and all."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Audit(Readable):
    """An identifier is `removed` when every letter and digit that the policy wants gone is. No field quotes a text."""

    threshold: float
    removed: Rate
    by_kind: dict[str, Rate]
    notes_leaking: Rate
    """Of the notes that hold an identifier."""
    collateral: Rate
    """Of the letters and digits outside all marks, those that were replaced."""
    clean_altered: Rate
    needless: dict[str, int]
    """By kind, the findings that touch nothing that is marked."""
    leaks: list[dict[str, Any]]
    target_recall: float
    trials: list[Trial]
    advised: Trial | None
    """Of the `trials` that reach `target_recall`, the policy's own, unless another plainly spares more text."""
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        rates = {name: asdict(value) for name, value in vars(self).items() if isinstance(value, Rate)}
        return vars(self) | {
            **rates,
            "by_kind": {kind: asdict(rate) for kind, rate in self.by_kind.items()},
            "trials": [trial._asdict() for trial in self.trials],
            "advised": self.advised and self.advised._asdict(),
        }

    def _blocks(self) -> Iterator[Block]:
        return audit_blocks(self)


def audit(
    find: Finder, policy: Policy, data: Source, reading: Reading, target_recall: float
) -> tuple[Audit, list[Judged]]:
    if not 0 < target_recall <= 1:
        raise InputError(f"--target-recall: {target_recall} is not a share. Give one up to 1, such as 0.99.")
    corpus = load_corpus(data, reading, "tag")
    if corpus.per_word:
        raise InputError(f"{corpus.name}: every word has a tag, so none marks an identifier. Choose a --label-column.")
    examples = corpus.examples
    required = [list(_required(example, policy)) for example in examples]
    if not any(required):
        raise InputError(f"{corpus.name}: nothing that the policy removes is marked in it. Give labelled notes.")
    groups = groupby(enumerate(examples), key=lambda each: each[1].document or each[0])
    documents = [[Note(example.text) for _, example in own] for _, own in groups]

    def judge(threshold: float) -> list[Judged]:
        return list(map(_judged, examples, required, chain.from_iterable(find(documents, threshold))))

    notes = judge(policy.threshold)
    trials = [_trial(policy.threshold, notes)]
    reached = trials[0].removed >= target_recall
    # Away from the policy's own threshold, until the target is won or lost.
    for threshold in sorted(
        (t for t in _THRESHOLDS if t != policy.threshold and (t > policy.threshold) == reached), reverse=not reached
    ):
        trials.append(_trial(threshold, judge(threshold)))
        if (trials[-1].removed >= target_recall) != reached:
            break

    def removed(kinds: set[str]) -> Rate:
        totals, leaks = (
            [sum(each.kind in kinds for each in own) for own in side] for side in (required, [n.leaked for n in notes])
        )
        return _rate(np.subtract(totals, leaks).tolist(), totals)

    kinds = Counter(each.kind for own in required for each in own)
    is_clean = [not note.example.spans for note in notes]
    return Audit(
        threshold=policy.threshold,
        removed=removed(set(kinds)),
        by_kind={kind: removed({kind}) for kind, _ in kinds.most_common()},
        notes_leaking=_rate([bool(note.leaked) for note in notes], list(map(bool, required))),
        collateral=_rate([note.destroyed for note in notes], [note.unmarked for note in notes]),
        clean_altered=_rate(
            [clean and bool(note.found) for clean, note in zip(is_clean, notes, strict=True)], is_clean
        ),
        needless=dict(Counter(each.kind for note in notes for each in note.needless).most_common()),
        leaks=[
            {"place": note.example.place, "start": each.start, "end": each.end, "kind": each.kind}
            for note in notes
            for each in note.leaked
        ],
        target_recall=target_recall,
        trials=sorted(trials, reverse=True),
        advised=_advised([trial for trial in trials if trial.removed >= target_recall]),
        warnings=corpus.findings.warnings(),
    ), notes


def _advised(enough: list[Trial]) -> Trial | None:
    """They come in order of their distance from the policy's threshold."""
    least = min((trial.collateral for trial in enough), default=0)
    return next((trial for trial in enough if trial.collateral < least + _LEAST_GAIN), None)


def _required(example: Example, policy: Policy) -> Iterator[Finding]:
    """A label that the policy does not know must go whole."""
    text = fold(example.text)
    for start, end, label in example.spans or ():
        if (kind := policy.kind_of(label)) is None:
            yield Finding(start, end, label)
        elif not policy.keeps(kind := refined(kind, text, start, end)):
            yield as_replaced(text, Finding(start, end, kind), policy)


def _judged(example: Example, required: list[Finding], found: list[Finding]) -> Judged:
    letters = np.fromiter(map(str.isalnum, example.text), bool, len(example.text))
    replaced, marked = np.zeros((2, len(letters)), dtype=bool)
    for covered, spans in ((replaced, found), (marked, example.spans or ())):
        for span in spans:
            covered[span.start : span.end] = True
    left, unmarked = letters & ~replaced, letters & ~marked
    leaked = [each for each in required if left[each.start : each.end].any()]
    leaked = [each for each in leaked if not _leaves_only_a_title(example.text, each, replaced)]
    needless = [each for each in found if not marked[each.start : each.end].any()]
    return Judged(example, required, leaked, found, needless, int((unmarked & replaced).sum()), int(unmarked.sum()))


def _leaves_only_a_title(text: str, marked: Finding, replaced: Any) -> bool:
    """Some mark "Dr. Lim" as the name, and "Dr. [PERSON_1]" leaks nothing."""
    extent = range(marked.start, marked.end)
    if not replaced[marked.start : marked.end].any() or (marked.kind in KINDS and marked.kind != "PERSON"):
        return False
    left = _BESIDE_A_NAME.sub(" ", fold("".join(" " if replaced[at] else text[at] for at in extent)))
    return all(map(is_title, re.findall(r"[^\W_]+(?:\.[^\W_]+)*", left)))


def _trial(threshold: float, notes: list[Judged]) -> Trial:
    leaked, required = sum(len(note.leaked) for note in notes), sum(len(note.required) for note in notes)
    destroyed, unmarked = sum(note.destroyed for note in notes), sum(note.unmarked for note in notes)
    return Trial(threshold, (required - leaked) / required, destroyed / max(unmarked, 1))


def _rate(counts: Sequence[int], totals: Sequence[int]) -> Rate:
    """The interval covers two. Drawing whole notes again allows for errors that come together, as one name's do;
    Wilson's allows for errors too rare to have been seen."""
    count, total = sum(counts), sum(totals)
    if not total:
        return Rate(0, 0, 0.0, 0.0, 1.0)
    by_note = np.array([counts, totals], dtype=np.float64)[:, np.flatnonzero(totals)]
    drawn = intervals(by_note.shape[1], lambda weights: {"share": np.divide(*by_note @ weights)})["share"]
    middle = (count + _Z**2 / 2) / (total + _Z**2)
    reach = _Z * sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    return Rate(
        count, total, count / total, max(min(drawn[0], middle - reach), 0), min(max(drawn[1], middle + reach), 1)
    )
