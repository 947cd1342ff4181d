"""The commands that use a model."""

import sys
import warnings
from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from seqloom.api import predicting
from seqloom.cli import options
from seqloom.cli.output import answer, conclude, print_json, results, show, tell, warn_of
from seqloom.errors import counted
from seqloom.reports.model import info_table
from seqloom.runtime.folder import Folder
from seqloom.runtime.loading import load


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
    with results():
        summary = predicting.predict_file(
            model,
            files,
            text=text,
            out=out,
            overwrite=overwrite,
            min_score=min_score,
            batch_size=1 if not text and not files and sys.stdin.isatty() else batch_size,
            truncate=truncate,
            threads=threads,
            resume=resume,
            rejects=rejects,
            ray=ray,
            **reading,
        )
    conclude(summary)


@options.reads(labels=True)
def evaluate(
    model: options.ModelPath,
    file: Annotated[Path, Argument(help="Data that the model was not trained on.")],
    as_json: options.AsJson = False,
    errors: Annotated[
        Path | None, Option(help="Write the mistakes, the most confident first: .jsonl, .csv, .tsv, .xlsx or .parquet.")
    ] = None,
    report: Annotated[Path | None, Option(help="Write an HTML page on where it fails, with the texts.")] = None,
    against: Annotated[
        str | None, Option(metavar="MODEL", help="An older model: is this better, and what did it break?")
    ] = None,
    precision: Annotated[
        float | None, Option(help="Name the --min-score at which this share of answers is right.")
    ] = None,
    overwrite: options.OverwriteFile = False,
    truncate: options.Truncate = None,
    threads: options.Threads = None,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Score a model on labelled data, or a language model on text."""
    scored = load(model, threads=threads, truncate=truncate)
    evaluation = scored.evaluate(
        file, errors=errors, report=report, against=against, precision=precision, overwrite=overwrite, **reading
    )
    answer(evaluation, as_json=as_json)
    if errors is not None:
        tell(f"Saved {errors}: {counted(len(evaluation.mistakes or ()), 'mistake')}.")
    if report is not None:
        tell(f"Saved {report}.")
    warn_of(evaluation.warnings)


@options.reads(labels=False)
def select(
    model: options.ModelPath,
    file: Annotated[Path, Argument(help="Texts that have no labels yet.")],
    count: Annotated[int, Option(help="How many to pick.")],
    out: Annotated[
        Path | None,
        Option(help="Write them to correct: .xlsx, .csv, .tsv, .parquet, .jsonl, .conll or, for Label Studio, .json."),
    ] = None,
    overwrite: options.OverwriteFile = False,
    threads: options.Threads = None,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Pick the texts that are most worth labelling, and give the model's guess for each."""
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as said:
        chosen = predicting.select(model, file, count=count, out=out, overwrite=overwrite, threads=threads, **reading)
    with results():
        for result in () if out else chosen:
            print_json(result.to_dict())
    if out:
        tell(
            f"Saved {out}: {counted(len(chosen), 'text')}. Their labels are guesses, so correct them before you train."
        )
    warn_of(str(each.message) for each in said)


@options.reads(labels=False)
def embed(
    model: options.ModelPath,
    file: options.TextFile = None,
    text: options.Texts = None,
    layer: Annotated[int, Option(help="0 is the static input, and -1 the top layer.")] = -1,
    pooled: Annotated[bool, Option("--pooled", help="One vector for each text: the mean of its tokens'.")] = False,
    out: Annotated[Path | None, Option(help="Write NumPy arrays: a .npz file or, with --pooled, .npy too.")] = None,
    overwrite: options.OverwriteFile = False,
    threads: options.Threads = None,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Print a contextual vector for each token, one line of JSON for each text."""
    with results():
        summary = predicting.embed_file(
            model, file, text=text, layer=layer, pooled=pooled, out=out, overwrite=overwrite, threads=threads, **reading
        )
    conclude(summary)


def generate(
    model: options.ModelPath,
    prompt: Annotated[str, Option(help="The text to go on from. It is printed first.")] = "",
    max_tokens: Annotated[int, Option(help="The most tokens to write.")] = 200,
    greedy: Annotated[bool, Option("--greedy", help="Always take the likeliest token, as temperature 0 does.")] = False,
    temperature: Annotated[float, Option(help="Under 1 is safer, and over 1 is wilder.")] = 1.0,
    top_k: Annotated[int | None, Option(help="Choose among only this many of the likeliest tokens.")] = None,
    top_p: Annotated[float, Option(help="Choose among the fewest tokens that hold this much probability.")] = 1.0,
    seed: Annotated[int | None, Option(help="The same seed gives the same text; by default each run differs.")] = None,
    stop: Annotated[list[str] | None, Option(help="End before this string. May be repeated.")] = None,
    threads: options.Threads = None,
) -> None:
    """Print text from a language model, as it is written."""
    stream = load(model, threads=threads).open_stream()
    stream.feed(prompt)
    pieces = stream.generate(
        max_tokens=max_tokens,
        temperature=0 if greedy else temperature,
        top_k=top_k,
        top_p=top_p,
        seed=seed,
        stop=stop or (),
    )
    with results():
        for piece in chain([prompt], pieces, ["\n"]):
            sys.stdout.write(piece)
            sys.stdout.flush()


def info(
    model: options.ModelPath,
    as_json: options.AsJson = False,
    as_toml: Annotated[bool, Option("--toml", help="Print its settings, for `train --config`.")] = False,
) -> None:
    """Say what a model is and how it was trained."""
    description = Folder(model).describe()
    with results():
        if as_json:
            print_json(description)
        elif as_toml:
            for name, value in description["settings"].items():
                sys.stdout.write(f"{name} = ")
                print_json(value)  # TOML writes strings, numbers, truths and lists as JSON does
        else:
            show(info_table(description))
