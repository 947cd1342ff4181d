"""Small, fast sequence models for English and Chinese text.

The names below, and those that `seqloom.nn` and the modules of `seqloom.integrations` export, are the public
interface. Every other module may change.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from seqloom.errors import InputError, MissingExtraError, TrainingWarning
from seqloom.version import __version__

if TYPE_CHECKING:
    from seqloom.api.data import check, convert, learn_vectors
    from seqloom.api.predicting import embed_file, predict_file, select
    from seqloom.api.redacting import Redactor, restore
    from seqloom.api.reports import compare, explain, tour
    from seqloom.api.summary import Summary
    from seqloom.api.training import cascade, quantize, train
    from seqloom.evaluation.metrics import Evaluation, LabelScore
    from seqloom.redact.audit import Audit
    from seqloom.redact.pipeline import Redacted
    from seqloom.reports.check import Checked
    from seqloom.runtime.generation.streams import TextStream
    from seqloom.runtime.loading import load
    from seqloom.runtime.model import Model
    from seqloom.runtime.results import Classified, Embedded, Likelihood, MultiLabelled, Pooled, ScoredSpan, Tagged
    from seqloom.service.serving import serve

# ONNX Runtime reports to its maker unless this is set when it starts. Nothing above has imported it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__all__ = [
    "Audit",
    "Checked",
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
    "Summary",
    "Tagged",
    "TextStream",
    "TrainingWarning",
    "__version__",
    "cascade",
    "check",
    "compare",
    "convert",
    "embed_file",
    "explain",
    "learn_vectors",
    "load",
    "predict_file",
    "quantize",
    "restore",
    "select",
    "serve",
    "tour",
    "train",
]
_MODULES = {
    "api.data": ("check", "convert", "learn_vectors"),
    "api.predicting": ("embed_file", "predict_file", "select"),
    "api.redacting": ("Audit", "Redacted", "Redactor", "restore"),
    "api.reports": ("compare", "explain", "tour"),
    "api.summary": ("Summary",),
    "api.training": ("cascade", "quantize", "train"),
    "evaluation.metrics": ("Evaluation", "LabelScore"),
    "reports.check": ("Checked",),
    "runtime.generation.streams": ("TextStream",),
    "runtime.loading": ("Model", "load"),
    "runtime.results": ("Classified", "Embedded", "Likelihood", "MultiLabelled", "Pooled", "ScoredSpan", "Tagged"),
    "service.serving": ("serve",),
}


def __getattr__(name: str) -> Any:
    """Each name is imported when it is first used, so that no use waits for the others."""
    for module, names in _MODULES.items():
        if name in names:
            return globals().setdefault(name, getattr(import_module(f"seqloom.{module}"), name))
    raise AttributeError(f"module 'seqloom' has no attribute '{name}'")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
