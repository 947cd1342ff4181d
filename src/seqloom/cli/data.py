"""The commands that work on data alone."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from seqloom.api import data
from seqloom.cli import options
from seqloom.cli.output import answer, conclude, tell


@options.reads(labels=True)
def check(
    task: options.Task,
    files: options.DataFiles,
    dev: Annotated[Path | None, Option(help="Dev or test data, to check too and to compare with the rest.")] = None,
    vectors: Annotated[
        str | None, Option(help="Measure how many words these vectors cover; auto means those that train would choose.")
    ] = None,
    cases: Annotated[int, Option(min=0, help="How many cases of each finding to show. --json lists them all.")] = 5,
    as_json: options.AsJson = False,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Say how data is read, and what is wrong with it."""
    answer(data.check(task, files, dev=dev, vectors=vectors, cases=cases, **reading), as_json=as_json)


@options.reads(labels=True)
def convert(
    file: Annotated[Path, Argument(help="Labelled data, predictions or plain texts.")],
    out: Annotated[Path, Option(help="Ends in .conll, .iob2, .jsonl or, for Label Studio, .json; and perhaps .gz.")],
    to: Annotated[
        str | None, Option(help="conll, uner, jsonl or label-studio; by default, by the name of --out.")
    ] = None,
    task: Annotated[
        str | None, Option(help="Whose labels to carry over: tag, classify or none. By default, those that are there.")
    ] = None,
    overwrite: options.OverwriteFile = False,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Write data or predictions in another format."""
    conclude(data.convert(file, out, to=to, task=task, overwrite=overwrite, **reading), is_result=True)


@options.reads(labels=False)
def vectors(
    files: Annotated[list[Path], Argument(help="Unlabelled text, one sentence or document a line.")],
    out: Annotated[Path, Option(help="word2vec's text format, or its binary one if named .bin; .gz compresses.")],
    width: Annotated[int, Option(min=2, max=4096, help="The numbers in each vector.")] = 100,
    context: Annotated[int, Option(min=1, help="How many tokens on each side a token learns to predict.")] = 5,
    min_count: Annotated[int, Option(min=1, help="Leave out tokens that are rarer than this.")] = 3,
    epochs: Annotated[int, Option(min=1, help="How many times to read the text.")] = 5,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="On one thread, one seed gives one result.")] = 0,
    overwrite: options.OverwriteFile = False,
    threads: options.Threads = None,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Learn Word2Vec vectors from your own text, for `train --vectors`."""
    tell(f"Reading the text once to count its words, then {epochs} times to learn them.")
    settings = {"width": width, "context": context, "min_count": min_count, "epochs": epochs, "seed": seed}
    summary = data.learn_vectors(files, out, overwrite=overwrite, threads=threads, **(reading | settings))
    conclude(summary, is_result=True)
