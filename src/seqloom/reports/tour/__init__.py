"""The textbook examples, worked step by step. Every number is computed, and none needs a download."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch

from seqloom.errors import InputError
from seqloom.render.blocks import Section
from seqloom.reports.report import Report
from seqloom.reports.tour import arithmetic, language, memory, patterns
from seqloom.reports.tour.lesson import Lesson, Options
from seqloom.training.run import torch_scope

LESSONS: dict[str, Lesson] = {
    "An Elman cell": arithmetic.elman,
    "Shapes": arithmetic.shapes,
    "Convolution and pooling": arithmetic.convolution,
    "Convolution over an image": arithmetic.image,
    "Attention": arithmetic.attention,
    "Learning a pattern": patterns.patterns,
    "Remembering across a gap": memory.memory,
    "Text as input": language.text,
    "Tagging and classifying": language.tagging,
}


def work_through(
    numbers: Sequence[int], options: Options, threads: int
) -> Iterator[tuple[int, Section, dict[str, Any]]]:
    """Each lesson as it is done. One gives the same numbers whichever others are run."""
    if unknown := [number for number in numbers if not 1 <= number <= len(LESSONS)]:
        raise InputError(
            f"{unknown[0]}: there is no such lesson. Choose from 1 to {len(LESSONS)}, or name none for all."
        )
    if options.epochs < 1 or not 0 <= options.seed < 2**63:
        raise InputError("--epochs must be 1 or more, and --seed from 0 to 2**63. Change the one that is not.")
    for number, (title, lesson) in enumerate(LESSONS.items(), 1):
        if number in numbers or not numbers:
            found: dict[str, Any] = {}
            with torch_scope(threads, options.seed, options.device), torch.no_grad():
                blocks = list(lesson(options, found))
            yield number, Section(f"{number}. {title}", blocks), found


def as_report(done: Sequence[tuple[int, Section, dict[str, Any]]], options: Options) -> Report:
    summary = (
        "The ideas behind each encoder, worked on small examples. Every number was computed for this page, with "
        f"seed {options.seed}."
    )
    return Report(
        "A tour of sequence models",
        summary,
        [],
        [part for _, part, _ in done],
        {str(number): found for number, _, found in done},
    )
