"""The calls that make a model: `train`, `quantize` and `cascade`."""

import os
import shutil
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from seqloom.data.sources import FilePath, Source, items_of, paths_in
from seqloom.errors import InputError, TrainingWarning, require_extra, worded, writing
from seqloom.io.reading import Reading
from seqloom.io.staging import staged
from seqloom.parallel.threads import usable_threads
from seqloom.runtime.folder import is_model_file
from seqloom.runtime.loading import ModelSource, folder_of, load, open_engine
from seqloom.runtime.model import Model, engine_of


def require_training(work: str, extra: str = "train") -> None:
    # PyTorch's idle threads otherwise spin, and one other busy program then makes training ten times as slow or more.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    require_extra(work, extra, ("torch", "onnx", "onnxscript", "ml_dtypes", "threadpoolctl"))


@contextmanager
def destination(out: FilePath | None) -> Iterator[Path]:
    """`out`, or else a temporary folder, which goes if the work fails."""
    with writing("the temporary folder"):
        folder = Path(mkdtemp(prefix="seqloom-") if out is None else out)
    try:
        yield folder
    except BaseException:
        if out is None:
            shutil.rmtree(folder, ignore_errors=True)
        raise


def check_resumable(out: FilePath | None, *, resume: bool) -> None:
    if resume and out is None:
        raise InputError("--resume: there is nothing to resume without --out. Name the folder of the first run.")


def train(
    task: str,
    data: Source | None = None,
    /,
    *,
    dev: Source | None = None,
    out: FilePath | None = None,
    init: ModelSource | None = None,
    teacher: ModelSource | Sequence[ModelSource] | None = None,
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
    from seqloom.training.distillation.plan import plan_distillation
    from seqloom.training.process_group import join_process_group, on_this_machine
    from seqloom.training.run import run
    from seqloom.training.settings import Settings, read_config
    from seqloom.training.warm_start.parent import Parent
    from seqloom.training.warm_start.pretraining import Pretraining

    reading = Reading.taken_from(options)
    if config is not None:
        options = read_config(Path(config)) | options
    start: Parent | Pretraining | None = None
    if init is not None:
        earlier = folder_of(init)
        start = (
            Pretraining(earlier) if earlier.manifest.task == "lm" != task else Parent(earlier, task, reading.relabel)
        )
        reading = replace(reading, learned_columns=earlier.manifest.training.get("text_columns", ()))
    if start is None:
        settings, by_character = (Settings.for_task(task, options, by_character=each) for each in (False, True))
    else:
        settings = by_character = start.settings_for(task, options)
    distillation = plan_distillation(task, data, teacher, unlabelled, teacher_labels, budget)
    check_resumable(out, resume=resume)
    group = join_process_group()
    if not group.is_main:
        out = None
    if threads is None:
        threads = max(usable_threads(None) // on_this_machine()[1], 1)
    with destination(out) as folder:
        run(
            task,
            data,
            dev,
            folder,
            settings=settings,
            by_character=by_character,
            init=start,
            distillation=distillation,
            reading=reading,
            group=group,
            threads=usable_threads(threads),
            device=device,
            overwrite=overwrite,
            resume=resume,
            checkpoints=out is not None,
            quiet=quiet,
        )
        model = load(folder, threads=threads)
    if out is None:
        engine_of(model).own_folder()
    for warning in model.info()["training"]["warnings"] if group.is_main else ():
        warnings.warn(worded(warning), TrainingWarning, stacklevel=2)
    return model


def quantize(
    model: ModelSource,
    *,
    out: FilePath,
    dev: Source | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    **reading: Any,
) -> Model[Any]:
    """Save a copy of a tagger or a classifier that runs in 8-bit integers. With `dev`, measure what that costs."""
    require_training("quantize")
    from seqloom.training.graphs.quantising import write_int8_copy

    engine, dev = open_engine(model, threads=threads), None if dev is None else items_of(dev)
    inputs = [engine.folder.path, *paths_in(dev)]
    with staged(Path(out), overwrite=overwrite, inputs=inputs, owns=is_model_file) as stage:
        write_int8_copy(engine.folder, stage.path, dev, engine.reading(reading), threads)
    return load(Path(out), threads=threads)


def cascade(
    small: ModelSource,
    large: ModelSource,
    *,
    dev: Source,
    out: FilePath,
    min_speed: float | None = None,
    overwrite: bool = False,
    quiet: bool = False,
    **reading: Any,
) -> Model[Any]:
    """Join two models with the same labels, so that the `large` one is asked only about what the `small` one doubts.

    How much is passed on is chosen for the best score on `dev`, at no fewer than `min_speed` tokens a second on one
    thread of this machine.
    """
    if min_speed is not None and not 0 < min_speed < float("inf"):
        raise InputError(f"--min-speed: {min_speed} is out of range. Give a number above 0.")
    require_training("cascade")
    from seqloom.training.cascading import write_cascade
    from seqloom.training.progress import Reporter

    folders, dev = (folder_of(small), folder_of(large)), items_of(dev)
    columns = folders[0].manifest.training.get("text_columns", ())
    inputs = [*(each.path for each in folders), *paths_in(dev)]
    with staged(Path(out), overwrite=overwrite, inputs=inputs, owns=is_model_file) as stage:
        read, reporter = Reading(**reading, learned_columns=columns), Reporter(quiet=quiet)
        write_cascade(*folders, stage.path, dev, read, min_speed=min_speed, reporter=reporter)
    return load(Path(out))
