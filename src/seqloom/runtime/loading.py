"""Opening a model folder, here or in the process that a pickle reaches."""

import copyreg
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from seqloom.errors import InputError, writing
from seqloom.runtime.engines.base import Engine
from seqloom.runtime.engines.choice import CASCADES, ENGINES, engine_for
from seqloom.runtime.folder import Folder, is_model_file, write_files
from seqloom.runtime.model import Model, engine_of

ModelSource = str | PathLike[str] | Model[Any]
_Reduced = tuple[Callable[..., Any], tuple[Any, ...]]


def load(model: str | PathLike[str], *, threads: int | None = None, truncate: int | None = None) -> Model[Any]:
    """Open a folder, "builtin:ner" or a Hugging Face name. With `truncate`, read only that many tokens a text."""
    return Model(open_engine(model, threads=threads, truncate=truncate))


def open_engine(
    source: ModelSource | Folder, *, threads: int | None, truncate: int | None = None, download: bool = True
) -> Engine[Any]:
    """A model that is loaded already is used as it is, unless it must truncate otherwise."""
    if isinstance(source, Model) and truncate is None:
        return engine_of(source)
    folder = source if isinstance(source, Folder) else folder_of(source, download=download)
    return engine_for(folder, threads=threads, truncate=truncate)


def folder_of(source: ModelSource, *, download: bool = True) -> Folder:
    return engine_of(source).folder if isinstance(source, Model) else Folder(source, download=download)


# Users' pickles name this function and the next.
def reopen(path: Path, fingerprint: str, threads: int, truncate: int | None) -> Model[Any]:
    folder = Folder(path)
    if folder.fingerprint != fingerprint:
        raise InputError(f"{path}: the model was replaced while it was in use. Load it again.")
    return Model(open_engine(folder, threads=threads, truncate=truncate))


def unpack(files: dict[str, bytes], threads: int | None, truncate: int | None) -> Model[Any]:
    with writing("the temporary folder"):
        path = Path(mkdtemp(prefix="seqloom-"))
    write_files(path, {name: content for name, content in files.items() if is_model_file(Path(name))})
    engine = open_engine(path, threads=threads, truncate=truncate)
    engine.own_folder()
    return Model(engine)


def packed(value: object) -> _Reduced | None:
    """How to pickle a model whole, for a machine that cannot see its folder."""
    if not isinstance(value, Model):
        return None
    engine = engine_of(value)
    return unpack, (engine.folder.read_files(), engine.threads, engine.truncate)


def _reduced(model: Model[Any]) -> Any:
    """Another process gets the folder's name, and opens it anew. A temporary folder may be gone by then."""
    engine = engine_of(model)
    if engine.is_temporary:
        return packed(model)
    return reopen, (engine.folder.path.absolute(), engine.folder.fingerprint, engine.threads, engine.truncate)


copyreg.pickle(Model, _reduced)
for _kind in (*ENGINES.values(), *CASCADES.values()):
    copyreg.pickle(_kind, lambda engine: (engine_of, (Model(engine),)))
