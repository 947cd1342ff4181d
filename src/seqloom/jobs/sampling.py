"""The first values of each column of some tables."""

from itertools import islice
from typing import Any

from seqloom.data.formats.registry import by_suffix
from seqloom.data.opening import open_rewriter
from seqloom.data.records.rewriting import MOST_SAMPLED, Wanted
from seqloom.errors import InputError
from seqloom.io.reading import Reading
from seqloom.jobs.inputs import Inputs


def sample_columns(inputs: Inputs, reading: dict[str, Any]) -> dict[str, list[str]]:
    samples: dict[str, list[str]] = {}
    for path in inputs.files():
        if path not in inputs.paths and not by_suffix(path):
            continue
        rewriter = open_rewriter(path, Wanted(Reading(**reading), rules={}))
        if rewriter.has_columns:
            # A workbook's sheets follow one another, and it is all in memory anyway.
            for _ in islice(rewriter.read(), None if rewriter.name == "excel" else MOST_SAMPLED):
                pass
            for name, values in rewriter.samples.items():
                samples[name] = [*samples.get(name, ()), *values][:MOST_SAMPLED]
    if not samples:
        raise InputError(
            f"{inputs.paths[0]}: found no table with rows, and only a table needs rules. Run `redact` on it as it is "
            "or, if it is a table, name its --format."
        )
    return samples
