"""The `predict` command."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from seqloom.api import load
from seqloom.cli import options
from seqloom.cli.output import check_rows_file, results
from seqloom.display.terminal import printable, warn
from seqloom.errors import counted
from seqloom.jobs.inputs import Inputs
from seqloom.jobs.job import Plan
from seqloom.jobs.predicting import predict_files, writes_folder
from seqloom.runtime.model import truncation_report


@options.reads(labels=False)
def predict(
    model: options.ModelPath,
    files: Annotated[
        list[Path] | None, Argument(help="The texts, or a folder of tables; by default, standard input, one a line.")
    ] = None,
    text: options.Texts = None,
    out: Annotated[
        Path | None,
        Option(
            help="Write the input table with the results as new columns (.csv, .tsv, .xlsx, .parquet), or .jsonl; "
            "or a folder with a file for each input."
        ),
    ] = None,
    overwrite: options.OverwriteFile = False,
    min_score: Annotated[float, Option(help="Leave out spans and labels that score less than this.")] = 0,
    batch_size: Annotated[
        int | None, Option(min=1, help="How many texts to read ahead; 1 answers each line as it arrives.")
    ] = None,
    truncate: options.Truncate = None,
    threads: options.Threads = None,
    resume: options.Resume = False,
    rejects: options.Rejects = None,
    ray: options.Ray = None,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Print one line of JSON for each text, in order."""
    options.check_one_input(files, text)
    predictor = load(model, threads=threads, truncate=truncate)
    if not text and not files and sys.stdin.isatty():
        batch_size = 1
    plan = Plan(
        inputs=Inputs(files),
        out=out,
        overwrite=overwrite,
        resume=resume,
        rejects=rejects,
        ray=ray,
        threads=threads,
        read_ahead=batch_size,
    )
    if out is not None and not writes_folder(plan):
        check_rows_file(out)
    with results():
        counts = predict_files(plan, predictor, texts=text, min_score=min_score, reading=reading).counts
    if out is not None:
        print(f"Saved {printable(str(out))}: {counted(counts['rows'], 'row')}.", file=sys.stderr)
    if counts["texts_truncated"]:
        warn(truncation_report(counts["tokens_dropped"], counts["texts_truncated"]))
