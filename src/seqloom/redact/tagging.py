"""What a tagger suspects. A miss costs more than a false alarm, so this goes by each token's chance of being an
identifier, and not by the likeliest reading of the text."""

from collections.abc import Sequence

import numpy as np

from seqloom.data.example import Example
from seqloom.errors import InputError
from seqloom.redact.folding import is_chinese, words
from seqloom.redact.kinds import KINDS, MODEL, Finding
from seqloom.redact.patterns.dates import is_ratio
from seqloom.redact.policy import Policy
from seqloom.redact.settling import refined
from seqloom.runtime.chunks import READ_AHEAD, chunked
from seqloom.runtime.model import Model
from seqloom.runtime.results import Tagged
from seqloom.runtime.tagger import Tagger
from seqloom.text.occurrences import Occurrences
from seqloom.text.tables import Floats
from seqloom.text.tagset import BEGIN, SINGLE
from seqloom.text.windows import Indices, Mask

_REFINED = ("GPE", "DATE", "AGE")
_LONGEST_WORD = 64
_BESIDE = 0.25  # of the threshold


class Suspicion:
    def __init__(self, model: Model[Tagged], policy: Policy) -> None:
        where = model._folder.path
        if not isinstance(model, Tagger) or model._manifest.per_word:
            raise InputError(f"--model {where}: this model does not find entities. Name one from `seqloom train tag`.")
        if model._truncate:
            raise InputError(
                f"--model {where}: it was loaded to truncate, and so would leave text unread. Load it whole."
            )
        if unknown := [label for label in model.labels if policy.kind_of(label) is None]:
            raise InputError(
                f"--model {where}: the policy gives no kind for {', '.join(unknown)}. Map each under [labels], "
                f'as in {unknown[0]} = "PERSON". The kinds: {", ".join(KINDS)}.'
            )
        self._model, self._policy = model, policy
        kinds = [policy.kind_of(label) or "" for label in model.labels]
        self._heeded = [at for at, kind in enumerate(kinds) if kind in _REFINED or not policy.keeps(kind)]
        self._kinds = [kinds[at] for at in self._heeded]

    def __call__(self, examples: Sequence[Example], folded: Sequence[str], threshold: float) -> list[list[Finding]]:
        found: list[list[Finding]] = []
        for chunk in chunked(examples, READ_AHEAD):
            own = folded[len(found) : len(found) + len(chunk)]
            found += self._findings(*self._model._marginals(chunk), own, threshold)
        return found

    def _findings(
        self, tokens: Occurrences, marginals: Floats, texts: Sequence[str], threshold: float
    ) -> list[list[Finding]]:
        found: list[list[Finding]] = [[] for _ in texts]
        maybe = np.flatnonzero(1 - marginals[:, -1] >= _BESIDE * threshold)
        by_role = marginals[maybe, :-1].reshape(len(maybe), len(self._model.labels), 4)[:, self._heeded]
        chance = by_role.sum(axis=(1, 2))
        suspect = _suspects(tokens, maybe, chance, threshold)
        at, by_role, chance = maybe[suspect], by_role[suspect], chance[suspect]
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
        if not any(map(str.isalnum, value)):
            return None
        start, end = start + len(value) - len(value.lstrip(",;:、。 \n")), start + len(value.rstrip(",;:、。 \n"))
        (_, likeliest), *others = sorted(zip(shares, self._kinds, strict=True), reverse=True)
        # Jordan may be a country, which stays, and yet be a person by more than the threshold.
        kinds = (
            refined(kind, text, start, end) for kind in (likeliest, *(k for share, k in others if share >= threshold))
        )
        kind = next((kind for kind in kinds if not self._policy.keeps(kind)), None) or refined(
            likeliest, text, start, end
        )
        if kind != "PERSON" and set(text[start:end].split("/")) <= words("public-bodies"):
            return None
        if kind == "DATE" and is_ratio(text, start, end):
            return None
        if kind not in ("DATE", "YEAR", "TIME", "AGE", "OLD_AGE"):
            start, end = _whole_word(text, start, end)
        return Finding(start, end, kind, MODEL, min(round(sum(shares), 6), 1.0))


def _starts_a_run(tokens: Occurrences, at: Indices) -> Mask:
    return (np.diff(at, prepend=-2) > 1) | (np.diff(tokens.owners[at], prepend=-1) > 0)


def _suspects(tokens: Occurrences, at: Indices, chance: Floats, threshold: float) -> Mask:
    """Chinese shows no edge of a name, so a character that runs on from a suspect one needs less of a chance."""
    is_sure = chance >= threshold
    doubtful = np.flatnonzero(~is_sure & (chance >= _BESIDE * threshold))
    suspect = is_sure.copy()
    suspect[doubtful] = [is_chinese(tokens.forms[form]) for form in tokens.form_at[at[doubtful]].tolist()]
    run_at = np.cumsum(_starts_a_run(tokens, at[suspect]))
    suspect[suspect] = np.isin(run_at, run_at[is_sure[suspect]])
    return suspect


def _whole_word(text: str, start: int, end: int) -> tuple[int, int]:
    """No fragment of a code such as AB1234 is left. In Chinese, a name may touch a number that is another thing."""

    def joined(at: int) -> bool:
        return 0 < at < len(text) and text[at - 1 : at + 1].isascii() and text[at - 1 : at + 1].isalnum()

    first = next((at for at in range(start, start - _LONGEST_WORD, -1) if not joined(at)), start)
    return first, next((at for at in range(end, end + _LONGEST_WORD) if not joined(at)), end)
