"""What a call that writes files returns."""

import os
import warnings as python_warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from seqloom.errors import IN_COMMAND, worded
from seqloom.render.blocks import Block, Line
from seqloom.render.results import Readable

ONLY_YOURS = ", which only you can read" if os.name == "posix" else ", which holds identifiers"
"""On Windows a file's mode protects nothing."""


class Summary(Readable):
    """What was written: the path `out`, some `counts` such as the texts, and any `warnings`."""

    def __init__(
        self, out: Path | None, lines: Iterable[str], counts: Mapping[str, int], warnings: Iterable[str] = ()
    ) -> None:
        self.out, self.counts, self.warnings = out, dict(counts), list(map(worded, warnings))
        self._lines = list(lines) if out else []
        for warning in () if IN_COMMAND.get() else self.warnings:  # a command prints them last
            python_warnings.warn(warning, stacklevel=3)

    def _blocks(self) -> Iterator[Block]:
        return map(Line, self._lines)
