"""Public samples, read by parsers other than ours."""

from pathlib import Path

import pytest

from benchmarks.records.comparing import FORMATS, compare
from seqloom import Redactor


@pytest.mark.parametrize("pattern", FORMATS.values())
def test_no_identifying_value_is_left_and_the_clinical_content_stays(samples, pattern):
    found = compare(sorted(samples.glob(pattern)), Redactor(threads=1), Path("out"))
    assert (found.identifying > 0, found.left, found.newly_invalid) == (True, [], 0)
    assert len(found.changed) <= 0.005 * found.clinical
