"""A result that reads in Python, and in a notebook, as it does on the command line."""

from collections.abc import Iterable

from seqloom.render.blocks import Block
from seqloom.render.page import render
from seqloom.render.terminal import drawn


class Readable:
    def _blocks(self) -> Iterable[Block]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return drawn(self._blocks(), force_terminal=False).rstrip()

    def _repr_html_(self) -> str:
        return render("blocks.html", blocks=list(self._blocks()))


def blocks_of(result: Readable) -> list[Block]:
    return list(result._blocks())  # noqa: SLF001 - a method for this would be public
