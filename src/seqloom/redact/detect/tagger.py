"""What a tagger finds. A miss costs more than a false alarm, so this goes by each token's chance of being an
identifier, and not by the likeliest reading of the text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqloom.data.example import Example
from seqloom.errors import InputError
from seqloom.redact.detect.layout import Layout
from seqloom.redact.detect.overlaps import refined
from seqloom.redact.detect.patterns.dates import is_no_date
from seqloom.redact.folding import HAN, fold, is_chinese, key_of, keys, words
from seqloom.redact.kinds import KINDS, MODEL, Finding
from seqloom.redact.policy import Policy
from seqloom.runtime.chunks import READ_AHEAD, chunked
from seqloom.runtime.engines.base import Engine
from seqloom.runtime.engines.tagger import Tagger
from seqloom.runtime.folder import BUILT_IN
from seqloom.runtime.results import Tagged
from seqloom.text.occurrences import Occurrences
from seqloom.text.tables import Floats
from seqloom.text.tagset import BEGIN, SINGLE
from seqloom.text.windows import Indices, Mask

_REFINED = ("GPE", "DATE", "AGE")
_LONGEST_WORD = 64
_BESIDE, _BESIDE_A_WORD, _HINT = 0.25, 0.1, 0.02  # of the threshold
_USER_DEFINED = re.compile(
    rf"[\ue000-\uefff\uf100-\uf8ff](?:(?<=[{HAN}].)|(?=[{HAN}]))"
)  # Word keeps its bullets between
_EDGES = ",;:、。|/^_ \t\n"


class Detected(NamedTuple):
    findings: list[Finding]
    hints: set[int]
    """Where each token starts that has even a slight chance."""


class TaggerDetector:
    def __init__(self, model: Engine[Tagged], policy: Policy) -> None:
        where = model.folder.path
        if not isinstance(model, Tagger) or model.manifest.per_word:
            raise InputError(f"--model {where}: this model does not find entities. Name one from `seqloom train tag`.")
        if model.truncate:
            raise InputError(
                f"--model {where}: it was loaded to truncate, and so would leave text unread. Load it whole."
            )
        if unknown := [label for label in model.labels if policy.kind_of(label) is None]:
            raise InputError(
                f"--model {where}: the policy gives no kind for {', '.join(unknown)}. Map each under [labels], "
                f'as in {unknown[0]} = "PERSON". The kinds: {", ".join(KINDS)}.'
            )
        self._model, self._policy = model, policy
        self._is_built_in = where.parent == BUILT_IN
        kinds = [policy.kind_of(label) or "" for label in model.labels]
        self._heeded = [at for at, kind in enumerate(kinds) if kind in _REFINED or not policy.keeps(kind)]
        self._kinds = [kinds[at] for at in self._heeded]

    def __call__(self, layouts: Sequence[Layout], documents: Sequence[str], threshold: float) -> list[Detected]:
        """Offsets are in the tidied texts. A user's own tagger may have learned from the layout, so it reads both."""
        tidied = [layout.text for layout in layouts]
        detected = self._read(list(map(_with_known_characters, tidied)), tidied, documents, threshold)
        if not self._is_built_in and any(layout.text != layout.written for layout in layouts):
            written = [layout.written for layout in layouts]
            again = self._read(written, list(map(fold, written)), documents, threshold)
            for layout, own, more in zip(layouts, detected, again, strict=True):
                own.findings.extend(each.at(layout.as_tidied(each.start, each.end)) for each in more.findings)
        return detected

    def _read(
        self, texts: Sequence[str], folded: Sequence[str], documents: Sequence[str], threshold: float
    ) -> list[Detected]:
        found: list[Detected] = []
        examples = (Example(text, document=document) for text, document in zip(texts, documents, strict=True))
        for chunk in chunked(examples, READ_AHEAD):
            tokens, marginals = self._model.marginals(chunk)
            hints: list[set[int]] = [set() for _ in chunk]
            slight = np.flatnonzero(1 - marginals[:, -1] >= _HINT * threshold)
            for owner, start in zip(tokens.owners[slight].tolist(), tokens.starts[slight].tolist(), strict=True):
                hints[owner].add(start)
            own = folded[len(found) : len(found) + len(chunk)]
            found += map(Detected, self._findings(tokens, marginals, own, threshold), hints)
        return found

    def _findings(
        self, tokens: Occurrences, marginals: Floats, texts: Sequence[str], threshold: float
    ) -> list[list[Finding]]:
        found: list[list[Finding]] = [[] for _ in texts]
        maybe = np.flatnonzero(1 - marginals[:, -1] >= _BESIDE_A_WORD * threshold)
        by_role = marginals[maybe, :-1].reshape(len(maybe), len(self._model.labels), 4)[:, self._heeded]
        chance = by_role.sum(axis=(1, 2))
        flagged = _flagged(tokens, maybe, chance, threshold)
        at, by_role, chance = maybe[flagged], by_role[flagged], chance[flagged]
        if not len(at):
            return found
        is_sure = chance >= threshold
        begins = (by_role[:, :, [BEGIN, SINGLE]].sum(axis=(1, 2)) > chance / 2) & is_sure & np.roll(is_sure, 1)
        begins |= _starts_a_run(tokens, at)
        firsts = np.flatnonzero(begins)
        sizes = np.diff(firsts, append=len(at))
        shares = np.add.reduceat(by_role.sum(axis=2), firsts) / sizes[:, None]
        for owner, start, end, own in zip(
            tokens.owners[at[firsts]].tolist(),
            tokens.starts[at[firsts]].tolist(),
            tokens.ends[at[firsts + sizes - 1]].tolist(),
            shares.tolist(),
            strict=True,
        ):
            if finding := self._finding(texts[owner], start, end, own, threshold):
                found[owner].append(finding)
        return found

    def _finding(self, text: str, start: int, end: int, shares: list[float], threshold: float) -> Finding | None:
        value = text[start:end]
        if not any(map(str.isalnum, value)) or value in ("the", "of", "and", "at"):
            return None
        start, end = start + len(value) - len(value.lstrip(_EDGES)), start + len(value.rstrip(_EDGES))
        (_, likeliest), *others = sorted(zip(shares, self._kinds, strict=True), reverse=True)
        # Jordan may be a country, which stays, and yet be a person by more than the threshold.
        kinds = (
            refined(kind, text, start, end) for kind in (likeliest, *(k for share, k in others if share >= threshold))
        )
        kind = next((kind for kind in kinds if not self._policy.keeps(kind)), None) or refined(
            likeliest, text, start, end
        )
        if kind != "PERSON" and set(map(key_of, text[start:end].split("/"))) <= keys("public-bodies"):
            return None
        if kind == "DATE" and is_no_date(text, start, end):
            return None
        if kind not in ("DATE", "YEAR", "TIME", "AGE", "OLD_AGE"):
            start, end = _whole_word(text, start, end)
        return Finding(start, end, kind, MODEL, min(round(sum(shares), 6), 1.0))


def _with_known_characters(text: str) -> str:
    """Among Chinese, a user-defined character (造字) is nearly always part of a name. A rare one stands in for it."""
    return text if text.isascii() else _USER_DEFINED.sub("堃", text)


def _starts_a_run(tokens: Occurrences, at: Indices) -> Mask:
    return (np.diff(at, prepend=-2) > 1) | (np.diff(tokens.owners[at], prepend=-1) > 0)


def _flagged(tokens: Occurrences, at: Indices, chance: Floats, threshold: float) -> Mask:
    """Half a name is a leak, so a word or a character that runs on from a flagged one needs less of a chance."""
    is_sure = chance >= threshold
    doubtful = np.flatnonzero(~is_sure & (chance >= _BESIDE_A_WORD * threshold))
    flagged = is_sure.copy()
    forms = (tokens.forms[form] for form in tokens.form_at[at[doubtful]].tolist())
    flagged[doubtful] = list(map(_may_run_on, forms, (chance[doubtful] / threshold).tolist()))
    run_at = np.cumsum(_starts_a_run(tokens, at[flagged]))
    flagged[flagged] = np.isin(run_at, run_at[is_sure[flagged]])
    return flagged


def _may_run_on(word: str, share_of_threshold: float) -> bool:
    if is_chinese(word):
        return share_of_threshold >= _BESIDE
    return word.isalpha() and (word.istitle() or word.lower() not in words("function-words"))


def _whole_word(text: str, start: int, end: int) -> tuple[int, int]:
    """No fragment of a code such as AB1234 is left. In Chinese, a name may touch a number that is another thing."""

    def joined(at: int) -> bool:
        return 0 < at < len(text) and text[at - 1 : at + 1].isascii() and text[at - 1 : at + 1].isalnum()

    first = next((at for at in range(start, start - _LONGEST_WORD, -1) if not joined(at)), start)
    return first, next((at for at in range(end, end + _LONGEST_WORD) if not joined(at)), end)
