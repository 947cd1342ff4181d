"""How far a job has come: a bar for a person, and now and then a line for a log. A short job shows nothing."""

import sys
import time
from typing import TYPE_CHECKING

from seqloom.errors import counted
from seqloom.render.terminal import console

if TYPE_CHECKING:
    from rich.progress import Progress

QUIET_SECONDS = 2
LOG_SECONDS = 30


class Meter:
    def __init__(self, *, shown: bool) -> None:
        self._shown, self._on_terminal = shown, sys.stderr.isatty()
        self._due = time.monotonic() + (QUIET_SECONDS if self._on_terminal else LOG_SECONDS)
        self._bar: Progress | None = None

    def show(self, rows: int, share: float | None) -> None:
        """`share` is of the whole input, if its size is known."""
        if not self._shown or time.monotonic() < self._due:
            return
        if not self._on_terminal:
            print(counted(rows, "row") + ("" if share is None else f", {share:.0%} of the input"), file=sys.stderr)
            self._due = time.monotonic() + LOG_SECONDS
            return
        if self._bar is None:
            from rich.progress import Progress

            self._bar = Progress(console=console(stderr=True), transient=True, redirect_stdout=False)
            self._bar.add_task("", total=None if share is None else 1)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=share, description=counted(rows, "row"))

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()
