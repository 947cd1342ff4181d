"""What the user asked of distillation."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

from seqloom.data.sources import FilePath, Source
from seqloom.errors import InputError
from seqloom.runtime.loading import folder_of
from seqloom.runtime.model import Model

BUDGET_MINUTES = 30


@dataclass(frozen=True)
class DistillationPlan:
    teachers: Sequence[str]
    unlabelled: Source | None
    labels: Mapping[str, str | Sequence[str]]
    minutes: float


def plan_distillation(
    task: str,
    data: Source | None,
    teacher: FilePath | Model[Any] | Sequence[FilePath | Model[Any]] | None,
    unlabelled: Source | None,
    labels: Mapping[str, str | Sequence[str]] | None,
    budget: float | None,
) -> DistillationPlan | None:
    given = [teacher] if isinstance(teacher, str | PathLike | Model) else list(teacher or ())
    if not given:
        for flag, value in (("--unlabelled", unlabelled), ("--teacher-label", labels), ("--budget", budget)):
            if value is not None:
                raise InputError(f"{flag}: this is for learning from a teacher. Add --teacher, or leave it out.")
        if data is None:
            raise InputError("There is nothing to train on. Name a file of data, or give --teacher and --unlabelled.")
        return None
    if task == "lm":
        raise InputError("--teacher: a language model learns from the text itself. Leave it out.")
    if data is None and unlabelled is None:
        raise InputError("--teacher: there is no text to ask it about. Name a labelled file, or give --unlabelled.")
    if budget is not None and not 0 < budget < math.inf:
        raise InputError(f"--budget: {budget:g} minutes will not do. Give a number above 0, such as 10.")
    teachers = [str(folder_of(each).path if isinstance(each, Model) else each) for each in given]
    return DistillationPlan(teachers, unlabelled, labels or {}, BUDGET_MINUTES if budget is None else budget)
