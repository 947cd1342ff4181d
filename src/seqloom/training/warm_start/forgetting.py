"""Whether a model that went on from another still knows the old labels."""

from collections.abc import Sequence
from dataclasses import replace

from seqloom.data.corpus import labels_of
from seqloom.data.example import Example
from seqloom.errors import counted
from seqloom.evaluation.diagnosis import Prediction
from seqloom.evaluation.metrics import MAIN_METRICS, Evaluation, LabelScore, label_of, score_answers
from seqloom.runtime.engines.labeller import Labeller
from seqloom.runtime.loading import open_engine
from seqloom.training.warm_start.parent import Parent

_FALL = 0.03
_MOST_NAMED = 5


def beside_parent(
    parent: Parent,
    dev: Sequence[Example],
    after: Sequence[Prediction],
    *,
    has_old_data: bool,
    is_afresh: bool,
    threads: int,
) -> tuple[Evaluation, list[str]]:
    """The old model's scores on dev, under the new names, and what its owner should be warned of.

    A model that `is_afresh` takes nothing from the old one if it `has_old_data`.
    """
    old_model = open_engine(parent.folder, threads=threads)
    assert isinstance(old_model, Labeller)
    kind, old = old_model.kind, frozenset(parent.labels)
    before = [each.renamed(parent.names) for each in old_model.predictions(dev)]
    scores = score_answers(dev, (each.answers for each in before), kind)
    scores = replace(scores, labels={name: scores.labels.get(name, LabelScore(0, 0, 0, 0)) for name in parent.labels})
    is_learned, warnings = parent.has_learned(dev), []
    if retired := [label for label, name in parent.names.items() if not name]:
        warnings.append(f"--relabel retired {_listed(retired)}, which the model no longer gives.")
    if (learned := int(is_learned.sum())) > len(dev) / 10 and not (is_afresh and has_old_data):
        warnings.append(
            f"The --init model had learned {learned:,} of the {counted(len(dev), 'dev text')}, which flatters the dev "
            "scores. Give --dev texts that it never saw."
        )
    # A text of a new class tests no old one, while a text with a new type may hold the others too.
    fair = [
        at for at, each in enumerate(dev) if not is_learned[at] and (kind != "one label" or old >= {*labels_of(each)})
    ]
    asked = [_asking(dev[at], old, kind) for at in fair]
    checked = {label for each in asked for label in labels_of(each) if label in (each.annotated or old)}
    if (unchecked := [label for label in parent.labels if label not in checked]) and not has_old_data:
        warnings.append(
            f"{len(unchecked):,} of the {counted(len(old), 'old label')} could not be checked, since no dev text has "
            f"them ({_listed(unchecked)}), and they may have got worse. Give --dev some texts with them, or name the "
            "old data beside the new."
        )
    if checked:
        answers = (
            [[item for item in own[at].answers if label_of(item) in old] for at in fair] for own in (before, after)
        )
        then, now = (getattr(score_answers(asked, own, kind), MAIN_METRICS[kind]) for own in answers)
        if now < then - _FALL:
            warnings.append(
                f"The old labels fell from {100 * then:.1f} to {100 * now:.1f}, on {counted(len(fair), 'dev text')}. "
                "Name the old data beside the new, or check that the new labels do not overlap the old."
            )
    return scores, warnings


def _asking(example: Example, old: frozenset[str], kind: str) -> Example:
    asked = old if example.annotated is None else old & example.annotated
    if kind == "one label":
        return example
    return replace(
        example,
        spans=example.spans and tuple(span for span in example.spans if span.label in asked),
        labels=example.labels and tuple(label for label in example.labels if label in asked),
        annotated=asked,
    )


def _listed(labels: Sequence[str]) -> str:
    return ", ".join(labels[:_MOST_NAMED]) + ", ..." * (len(labels) > _MOST_NAMED)
