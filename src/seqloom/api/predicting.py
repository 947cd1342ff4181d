"""A model's results for whole files: `predict_file` and `embed_file`."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from seqloom.api.summary import Summary
from seqloom.data.sources import FilePath, examples_of
from seqloom.errors import InputError, counted
from seqloom.io.files import DataFile
from seqloom.io.output import json_line
from seqloom.io.staging import staged
from seqloom.jobs.arrays import write_arrays
from seqloom.jobs.inputs import Files, Inputs
from seqloom.jobs.job import Plan
from seqloom.jobs.predicting import open_input, predict_files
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
