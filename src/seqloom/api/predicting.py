"""A model's results for whole files: `predict_file`, `embed_file` and `select`."""

import sys
import warnings as python_warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from seqloom.api.summary import Summary
from seqloom.data.opening import open_file
from seqloom.data.records.tables import Row, Table
from seqloom.data.sources import FilePath, Source, examples_of, files_of, open_examples, paths_in
from seqloom.errors import InputError, counted, worded
from seqloom.io.files import DataFile
from seqloom.io.findings import Findings
from seqloom.io.output import json_line
from seqloom.io.staging import staged
from seqloom.jobs.arrays import write_arrays
from seqloom.jobs.inputs import Files, Inputs
from seqloom.jobs.job import Plan
from seqloom.jobs.predicting import open_input, predict_files
from seqloom.runtime.engines.labeller import Labeller
from seqloom.runtime.loading import ModelSource, open_engine


def predict_file(
    model: ModelSource,
    files: Files | None = None,
    *,
    out: FilePath | None = None,
    text: str | Sequence[str] | None = None,
    overwrite: bool = False,
    min_score: float = 0,
    batch_size: int | None = None,
    truncate: int | None = None,
    threads: int | None = None,
    resume: bool = False,
    rejects: FilePath | None = None,
    ray: str | None = None,
    **reading: Any,
) -> Summary:
    """Write each row with the model's answer, as a table or as JSON Lines. Without `out`, print JSON Lines."""
    inputs = Inputs(files, text)
    engine = open_engine(model, threads=threads, truncate=truncate)
    plan = Plan(
        inputs,
        out,
        overwrite=overwrite,
        resume=resume,
        rejects=rejects,
        ray=ray,
        threads=threads,
        read_ahead=batch_size,
    )
    job = predict_files(plan, engine, min_score=min_score, reading=reading)
    return Summary(plan.out, [f"Saved {out}: {counted(job.counts['rows'], 'row')}."], job.counts, job.warnings)


def embed_file(
    model: ModelSource,
    file: FilePath | None = None,
    *,
    out: FilePath | None = None,
    text: str | Sequence[str] | None = None,
    layer: int = -1,
    pooled: bool = False,
    overwrite: bool = False,
    threads: int | None = None,
    **reading: Any,
) -> Summary:
    """Write contextual vectors to a .npz file or, if `pooled`, a .npy file. Without `out`, print JSON Lines."""
    inputs, path, counts = Inputs(file, text), None if out is None else Path(out), Counter[str](texts=0)
    if path and path.suffix not in ((".npz", ".npy") if pooled else (".npz",)):
        raise InputError(
            f"{out}: --out takes a name that ends in .npz or, with --pooled, .npy. For JSON Lines, leave it out."
        )
    engine = open_engine(model, threads=threads)

    def results() -> Iterator[Any]:
        for each in inputs.paths:
            examples = examples_of(open_input(DataFile(each, engine.reading(reading)), inputs.texts))
            for result in engine.embed(examples, layer=layer, pooled=pooled):
                counts["texts"] += 1
                yield result
        inputs.check_unchanged()

    if path is None:
        sys.stdout.writelines(json_line(result.to_dict()) for result in results())
    else:
        with staged(path, overwrite=overwrite, inputs=inputs.given) as stage:
            write_arrays(results(), stage.path)
    return Summary(path, [f"Saved {out}: {counted(counts['texts'], 'text')}."], counts)


def select(
    model: ModelSource,
    data: Source,
    /,
    *,
    count: int,
    out: FilePath | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    **reading: Any,
) -> list[Any]:
    """The model's results for the `count` texts of a file, or of some rows, that are most worth labelling.

    `out` gets them with the model's guesses, ready to correct and to train on. There are fewer if the rest are
    near-duplicates, or were trained on.
    """
    from seqloom.data.correcting import check_correctable, write_for_correction
    from seqloom.jobs import selecting

    engine, (source, *others), path = open_engine(model, threads=threads), files_of(data), Path(out) if out else None
    if not isinstance(engine, Labeller):
        raise InputError(f"{engine.folder.name}: a language model needs no labels. Name a tagger or a classifier.")
    if count < 1 or others:
        raise InputError("--count: select takes one file, and picks 1 or more of its texts.")
    if path:
        check_correctable(path, needs_json=engine.manifest.per_word)
    inputs, read = [engine.folder.path, *paths_in(source)], engine.reading(reading)
    with staged(path, overwrite=overwrite, inputs=inputs) if path else nullcontext() as stage:
        opened = open_file(DataFile(source, read)) if isinstance(source, Path) else open_examples(source, read)[1]
        rows = selecting.select(
            engine, opened.rows if isinstance(opened, Table) else (Row(each, ()) for each in opened), count
        )
        if not rows:
            name = source if isinstance(source, Path) else "the given rows"
            raise InputError(f"{name}: it has no text that is new to the model. Name texts that have no labels yet.")
        # Their documents are not here, and neighbours that were picked apart are no context for each other.
        examples = [replace(row.example, document=None) for row in rows]
        results, warnings = engine.predict(examples), []
        if len(rows) < count:
            warnings.append(f"Only {len(rows):,} of the texts are unlike each other and new to the model.")
        if stage:
            guessed = list(map(selecting.as_guessed, examples, results))
            table = replace(opened, rows=iter(rows)) if isinstance(opened, Table) else None
            notes = [{"score": each.score} for each in guessed]
            lost = Findings()
            write_for_correction(guessed, notes, stage.path, lost, per_word=engine.manifest.per_word, source=table)
            warnings += lost.warnings()
    for warning in warnings:
        python_warnings.warn(worded(warning), stacklevel=2)
    return results
