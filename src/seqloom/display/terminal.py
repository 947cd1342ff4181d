"""Printing that keeps users' text as text."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # Rich is slow to import, and `predict` seldom needs it
    from rich.console import Console
    from rich.table import Table


def console(*, stderr: bool = False) -> "Console":
    """Labels and paths are users' text, so nothing in them is taken for markup, and no line is folded."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def printable(text: str) -> str:
    """Control characters as escapes, so that a label cannot command the terminal."""
    return "".join(char if char.isprintable() or char == "\u3000" else ascii(char)[1:-1] for char in text)


def warn(message: str) -> None:
    console(stderr=True).print(f"Warning: {printable(message)}", style="yellow")


def number_table(first: str, *titles: str) -> "Table":
    """A column of names, and then columns of numbers."""
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    table.add_column(first, overflow="fold")
    for title in titles:
        table.add_column(title, justify="right", no_wrap=True)
    return table
