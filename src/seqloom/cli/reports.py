"""The `compare`, `explain` and `tour` commands."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from seqloom.api import reports
from seqloom.cli import options
from seqloom.cli.output import show, tell

_Device = Annotated[str, Option(help="cpu, cuda or auto.")]


@options.reads(labels=True)
def compare(
    task: options.Task,
    files: options.DataFiles,
    out: Annotated[Path, Option(help="The folder for report.html, results.json and best/.")],
    dev: Annotated[Path | None, Option(help="Data to compare on; by default a tenth is held out.")] = None,
    test: Annotated[Path | None, Option(help="Data to score the recommended model on, once.")] = None,
    budget: Annotated[float, Option(metavar="MINUTES", help="How long it may all take.")] = 10,
    encoders: Annotated[str | None, Option(help="The candidates, such as bag,cnn,bilstm.")] = None,
    seeds: Annotated[int, Option(help="How many times to train each.")] = 1,
    min_speed: Annotated[float | None, Option(help="Recommend nothing that reads fewer tokens a second.")] = None,
    max_size: Annotated[float | None, Option(metavar="MB", help="Recommend nothing larger.")] = None,
    vectors: Annotated[str | None, Option(help="As for `train`.")] = None,
    epochs: Annotated[int | None, Option(help="The most epochs for each.")] = None,
    seed: Annotated[int | None, Option(help="The first seed, which also picks the split.")] = None,
    assignments: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="A setting for every candidate. May be repeated.")
    ] = None,
    config: Annotated[Path | None, Option(help="A TOML file of settings, and of candidates.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a report, or an unfinished one.")] = False,
    resume: Annotated[bool, Option("--resume", help="Go on with a comparison that was stopped.")] = False,
    quiet: Annotated[bool, Option("--quiet", help="Show no progress.")] = False,
    device: _Device = "cpu",
    threads: options.Threads = None,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Try each kind of encoder on your data, and save the cheapest that is good enough."""
    flags: dict[str, Any] = {
        "out": out,
        "dev": dev,
        "test": test,
        "budget": budget,
        "encoders": encoders,
        "seeds": seeds,
    }
    flags |= {"min_speed": min_speed, "max_size": max_size, "config": config, "overwrite": overwrite, "resume": resume}
    flags |= {"quiet": quiet, "device": device, "threads": threads}
    flags |= {
        name: value for name, value in (("vectors", vectors), ("epochs", epochs), ("seed", seed)) if value is not None
    }
    flags |= options.parse_assignments(assignments, taken=flags) | reading
    try:
        comparison = reports.compare(task, files, **flags)
    except KeyboardInterrupt:
        tell("Stopped. Run the same command with --resume to go on.")
        raise Exit(options.INTERRUPTED) from None
    show(comparison)
    saved = "report.html, results.json and best/" if comparison.best else "report.html and results.json"
    tell(f"Saved {saved} in {out}, after {comparison.to_dict()['seconds']:.0f} s.")


@options.reads(labels=True)
def explain(
    model: options.ModelPath,
    text: Annotated[list[str], Option(help="The text. A second one shows a word in two contexts.")],
    out: Annotated[Path, Option(help="The HTML page to write.")],
    word: Annotated[
        str | None, Option(help="The word to follow in two texts; by default, all that they share.")
    ] = None,
    probe: Annotated[Path | None, Option(help="Labelled data, to see which layer holds its labels.")] = None,
    overwrite: options.OverwriteFile = False,
    threads: options.Threads = None,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Write a page on what a model did with a text."""
    report = reports.explain(
        model, text, word=word, probe=probe, out=out, overwrite=overwrite, threads=threads, **reading
    )
    show(report)
    tell(f"Saved {out}.")


def tour(
    lessons: Annotated[list[int] | None, Argument(help="Some of the lessons, from 1 to 9; by default, all.")] = None,
    out: Annotated[Path | None, Option(help="Write an HTML page too, with charts.")] = None,
    overwrite: options.OverwriteFile = False,
    epochs: Annotated[int, Option(help="How long the networks of lessons 6 and 7 train.")] = 100,
    seed: Annotated[int, Option(help="The same seed gives the same numbers, timings aside.")] = 1337,
    device: _Device = "cpu",
    threads: Annotated[int | None, Option(help="How many threads to compute on; by default, one.")] = None,
) -> None:
    """Work the textbook examples of each layer, step by step."""
    reports.run_tour(
        lessons or (), epochs=epochs, seed=seed, device=device, out=out, overwrite=overwrite, threads=threads, show=show
    )
    if out is not None:
        tell(f"Saved {out}.")
