"""The predictor for each task."""

from collections.abc import Callable
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from seqloom.errors import InputError, writing
from seqloom.runtime.classifier import Classifier
from seqloom.runtime.folder import Folder
from seqloom.runtime.language import LanguageModel
from seqloom.runtime.model import Model
from seqloom.runtime.tagger import Tagger

_MODELS: dict[str, Callable[..., Model[Any]]] = {"tag": Tagger, "classify": Classifier, "lm": LanguageModel}


def open_model(folder: Folder, *, threads: int | None, truncate: int | None = None) -> Model[Any]:
    task = folder.manifest.task
    if task not in _MODELS:
        raise InputError(f"{folder.path}: the task '{task}' is from a newer seqloom. Upgrade seqloom.")
    return _MODELS[task](folder, threads=threads, truncate=truncate)


# Users' pickles name this function and the next.
def reopen(path: Path, fingerprint: str, threads: int, truncate: int | None) -> Model[Any]:
    folder = Folder(path)
    if folder.fingerprint != fingerprint:
        raise InputError(f"{path}: the model was replaced while it was in use. Load it again.")
    return open_model(folder, threads=threads, truncate=truncate)


def unpack(files: dict[str, bytes], threads: int, truncate: int | None) -> Model[Any]:
    with writing("the temporary folder"):
        path = Path(mkdtemp(prefix="seqloom-"))
        for name, content in files.items():
            (path / name).write_bytes(content)
    model = open_model(Folder(path), threads=threads, truncate=truncate)
    model._own_folder()
    return model
