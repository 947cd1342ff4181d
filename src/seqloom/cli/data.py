"""The commands that work on data alone."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from seqloom.api import data
from seqloom.cli import options
from seqloom.cli.output import answer, conclude, tell

_FOLDS = "Cross-validation"


def _folds(help: str) -> Any:
    return Option(help=help, rich_help_panel=_FOLDS)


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
    folds: Annotated[
        int | None, _folds("Cross-validate in this many folds, and rank the labels that may be wrong.")
    ] = None,
    out: Annotated[Path | None, _folds("Write every row, the suspects first, to correct and to train on.")] = None,
    overwrite: options.OverwriteFile = False,
    preset: Annotated[str | None, _folds("As for `train`.")] = None,
    encoder: Annotated[str | None, _folds("As for `train`.")] = None,
    backbone: Annotated[str | None, _folds("As for `train`.")] = None,
    epochs: Annotated[int | None, _folds("As for `train`.")] = None,
    seed: Annotated[int | None, _folds("It picks the folds too.")] = None,
    assignments: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="As for `train`.", rich_help_panel=_FOLDS)
    ] = None,
    config: Annotated[Path | None, _folds("As for `train`.")] = None,
    quiet: Annotated[bool, Option("--quiet", help="Show no progress.")] = False,
    threads: options.Threads = None,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Say how data is read, and what is wrong with it."""
    flags: dict[str, Any] = {"dev": dev, "vectors": vectors, "cases": cases, "folds": folds, "out": out}
    flags |= {"overwrite": overwrite, "config": config, "quiet": quiet, "threads": threads}
    named = {"preset": preset, "encoder": encoder, "backbone": backbone, "epochs": epochs, "seed": seed}
    flags |= {name: value for name, value in named.items() if value is not None}
    flags |= options.parse_assignments(assignments, taken=flags) | reading
    answer(data.check(task, files, **flags), as_json=as_json)
    if out is not None:
        tell(f"Saved {out}. Correct its labels, and train on it in place of the original.")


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
