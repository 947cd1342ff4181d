"""Cross-validation: every text is answered by a model that never saw it, trained as `train` would train it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from seqloom.data.corpus import Corpus, corpus_of
from seqloom.data.example import Example
from seqloom.data.split import fold_numbers, hold_out
from seqloom.errors import InputError
from seqloom.evaluation.diagnosis import Prediction
from seqloom.text.windows import Indices
from seqloom.training.fitting import chosen_task, fit
from seqloom.training.progress import Reporter, Silence
from seqloom.training.settings import Settings
from seqloom.training.tasks.probe import Probe

SHARES = (0.25, 0.5, 1.0)
"""Of the training folds, for the learning curve."""
_ENOUGH_FOR_A_CURVE = 500
"""Held-out texts. The smaller models are trained for only as many folds as give that."""
_MOST_CHARACTERS_PROBED = 1_500_000
_CPU = torch.device("cpu")


class Validated(NamedTuple):
    kind: str
    predictions: list[Prediction]
    opinions: list[Prediction]
    """The best guess at each text's true labels."""
    curve_rows: Indices
    curve: list[list[Prediction]]
    """For each of the `SHARES`, the answers on `curve_rows`."""


def cross_validate(task: str, corpus: Corpus, settings: Settings, count: int, reporter: Reporter) -> Validated:
    examples, (kind, settings) = corpus.examples, chosen_task(task, corpus, settings)
    folds = fold_numbers(examples, count, seed=settings.seed)
    if (found := len(set(folds.tolist()))) < count:
        raise InputError(f"--folds: {corpus.name} has only {found} different texts. Add some, or give fewer folds.")
    tables: dict[Any, Any] = {}
    whole = kind(corpus, None, settings, _Brief(reporter), table_cache=tables)  # refuses what `train` would
    if isinstance(whole, Probe):
        whole.fit(_CPU, reporter)

    def answers(fold: int, share: float) -> list[Prediction]:
        held, rows = (
            np.flatnonzero(folds == fold),
            _share_of(examples, np.flatnonzero(folds != fold), share, settings.seed),
        )
        if isinstance(whole, Probe):
            return whole.answers(rows, held)
        reporter.say(f"Fold {fold + 1} of {count}: training on {len(rows):,} texts.")
        part = corpus_of(f"{corpus.name}, without a fold", [examples[at] for at in rows], per_word=corpus.per_word)
        part.multi_label = corpus.multi_label
        torch.manual_seed(settings.seed)
        own = kind(part, None, settings, Silence(), table_cache=tables)
        network, _ = fit(own, _CPU, Silence())
        with torch.no_grad():
            return own.predictions(network, own.inputs([examples[at] for at in held]))

    def in_order(used: int, share: float) -> list[Prediction]:
        found = [each for fold in range(used) for each in answers(fold, share)]
        return [found[at] for at in np.argsort(np.argsort(folds, kind="stable")[: len(found)])]

    predictions = opinions = in_order(count, 1.0)
    used = count if isinstance(whole, Probe) else min(-(-_ENOUGH_FOR_A_CURVE * count // len(examples)), count)
    rows = np.flatnonzero(folds < used)
    curve = [*(in_order(used, share) for share in SHARES[:-1]), [predictions[at] for at in rows]]
    if task == "classify" and settings.vectors == "auto" and not corpus.multi_label:
        opinions = _with_second_opinion(corpus, predictions, settings.seed, reporter)
    return Validated(whole.kind, predictions, opinions, rows, curve)


def _share_of(examples: Sequence[Example], rows: Indices, share: float, seed: int) -> Indices:
    kept = set(map(id, hold_out([examples[at] for at in rows], share=1 - share, seed=seed)[0]))
    return np.array([at for at in rows if id(examples[at]) in kept])


def _with_second_opinion(corpus: Corpus, first: list[Prediction], seed: int, reporter: Reporter) -> list[Prediction]:
    """A small model trained on few texts is often wrong itself. A probe is less so, and errs elsewhere."""
    if sum(len(each.text) for each in corpus.examples) > _MOST_CHARACTERS_PROBED:
        return first
    reporter.say("Asking a probe for a second opinion on the labels.")
    asked = Settings.for_task("classify", {"preset": "best", "probe": True, "seed": seed})
    try:
        probe = Probe(corpus, None, chosen_task("classify", corpus, asked)[1], _Brief(reporter))
    except InputError as error:
        reporter.warn(f"The suspects have no second opinion, and are less sure. {error}")
        return first
    probe.fit(_CPU, reporter)
    joined = []
    for one, other in zip(first, probe.held_out_predictions, strict=True):
        # A fold that lacked a label had no say on it.
        scores = {
            label: score ** (2 / 3) * one.scores.get(label, score) ** (1 / 3) for label, score in other.scores.items()
        }
        total = sum(scores.values())
        joined.append(
            Prediction([max(scores, key=scores.__getitem__)], {label: each / total for label, each in scores.items()})
        )
    return joined


class _Brief(Silence):
    """`check` reports on the data itself, so only what a backbone will cost is passed on."""

    def __init__(self, reporter: Reporter) -> None:
        super().__init__()
        self.notice = reporter.say  # type: ignore[method-assign]
