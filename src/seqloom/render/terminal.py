"""Blocks for a terminal, where users' text stays text. Charts are for a page alone."""

from collections.abc import Iterable, Iterator
from textwrap import fill
from typing import TYPE_CHECKING, Any

from seqloom.errors import worded
from seqloom.render.blocks import Block, Code, Line, Section, Table, Text

if TYPE_CHECKING:  # Rich is slow to import, and `predict` seldom needs it
    import rich.console
    import rich.table

_MOST_ROOMY_COLUMNS = 6


def console(*, stderr: bool = False, **options: Any) -> "rich.console.Console":
    """Labels and paths are users' text, so nothing in them is taken for markup, and no line is folded."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True, **options)


def printable(text: str) -> str:
    """Control characters as escapes, so that a label cannot command the terminal."""
    return "".join(char if char.isprintable() or char == "\u3000" else ascii(char)[1:-1] for char in text)


def warn(message: str) -> None:
    console(stderr=True).print(f"Warning: {printable(worded(message))}", style="yellow")


def as_table(table: Table) -> "rich.table.Table":
    """One with no names for its columns is a list of facts."""
    import rich.box
    import rich.table

    has_header, is_tight = any(table.header), len(table.header) > _MOST_ROOMY_COLUMNS
    box = rich.box.SIMPLE_HEAD if has_header else None
    made = rich.table.Table(box=box, show_header=has_header, show_edge=False, pad_edge=False, collapse_padding=is_tight)
    for at, name in enumerate(table.header):
        is_words = at in table.words
        is_whole = not (is_words or is_tight) or not (has_header or at)
        made.add_column(printable(name), justify="left" if is_words else "right", overflow="fold", no_wrap=is_whole)
    for at, row in enumerate(table.rows):
        made.add_row(*map(printable, row), style="bold" if at == table.chosen else None)
    return made


def drawn(blocks: Iterable[Block | Section], **options: Any) -> str:
    terminal = console(force_jupyter=False, **options)
    with terminal.capture() as captured:
        for part in _parts(blocks, min(terminal.width, 100)):
            terminal.print(part)
    return captured.get()


def _parts(blocks: Iterable[Block | Section], width: int) -> Iterator[Any]:
    from rich.text import Text as Styled

    for block in blocks:
        if isinstance(block, Section):
            yield from (Styled(block.title, style="bold underline"), "", *_parts(block.blocks, width))
        elif isinstance(block, Line):
            yield Styled.assemble((printable(block.lead), "bold"), " " * bool(block.lead), printable(block.text))
        elif isinstance(block, Text):
            yield from (fill(printable(block.text), width), "")
        elif isinstance(block, Code):
            yield from (*(f"    {printable(line)}" for line in block.text.split("\n")), "")
        elif isinstance(block, Table):
            yield from (as_table(block), "")
