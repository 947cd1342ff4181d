"""Telling the name of a model on the Hugging Face hub from a path that leads nowhere, which must not be sent there."""

import re
from difflib import get_close_matches
from pathlib import Path

GATED = "its owner grants access on request. Ask on its page at huggingface.co, then set HF_TOKEN."
_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*(@\w[\w.-]*)?", re.ASCII)
_FILE = re.compile(r"\.(txt|vec|bin|gz|zip|json|onnx|safetensors|partial)$", re.IGNORECASE)
_FOLDERS = {"model", "models", "out", "output", "outputs", "build", "data", "runs", "checkpoints", "results", "tmp"}


def may_be_hub_name(source: str) -> bool:
    """As the user wrote it, since `Path` drops the ./ of a plain path."""
    path = Path(source)
    if not _NAME.fullmatch(source) or _FILE.search(source) or path.exists():
        return False
    if str(path.parent).lower() in _FOLDERS:
        return False
    folders = [entry.name for entry in Path().iterdir() if entry.is_dir()]
    near = get_close_matches(path.parts[0], folders, cutoff=0.8)
    return not any(Path(folder, *path.parts[1:]).exists() for folder in near if len(path.parts) > 1)
