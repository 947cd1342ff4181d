"""`compare`, `explain` and `tour` as Python functions. PyTorch is imported when one is called."""

import shutil
import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from seqloom.api.training import check_resumable, destination, require_training
from seqloom.data.sources import FilePath, Source, items_of, paths_in
from seqloom.errors import InputError, check_task
from seqloom.io.reading import Reading
from seqloom.io.staging import Stage, staged
from seqloom.parallel.threads import usable_threads
from seqloom.runtime.loading import ModelSource, open_engine

if TYPE_CHECKING:
    from seqloom.reports.compare.running import Comparison
    from seqloom.reports.report import Report


def compare(
    task: str,
    data: Source,
    /,
    *,
    dev: Source | None = None,
    test: Source | None = None,
    out: FilePath | None = None,
    budget: float = 10,
    encoders: str | Sequence[str] | None = None,
    candidates: Sequence[Mapping[str, Any]] | None = None,
    seeds: int = 1,
    min_speed: float | None = None,
    max_size: float | None = None,
    config: FilePath | None = None,
    overwrite: bool = False,
    resume: bool = False,
    threads: int | None = None,
    device: str | None = None,
    quiet: bool = False,
    **options: Any,
) -> "Comparison":
    """Train candidates for `budget` minutes, and recommend the cheapest that cannot be told from the best.

    `encoders` names the candidates, or `candidates` gives each one's settings. `min_speed` is in tokens a second, and
    `max_size` in MB. `options` are as for `train`, and hold for every candidate.
    """
    started = time.monotonic()
    check_task(task)
    for flag, value in (("--budget", budget), ("--seeds", seeds), ("--min-speed", min_speed), ("--max-size", max_size)):
        if value is not None and not 0 < value < float("inf"):
            raise InputError(f"{flag}: {value} is out of range. Give a number above 0.")
    check_resumable(out, resume=resume)
    require_training("compare", "reports")
    from seqloom.reports.compare.candidates import plan
    from seqloom.reports.compare.outcomes import Limits
    from seqloom.reports.compare.running import run_comparison
    from seqloom.reports.compare.split import Data
    from seqloom.reports.report import require_charts
    from seqloom.training.settings import read_config

    require_charts()
    reading = Reading.taken_from(options)
    shared = ({} if config is None else read_config(Path(config))) | options
    listed = shared.pop("candidates", None)
    planned = plan(
        task,
        encoders.split(",") if isinstance(encoders, str) else encoders,
        listed if candidates is None else candidates,
        shared,
    )
    sources = (None if source is None else items_of(source) for source in (dev, test))
    with destination(out) as folder:
        comparison = run_comparison(
            task,
            Data(items_of(data), next(sources), next(sources), reading),
            planned,
            folder if out is not None else folder / "report",
            started=started,
            minutes=budget,
            seeds=seeds,
            limits=Limits(min_speed, max_size),
            threads=usable_threads(threads),
            device=device,
            overwrite=overwrite,
            resume=resume,
            quiet=quiet,
        )
    if out is None:
        weakref.finalize(comparison.best or comparison, shutil.rmtree, folder, ignore_errors=True)
    return comparison


def explain(
    model: ModelSource,
    text: str | Sequence[str],
    *,
    word: str | None = None,
    probe: Source | None = None,
    out: FilePath | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    **reading: Any,
) -> "Report":
    """What a model did with a text. With two texts, also how a `word` that they share differs between them.

    `probe` is labelled data to read from each layer, and `reading` takes the flags for reading it.
    """
    require_training("explain", "reports")
    from seqloom.reports import explain

    engine = open_engine(model, threads=threads)
    probe = None if probe is None else items_of(probe)
    inputs = [engine.folder.path, *paths_in(probe)]
    with _page(out, overwrite=overwrite, inputs=inputs) as stage:
        texts = [text] if isinstance(text, str) else list(text)
        report = explain.explain(
            engine, texts, word=word, probe=probe, reading=Reading(**reading), threads=usable_threads(threads)
        )
        return _written(report, stage)


def tour(
    lessons: Sequence[int] = (),
    *,
    epochs: int = 100,
    seed: int = 1337,
    device: str = "cpu",
    out: FilePath | None = None,
    overwrite: bool = False,
    threads: int | None = None,
) -> "Report":
    """Work the textbook examples: the `lessons` with these numbers, or all nine."""
    return run_tour(
        lessons,
        epochs=epochs,
        seed=seed,
        device=device,
        out=out,
        overwrite=overwrite,
        threads=threads,
        show=lambda _: None,
    )


def run_tour(
    lessons: Sequence[int],
    *,
    epochs: int,
    seed: int,
    device: str,
    out: FilePath | None,
    overwrite: bool,
    threads: int | None,
    show: Callable[[Any], None],
) -> "Report":
    """`show` gets each lesson as it is done."""
    require_training("tour", "reports")
    from seqloom.reports import tour
    from seqloom.reports.tour.lesson import Options
    from seqloom.training.run import choose_device

    options, done = Options(epochs, seed, choose_device(device)), []
    with _page(out, overwrite=overwrite, inputs=[]) as stage:
        # Networks this small gain nothing from a second thread.
        for lesson in tour.work_through(lessons, options, usable_threads(1 if threads is None else threads)):
            show(lesson[1])
            done.append(lesson)
        return _written(tour.as_report(done, options), stage)


def _page(out: FilePath | None, *, overwrite: bool, inputs: list[Path]) -> AbstractContextManager[Stage | None]:
    if out is None:
        return nullcontext()
    from seqloom.reports.report import require_charts

    require_charts()
    return staged(Path(out), overwrite=overwrite, inputs=inputs)


def _written(report: "Report", stage: Stage | None) -> "Report":
    if stage:
        stage.path.write_bytes(report.to_html().encode())
    return report
