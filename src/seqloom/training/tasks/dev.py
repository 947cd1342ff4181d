"""The texts that a tagger or a classifier is scored on: which they are, and what to warn of in their scores."""

from seqloom.data.corpus import Corpus, labels_of
from seqloom.data.example import Example
from seqloom.data.split import hold_out
from seqloom.errors import InputError
from seqloom.evaluation.metrics import Evaluation
from seqloom.evaluation.printing import METRIC_NAMES
from seqloom.training.settings import Settings

# Past this, more dev data chooses the epoch no better, and is only missing from train.
_MOST_HELD_OUT = 5000
_WIDE_INTERVAL = 0.2


def split(examples: list[Example], dev: Corpus | None, settings: Settings) -> tuple[list[Example], list[Example]]:
    """Train and dev. With too little to hold any out, both are the very list that was given."""
    if dev is not None:
        if not any(labels_of(example) for example in dev.examples):
            raise InputError(
                f"{dev.name}: nothing in it is labelled, so it cannot tell a good epoch from a bad one. "
                "Give another --dev file, or none."
            )
        return examples, dev.examples
    train, held = hold_out(examples, share=min(settings.dev_share, _MOST_HELD_OUT / len(examples)), seed=settings.seed)
    return (train, held) if any(labels_of(example) for example in held) else (examples, examples)


def interval_warnings(dev: Evaluation, metric: str, *, has_folds: bool) -> list[str]:
    low, high = (dev.intervals or {})[metric]
    if high - low <= _WIDE_INTERVAL:
        return []
    return [
        f"With so few dev texts, the {METRIC_NAMES[metric]} may be anywhere from {100 * low:.0f} to "
        f"{100 * high:.0f}." + " `seqloom check --folds 5` scores on all the data." * (not has_folds)
    ]


def majority_warnings(accuracy: float | None, constant: float, answer: str) -> list[str]:
    if accuracy is not None and accuracy > constant:
        return []
    return [
        f"The model does not beat the majority class: always answering '{answer}' scores {constant:.1%} on dev, "
        f"and it scores {accuracy:.1%}. Add examples of the other labels, and check that the labels are right."
    ]
