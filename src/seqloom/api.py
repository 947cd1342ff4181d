"""The two ways to get a model: `load` and `train`."""

import shutil
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from seqloom.data.reading import Reading
from seqloom.data.sources import FilePath, Source
from seqloom.errors import InputError, TrainingWarning, require_extra, writing
from seqloom.runtime.folder import Folder
from seqloom.runtime.loading import open_model
from seqloom.runtime.model import Model
from seqloom.runtime.session import usable_threads


def require_training(work: str) -> None:
    require_extra(work, "train", ("torch", "onnx", "onnxscript", "ml_dtypes", "threadpoolctl"))


def load(model: FilePath, *, threads: int | None = None, truncate: int | None = None) -> Model[Any]:
    """Open a folder, "builtin:ner" or a Hugging Face name. With `truncate`, read only that many tokens a text."""
    return open_model(Folder(Path(model)), threads=threads, truncate=truncate)


def train(
    task: str,
    data: Source | None = None,
    /,
    *,
    dev: Source | None = None,
    out: FilePath | None = None,
    init: FilePath | Model[Any] | None = None,
    teacher: FilePath | Model[Any] | Sequence[FilePath | Model[Any]] | None = None,
    unlabelled: Source | None = None,
    teacher_labels: Mapping[str, str | Sequence[str]] | None = None,
    budget: float | None = None,
    config: FilePath | None = None,
    overwrite: bool = False,
    resume: bool = False,
    threads: int | None = None,
    device: str | None = None,
    quiet: bool = False,
    **options: Any,
) -> Model[Any]:
    """Train a model for "tag", "classify" or "lm", on a path, several paths, or rows in the shape that it predicts.

    `options` are the settings, such as `epochs=10` or `vectors="none"`, and the ways to read a file, such as
    `encoding="cp950"`. They override those in the TOML file `config`. `init` is a model to go on from,
    or a language model to start a tagger or a classifier from. Without `out`, the model lives in a temporary
    folder until `model.save` copies it.

    A `teacher`, or several, labels the `unlabelled` text for `budget` minutes at most. `teacher_labels` gives our
    name for any of its labels, or "" to drop one; under the key "" it lists the types that the teacher does not know.

    Under `torchrun`, every process gets the model, and the first alone writes `out`.
    """
    require_training("Training")
    from seqloom.training.distillation.teaching import plan_teaching
    from seqloom.training.inheritance import Parent
    from seqloom.training.pretraining import Pretraining
    from seqloom.training.run import run
    from seqloom.training.settings import Settings, read_config
    from seqloom.training.team import join_team, on_this_machine

    reading = Reading(**{field.name: options.pop(field.name) for field in fields(Reading) if field.name in options})
    if config is not None:
        options = read_config(Path(config)) | options
    start: Parent | Pretraining | None = None
    if init is not None:
        earlier = init._folder if isinstance(init, Model) else Folder(Path(init))
        start = Pretraining(earlier) if earlier.manifest.task == "lm" != task else Parent(earlier, task)
    if start is None:
        settings, by_character = (Settings.for_task(task, options, by_character=each) for each in (False, True))
    else:
        settings = by_character = start.settings_for(task, options)
    teaching = plan_teaching(task, data, teacher, unlabelled, teacher_labels, budget)
    if resume and out is None:
        raise InputError("resume: there is nothing to resume without `out`. Name the folder of the first run.")
    team = join_team()
    if not team.leads:
        out = None
    if threads is None:
        threads = max(usable_threads(None) // on_this_machine()[1], 1)
    with writing("the temporary folder"):
        folder = Path(mkdtemp(prefix="seqloom-") if out is None else out)
    try:
        run(
            task,
            data,
            dev,
            folder,
            settings=settings,
            by_character=by_character,
            init=start,
            teaching=teaching,
            reading=reading,
            team=team,
            threads=usable_threads(threads),
            device=device,
            overwrite=overwrite,
            resume=resume,
            checkpoints=out is not None,
            quiet=quiet,
        )
        model = load(folder, threads=threads)
    except BaseException:
        if out is None:
            shutil.rmtree(folder, ignore_errors=True)
        raise
    if out is None:
        model._own_folder()
    for warning in model.info()["training"]["warnings"] if team.leads else ():
        warnings.warn(warning, TrainingWarning, stacklevel=2)
    return model
