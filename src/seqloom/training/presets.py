"""What `--preset` changes in the defaults of each task. Any setting that the user gives still wins."""

from typing import Any

from seqloom.vectors.choice import MULTILINGUAL

_SMALLER = {"encoder": "ffn", "width": 64, "vector_width": 128, "dropout": 0.1}
# The multilingual table has many more names as whole words, and keeps their case.
_WIDER = {"width": 192, "dropout": 0.25, "vectors": f"auto,{MULTILINGUAL}"}

PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "fast": {
        "tag": _SMALLER,
        "classify": _SMALLER | {"layers": 1, "context": 1, "ngrams": False, "word_dropout": 0.3, "adversarial": 0.0},
        "lm": {"width": 64},
    },
    "balanced": {"tag": {}, "classify": {}, "lm": {}},
    "best": {"tag": {"backbone": "auto"}, "classify": {"backbone": "auto"}},
    "accurate": {
        "tag": _WIDER,
        "classify": _WIDER | {"encoder": "bilstm", "patience": 5},
        "lm": {"width": 256, "layers": 2, "dropout": 0.15, "learning_rate": 0.005, "weight_decay": 0.1, "epochs": 10},
    },
}
