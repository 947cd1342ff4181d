"""How much a file may hold. Each limit lies far above real data, and keeps a damaged file from filling memory."""

from seqloom.errors import InputError

LONGEST_RECORD = 30_000_000
"""Characters in a line, a row, a sentence or a file that is one text."""
LONGEST_LABEL = 500
MOST_COLUMNS = 16_384
"""As in Excel."""
DEEPEST_JSON = 100
DEEPEST_MARKUP = 200
"""Elements of XML, or groups of RTF."""
DEEPEST_ATTACHMENT = 3
LARGEST_DOCUMENT = 100_000_000
"""Bytes in a file that is held whole, such as a Word document."""
MOST_EXPANSION = 200
"""How many times its own size a compressed file may grow to. Real text grows about three to twenty times."""
FREE_EXPANSION = 100_000_000
"""Bytes that a compressed file of any size may grow to."""


def too_long(place: str, advice: str = "Split it into shorter texts.") -> InputError:
    return InputError(f"{place}: this record is over the limit of {LONGEST_RECORD:,} characters. {advice}")


def check_expansion(name: str, *, stored: int, expanded: int, advice: str) -> None:
    if expanded > max(FREE_EXPANSION, MOST_EXPANSION * stored):
        raise InputError(
            f"{name}: unpacks to over {FREE_EXPANSION // 10**6} MB and over {MOST_EXPANSION} times its size, "
            f"which is the limit. If it is real data, {advice}."
        )
