"""Data, scores and models as a person reads them in a terminal."""

from seqloom.display.data import check_report, reading_summary
from seqloom.display.models import closing_summary, info_table
from seqloom.display.scores import evaluation_report, named_score
from seqloom.display.terminal import console, printable, warn

__all__ = [
    "check_report",
    "closing_summary",
    "console",
    "evaluation_report",
    "info_table",
    "named_score",
    "printable",
    "reading_summary",
    "warn",
]
