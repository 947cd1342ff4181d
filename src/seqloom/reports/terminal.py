"""A report's words and tables, for a terminal. Its charts are for the page alone."""

from collections.abc import Iterable, Iterator
from textwrap import fill
from typing import Any

from rich import box
from rich.table import Table as RichTable
from rich.text import Text as RichText

from seqloom.display.terminal import console, printable
from seqloom.pages.blocks import Block, Code, Section, Table, Text


def as_table(table: Table) -> RichTable:
    made = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for at, name in enumerate(table.header):
        made.add_column(printable(name), justify="left" if at in table.words else "right", overflow="fold")
    for at, row in enumerate(table.rows):
        made.add_row(*map(printable, row), style="bold" if at == table.chosen else None)
    return made


def shown(blocks: Iterable[Block]) -> Iterator[Any]:
    for block in blocks:
        if isinstance(block, Text):
            yield from (fill(printable(block.text), min(console().width, 100)), "")
        elif isinstance(block, Code):
            yield from (*(f"    {printable(line)}" for line in block.text.split("\n")), "")
        elif isinstance(block, Table):
            yield from (as_table(block), "")


def section(part: Section) -> Iterator[Any]:
    yield from (RichText(part.title, style="bold underline"), "", *shown(part.blocks))
