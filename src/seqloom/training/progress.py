"""What training says while it works. All of it goes to standard error."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from rich.progress import track

from seqloom.errors import worded
from seqloom.io.findings import Findings
from seqloom.render.terminal import console, printable, warn

_Step = TypeVar("_Step")


class Reporter:
    def __init__(self, *, quiet: bool) -> None:
        self._console = console(stderr=True)
        self._quiet = quiet

    def say(self, message: str) -> None:
        if not self._quiet:
            self._console.print(printable(worded(message)))

    def notice(self, message: str) -> None:
        """Of what will be downloaded, or will take long."""
        self.say(message)

    def warn(self, message: str) -> None:
        """Said even when quiet."""
        warn(message)

    def findings(self, findings: Findings) -> None:
        for warning in (warnings := findings.warnings()):
            self.warn(warning)
        if warnings:
            self.say("`seqloom check` on the same files lists each case.")

    def track(self, steps: Sequence[_Step], title: str) -> Iterable[_Step]:
        """Show a bar while the steps are taken, if a person is watching."""
        if self._quiet or not (self._console.is_terminal or self._console.is_jupyter):
            return steps
        return track(steps, title, console=self._console, transient=True)


class Silence(Reporter):
    """For work on data that has been reported on already."""

    def __init__(self) -> None:
        super().__init__(quiet=True)

    def warn(self, message: str) -> None:
        pass
