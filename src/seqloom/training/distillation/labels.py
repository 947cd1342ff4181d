"""Matching a teacher's labels with the student's."""

from collections.abc import Mapping, Sequence
from itertools import product
from os.path import commonprefix

import numpy as np

from seqloom.errors import InputError
from seqloom.text.tables import Floats
from seqloom.training.distillation.teacher import Teacher


class Renaming:
    """`changes` maps a teacher's label to ours, or to "" to drop it. Under "" stand our labels that it lacks."""

    def __init__(self, changes: Mapping[str, str | Sequence[str]]) -> None:
        lacking = changes.get("", ())
        self.lacking = {lacking} if isinstance(lacking, str) else set(lacking)
        self.changes = {old: str(new) for old, new in changes.items() if old}

    def names(self, teacher: Teacher, ours: Sequence[str]) -> list[str]:
        """Our name for each of the teacher's labels. Names that differ only in case need no mapping."""
        if teacher.seconds_to_fit:  # it learned our own labels, so any mapping is meant for another teacher
            return teacher.labels
        folded = {label.casefold(): label for label in ours}
        new = (self.changes.get(label, label) for label in teacher.labels)
        return [name if name in ours else folded.get(name.casefold(), name) for name in new]

    def check_used(self, ready: Sequence[Teacher]) -> None:
        if not ready and (self.changes or self.lacking):
            raise InputError(
                "--teacher-label: a plain encoder learns your own labels, so none is mapped. Leave it out."
            )
        known = sorted({label for teacher in ready for label in teacher.labels})
        if stray := [old for old in self.changes if old not in known]:
            raise InputError(
                f"--teacher-label {stray[0]}={self.changes[stray[0]]}: the teacher has no label '{stray[0]}'. "
                f"Its name comes first, and it has: {', '.join(known)}."
            )

    def matrix(self, teacher: Teacher, ours: Sequence[str], task: str) -> Floats:
        """(its outputs, ours). A dropped type of entity counts as Outside."""
        names, entities = self.names(teacher, ours), task == "tag" and not teacher.per_word
        strangers = [label for label, name in zip(teacher.labels, names, strict=True) if name and name not in ours]
        missing = [label for label in ours if label not in names and not (entities and label in self.lacking)]
        if strangers or missing or not any(names):
            raise InputError(_mismatch(teacher, ours, strangers, missing, entities=entities))
        same = np.array([[name == label for label in ours] for name in names], dtype=np.float32)
        if task == "classify":
            return same
        tags = np.kron(same, np.eye(4, dtype=np.float32))
        if entities:
            tags = np.pad(tags, (0, 1))
            tags[:, -1] = 1 - tags.sum(axis=1)
        return tags


def _mismatch(
    teacher: Teacher, ours: Sequence[str], strangers: list[str], missing: list[str], *, entities: bool
) -> str:
    pairs = product(strangers or teacher.labels, missing or ours or ["NEW"])
    old, new = max(pairs, key=lambda pair: len(commonprefix([name.casefold() for name in pair])))  # noqa: RUF071
    lines = [
        f"--teacher {teacher.name}: its labels do not match the data's. The teacher has: {', '.join(teacher.labels)}.",
        f"The data has: {', '.join(ours)}.",
    ]
    if strangers or not entities:
        lines.append(f"Map each with --teacher-label OLD=NEW, such as --teacher-label '{old}={new}';")
        lines.append(f"--teacher-label '{old}=' drops one.")
    if missing and entities:
        lines.append(f"For a type that the teacher does not know, give --teacher-label '={new}'.")
    return " ".join(lines)
