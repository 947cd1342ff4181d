"""The commands that make a model."""

import time
import warnings
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from seqloom.api import training
from seqloom.cli import options
from seqloom.cli.output import show, tell, warn_of
from seqloom.errors import TrainingWarning
from seqloom.render.blocks import Line
from seqloom.reports.model import cascade_summary, closing_summary, int8_line
from seqloom.runtime.model import engine_of

_SETTINGS = "Settings"
_TEACHING = "Learning from a teacher"


@options.reads(labels=True)
def train(
    task: options.Task,
    out: Annotated[Path, Option(help="The folder to save the model in.")],
    files: Annotated[
        list[Path] | None, Argument(help="Files or folders of labelled data; for lm, plain text too.")
    ] = None,
    dev: Annotated[Path | None, Option(help="Data to pick the best epoch on; by default a tenth is held out.")] = None,
    init: Annotated[str | None, Option(help="A model to go on from, or a language model to start from.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a model, or an unfinished run.")] = False,
    resume: Annotated[bool, Option("--resume", help="Go on with a run that was stopped.")] = False,
    quiet: Annotated[bool, Option("--quiet", help="Show no progress.")] = False,
    device: Annotated[str | None, Option(help="cpu, cuda or auto; by default cpu, and auto for a teacher.")] = None,
    threads: options.Threads = None,
    teacher: Annotated[
        list[str] | None,
        Option(
            help="A Hugging Face model's name or folder, or a model of yours, to learn from. May be repeated.",
            rich_help_panel=_TEACHING,
        ),
    ] = None,
    unlabelled: Annotated[
        list[Path] | None,
        Option(
            help="Text for the teacher to label; by default, variations on the labelled text. May be repeated.",
            rich_help_panel=_TEACHING,
        ),
    ] = None,
    teacher_label: Annotated[
        list[str] | None,
        Option(
            metavar="OLD=NEW",
            help="Your name for a teacher's label. OLD= drops one, and =NEW is a type that it lacks. May be repeated.",
            rich_help_panel=_TEACHING,
        ),
    ] = None,
    budget: Annotated[
        float | None,
        Option(metavar="MINUTES", help="The most that the teacher may work; 30 by default.", rich_help_panel=_TEACHING),
    ] = None,
    preset: Annotated[
        str | None,
        Option(
            help="fast, balanced (the default), accurate, or best, which takes a backbone.", rich_help_panel=_SETTINGS
        ),
    ] = None,
    int8: Annotated[
        bool,
        Option("--int8", help="Run the network in 8-bit integers, and say what that costs.", rich_help_panel=_SETTINGS),
    ] = False,
    encoder: Annotated[
        str | None,
        Option(
            help="bag, ffn, rnn, lstm, gru, birnn, bilstm, bigru, cnn or attention; "
            "by default bilstm to tag Chinese, lstm for lm, and otherwise cnn.",
            rich_help_panel=_SETTINGS,
        ),
    ] = None,
    vectors: Annotated[
        str | None,
        Option(
            help="A Hugging Face model's name or folder, a file of word vectors, onehot or none; "
            "by default, a model that suits the data's script.",
            rich_help_panel=_SETTINGS,
        ),
    ] = None,
    backbone: Annotated[
        str | None,
        Option(help="A pretrained transformer's Hugging Face name or folder, to fine-tune.", rich_help_panel=_SETTINGS),
    ] = None,
    freeze: Annotated[
        bool | None,
        Option(
            help="Keep pretrained weights as they are. By default vectors are, and a backbone is not.",
            rich_help_panel=_SETTINGS,
        ),
    ] = None,
    epochs: Annotated[int | None, Option(help="The most epochs to train for.", rich_help_panel=_SETTINGS)] = None,
    seed: Annotated[int | None, Option(help="The same seed gives the same model.", rich_help_panel=_SETTINGS)] = None,
    assignments: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="KEY=VALUE",
            help="Any other setting, such as head=softmax, layers=2 or class_weights=balanced. May be repeated.",
            rich_help_panel=_SETTINGS,
        ),
    ] = None,
    config: Annotated[
        Path | None, Option(help="A TOML file of settings. The flags override it.", rich_help_panel=_SETTINGS)
    ] = None,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Train a model, and save it."""
    started = time.monotonic()
    flags: dict[str, Any] = {
        "dev": dev,
        "out": out,
        "init": init,
        "teacher": teacher,
        "unlabelled": unlabelled,
        "teacher_labels": _parse_teacher_labels(teacher_label) if teacher_label else None,
        "budget": budget,
        "config": config,
        "overwrite": overwrite,
        "resume": resume,
        "quiet": quiet,
        "device": device,
        "threads": threads,
    }
    named = {"encoder": encoder, "vectors": vectors, "freeze": freeze, "epochs": epochs, "seed": seed}
    named |= {"preset": preset, "backbone": backbone, "int8": int8 or None}
    flags |= {name: value for name, value in named.items() if value is not None}
    flags |= options.parse_assignments(assignments, taken=flags) | reading
    try:
        with warnings.catch_warnings(action="ignore", category=TrainingWarning):  # the summary ends with them
            model = training.train(task, files or None, **flags)
    except KeyboardInterrupt:
        tell("Stopped. Run the same command with --resume to go on.")
        raise Exit(options.INTERRUPTED) from None

    if engine_of(model).is_temporary:  # under torchrun, the process that saved it reports
        return
    info = model.info()
    saved = f"Saved {out} ({info['bytes'] / 1e6:.1f} MB) after {time.monotonic() - started:.0f} s."
    show(*closing_summary(info["training"]), Line(saved))
    warn_of(info["training"]["warnings"])


@options.reads(labels=True)
def quantize(
    model: options.ModelPath,
    out: Annotated[Path, Option(help="The folder to save the copy in.")],
    dev: Annotated[Path | None, Option(help="Labelled data, to measure what int8 costs.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a model.")] = False,
    threads: options.Threads = None,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Save a copy of a tagger or a classifier that runs in 8-bit integers."""
    info = training.quantize(model, out=out, dev=dev, overwrite=overwrite, threads=threads, **reading).info()
    show(*int8_line(info["training"]), Line(f"Saved {out} ({info['bytes'] / 1e6:.1f} MB)."))


@options.reads(labels=True)
def cascade(
    small: Annotated[str, Argument(help="The fast model, which reads everything.")],
    large: Annotated[str, Argument(help="The better one, with the same labels.")],
    dev: Annotated[Path, Option(help="Labelled data that neither was trained on.")],
    out: Annotated[Path, Option(help="The folder to save both in.")],
    min_speed: Annotated[float | None, Option(help="The fewest tokens a second, on one thread here.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a model.")] = False,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Join two models, so that the large one is asked only about what the small one doubts."""
    info = training.cascade(small, large, dev=dev, out=out, min_speed=min_speed, overwrite=overwrite, **reading).info()
    show(*cascade_summary(info), Line(f"Saved {out} ({info['bytes'] / 1e6:.1f} MB)."))


def _parse_teacher_labels(changes: list[str]) -> dict[str, Any]:
    pairs = [options.parse_change("--teacher-label", change) for change in changes]
    return dict(pairs) | {"": [new for old, new in pairs if not old]}
