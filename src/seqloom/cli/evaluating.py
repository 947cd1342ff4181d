"""The `evaluate` command."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from seqloom.api import load
from seqloom.cli import options
from seqloom.cli.output import check_rows_file, print_json, print_rich, results, write_json_lines
from seqloom.data.writers.tables import Sheet, is_table, write_table
from seqloom.display.scores import evaluation_report
from seqloom.display.terminal import printable, warn
from seqloom.errors import InputError, counted, writing
from seqloom.runtime.staging import staged_file


@options.reads(labels=True)
def evaluate(
    model: options.ModelPath,
    file: Annotated[Path, Argument(help="Data that the model was not trained on.")],
    as_json: options.AsJson = False,
    errors: Annotated[
        Path | None, Option(help="Write the mistakes, the most confident first: .jsonl, .csv, .tsv, .xlsx or .parquet.")
    ] = None,
    overwrite: options.OverwriteFile = False,
    truncate: options.Truncate = None,
    threads: options.Threads = None,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Score a model on labelled data, or a language model on text."""
    scored = load(model, threads=threads, truncate=truncate)
    with ExitStack() as stack:
        if errors is not None:
            if scored.task == "lm":
                raise InputError("--errors: a language model makes no mistakes to list. `predict` scores each line.")
            check_rows_file(errors)
            unfinished = stack.enter_context(
                staged_file(errors, overwrite=overwrite, inputs=[model, file], flag="--errors")
            )
        evaluation = scored.evaluate(file, **reading)
        if errors is not None:
            with writing(errors):
                _write_mistakes(evaluation.mistakes or [], unfinished)
    with results():
        if as_json:
            print_json(evaluation.to_dict())
        else:
            print_rich(*evaluation_report(evaluation))
    if errors is not None:
        count = len(evaluation.mistakes or ())
        print(f"Saved {printable(str(errors))}: {counted(count, 'mistake')}.", file=sys.stderr)
    for warning in evaluation.warnings:
        warn(warning)


def _write_mistakes(mistakes: list[dict[str, Any]], path: Path) -> None:
    if not is_table(path):
        write_json_lines(mistakes, path)
        return
    names = mistakes[0] if mistakes else ("score", "expected", "predicted", "text", "place", "id")
    columns = {name: float if name in ("score", "start", "end") else str for name in names}
    write_table(Sheet([], columns, (list(mistake.values()) for mistake in mistakes)), path)
