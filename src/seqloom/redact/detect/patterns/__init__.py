"""Identifiers that have a form. Each finder reads a note's tidied and folded text.

Every repeat in these patterns is bounded, so the work at each position is too, and the whole is linear.
Python's `\\b` sees no edge between Chinese and a digit unless a pattern is ASCII, so they all are.
"""

from seqloom.redact.detect.patterns.addresses import find_addresses
from seqloom.redact.detect.patterns.ages import find_ages
from seqloom.redact.detect.patterns.contacts import find_contacts
from seqloom.redact.detect.patterns.dates import find_dates
from seqloom.redact.detect.patterns.names import find_names
from seqloom.redact.detect.patterns.numbers import find_numbers
from seqloom.redact.detect.patterns.spoken import find_spoken
from seqloom.redact.kinds import Finding


def find_by_form(text: str) -> list[Finding]:
    dates = list(find_dates(text))
    found = [*dates, *find_numbers(text, dates)]
    for finder in (find_contacts, find_ages, find_addresses, find_names, find_spoken):
        found += finder(text)
    return found
