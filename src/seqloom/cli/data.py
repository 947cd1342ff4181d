"""The commands that work on data alone: `check` and `convert`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from seqloom.cli import options
from seqloom.cli.output import print_json, print_rich, results
from seqloom.data.reading import Reading
from seqloom.data.writers.output import open_text
from seqloom.display.data import check_report, reading_summary
from seqloom.display.terminal import printable, warn
from seqloom.errors import writing
from seqloom.runtime.staging import staged_file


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
    from seqloom import checking  # it brings the hub's client, which every other command would wait for

    report = checking.check(task, files, dev, Reading(**reading), vectors=vectors)
    with results():
        if as_json:
            print_json(report)
        else:
            print_rich(*check_report(report, cases=cases))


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
    from seqloom.data.conversion import WRITERS, choose_target, read_for_conversion
    from seqloom.data.writers.label_studio import labelling_config

    target = choose_target(out, to)
    with staged_file(out, overwrite=overwrite, inputs=[file]) as unfinished:
        corpus = read_for_conversion(file, Reading(**reading), task)
        with writing(out), open_text(unfinished) as written:
            written.writelines(WRITERS[target](corpus))
    with results():
        print_rich(reading_summary(corpus.parts[0].to_dict()), f"Saved {printable(str(out))} as {target}.")
        if target == "label-studio" and (config := labelling_config(corpus)):
            print_rich("Set the project's labelling interface to:", printable(config))
    for warning in corpus.findings.warnings():
        warn(warning)
