"""Small, fast sequence models for English and Chinese text.

The names below, and those that `seqloom.nn` and the modules of `seqloom.integrations` export, are the public
interface. Every other module may change.
"""

import os
from typing import TYPE_CHECKING, Any

from seqloom.api import load, train
from seqloom.data.metrics import Evaluation, LabelScore
from seqloom.errors import InputError, MissingExtraError, TrainingWarning
from seqloom.runtime.model import Model
from seqloom.runtime.results import Classified, Embedded, Likelihood, MultiLabelled, Pooled, ScoredSpan, Tagged
from seqloom.runtime.streams import TextStream
from seqloom.studies import compare, explain, tour
from seqloom.version import __version__

if TYPE_CHECKING:
    from seqloom.redact.auditing import Audit
    from seqloom.redact.redactor import Redacted, Redactor

# ONNX Runtime reports to its maker unless this is set when it starts. Nothing above has imported it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__all__ = [
    "Audit",
    "Classified",
    "Embedded",
    "Evaluation",
    "InputError",
    "LabelScore",
    "Likelihood",
    "MissingExtraError",
    "Model",
    "MultiLabelled",
    "Pooled",
    "Redacted",
    "Redactor",
    "ScoredSpan",
    "Tagged",
    "TextStream",
    "TrainingWarning",
    "__version__",
    "compare",
    "explain",
    "load",
    "tour",
    "train",
]


def __getattr__(name: str) -> Any:
    """Compiling the redactor's patterns would delay every other use."""
    if name not in ("Audit", "Redacted", "Redactor"):
        raise AttributeError(f"module 'seqloom' has no attribute '{name}'")
    from seqloom.redact import redactor

    return getattr(redactor, name)
