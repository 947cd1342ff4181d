"""What a job found, dropped and left unread, and the warnings that follow from it. It keeps no identifier."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from statistics import median

from seqloom.data.records.draft import Form
from seqloom.data.records.rewriting import Rewriter
from seqloom.errors import InputError, counted
from seqloom.jobs.answers import Answer
from seqloom.redact.column_guesses import guess_column
from seqloom.redact.pipeline import Pipeline

_DAY_AND_MONTH = re.compile(r"\s*(\d\d?)[-/.](\d\d?)[-/.]\d\d")
_MOST_GUESSED = 200


class Tally:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._policy = pipeline, pipeline.policy
        self.kinds = Counter[str]()
        self.by_column: dict[str, Counter[str]] = {}
        self.units = Counter[str]()
        """How many texts, cells and records were read."""
        self.unscanned: dict[str, None] = {}
        self.dropped = Counter[str]()
        self.emptied = Counter[str]()
        """By column, the values that had no valid replacement."""
        self.telling_names: int | None = None
        """If the copies keep the names of their files, how many of those seem to hold an identifier."""
        self._samples: dict[str, list[str]] = {}
        self._orders: dict[str, set[str]] = {}
        self._lacks_patients = False

    def add(self, answer: Answer) -> None:
        record, is_a_row = answer.record, answer.source.has_columns and not answer.record.draft
        self.units["record" if record.draft else "cell" if is_a_row and self._policy.columns else "text"] += len(
            record.cells
        )
        self._lacks_patients |= is_a_row and any(note.patient is None for note in answer.notes[:1])
        for note, edits, columns in zip(answer.notes, answer.edits, answer.columns, strict=True):
            for column in columns if edits else ():
                kinds = [each.kind for each in edits]
                self.kinds.update(kinds)
                self.by_column.setdefault(column, Counter()).update(kinds)
                if is_a_row and note.form is not Form.TEXT and edits[0].new == "":
                    self.emptied[column] += 1
            if is_a_row and note.operator == "shift" and not self._policy.day_first:
                self._check_order(note.text, columns[0], record.place)

    def _check_order(self, date: str, column: str, place: str) -> None:
        """Each row is read alone, so 03/04 would be taken for March though 25/04 stands below it."""
        if (found := _DAY_AND_MONTH.match(date)) and found[1] != found[2] and int(found[2]) <= 12:
            orders = self._orders.setdefault(column, set())
            orders.add("day first" if int(found[1]) > 12 else "either")
            if len(orders) > 1:
                raise InputError(
                    f"{place}: some dates of '{column}' have the day first, and others would be read with the month "
                    "first. Add day_first = true at the top of the policy."
                )

    def add_file(self, rewriter: Rewriter) -> None:
        """Once it has been read."""
        self.unscanned |= rewriter.unscanned
        self.dropped += rewriter.dropped
        self._samples = rewriter.samples | self._samples

    @property
    def read(self) -> str:
        return ", ".join(counted(count, unit) for unit, count in self.units.items() if count) or "0 texts"

    def warnings(self) -> Iterator[str]:
        if self._lacks_patients and self._policy.shifts_any:
            how = "no column that has patient = true" if self._policy.columns else "no --patient-column"
            yield f"With {how}, each note's dates move by their own amount, so intervals change."
        yield from self.unread()
        if not self._policy.columns and (telling := self.telling_columns):
            yield (
                f"These columns look like identifiers, and went through as they were: {', '.join(telling)}. "
                "`seqloom policy` drafts a rule for each."
            )
        if self.telling_names:
            yield (
                f"The copies keep {counted(self.telling_names, 'name')} of a file or folder that may identify someone. "
                "Add --rename to replace every name."
            )
        if self.dropped:
            listed = "; ".join(f"{what} ({count:,})" for what, count in self.dropped.most_common())
            yield f"Left out unread: {listed}."
        if self.emptied:
            listed = ", ".join(f"{count:,} in '{column}'" for column, count in self.emptied.most_common())
            yield f"Some values were left empty, since they could not be read or showed an age over 89: {listed}."

    def unread(self) -> Iterator[str]:
        # A column that the policy keeps has been thought about.
        if unread := [each for each in self.unscanned if not (self._policy.columns and each.startswith("column "))]:
            yield f"Not scanned: {'; '.join(unread)}. Check that these identify nobody."

    @cached_property
    def telling_columns(self) -> list[str]:
        """Those that go through unread, and look like identifiers."""
        telling = []
        for name, values in list(self._samples.items())[:_MOST_GUESSED]:
            if values and (guess := guess_column(name, values, self._pipeline)).identifies:
                is_a_row_number = guess.rule.kind == "ID" and median(map(len, values)) < 5
                if not is_a_row_number and not self._policy.keeps(guess.rule.kind):
                    telling.append(f"'{name}' ({guess.rule.kind})")
        return telling
