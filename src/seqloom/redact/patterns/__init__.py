"""Identifiers that have a form. Each finder reads a note's tidied and folded text.

Every repeat in these patterns is bounded, so the work at each position is too, and the whole is linear.
Python's `\\b` sees no edge between Chinese and a digit unless a pattern is ASCII, so they all are.
"""

from seqloom.redact.kinds import Finding
from seqloom.redact.patterns.addresses import find_addresses
from seqloom.redact.patterns.ages import find_ages
from seqloom.redact.patterns.contacts import find_contacts
from seqloom.redact.patterns.dates import find_dates
from seqloom.redact.patterns.names import find_names
from seqloom.redact.patterns.numbers import find_numbers
from seqloom.redact.patterns.spoken import find_spoken


def find_by_form(text: str) -> list[Finding]:
    dates = list(find_dates(text))
    found = [*dates, *find_numbers(text, dates)]
    for finder in (find_contacts, find_ages, find_addresses, find_names, find_spoken):
        found += finder(text)
    return found
