"""Which engine runs a folder."""

from typing import Any

from seqloom.errors import InputError
from seqloom.runtime.engines.base import Engine
from seqloom.runtime.engines.cascade import ClassifierCascade, TaggerCascade
from seqloom.runtime.engines.classifier import Classifier
from seqloom.runtime.engines.language import LanguageModel
from seqloom.runtime.engines.tagger import Tagger
from seqloom.runtime.folder import Folder

ENGINES: dict[str, type[Engine[Any]]] = {"tag": Tagger, "classify": Classifier, "lm": LanguageModel}
CASCADES: dict[str, type[Engine[Any]]] = {"tag": TaggerCascade, "classify": ClassifierCascade}


def engine_for(folder: Folder, *, threads: int | None, truncate: int | None = None) -> Engine[Any]:
    if (task := folder.manifest.task) not in ENGINES:
        raise InputError(f"{folder.path}: the task '{task}' is from a newer seqloom. Upgrade seqloom.")
    return (CASCADES if folder.parts else ENGINES)[task](folder, threads=threads, truncate=truncate)
