"""Models as earlier versions saved them, each beside the answers that it gave then. Never write these again.

A new format adds a folder of its own.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import seqloom
from seqloom.runtime.folder import FORMAT

STORED = sorted(path.parent for path in Path(__file__).parent.glob("*/*/manifest.json"))


def parted(value):
    """Its shape with every float left out, and the floats."""
    floats = []
    return json.loads(json.dumps(value), parse_float=lambda each: floats.append(float(each))), floats


def test_every_format_has_a_model_of_each_task():
    found = {(info["format"], info["task"]) for info in (seqloom.load(folder).info() for folder in STORED)}
    assert found == {(1, "lm"), *((number, task) for number in range(1, FORMAT + 1) for task in ("tag", "classify"))}


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def test_it_answers_as_it_did_and_can_be_trained_on(folder):
    then, model = json.loads(folder.with_suffix(".json").read_bytes()), seqloom.load(folder)
    texts = [result["text"] for result in then["predict"]]
    now = {
        "predict": [result.to_dict() for result in model.predict(texts)],
        "embed": [result.to_dict() for result in model.embed(texts, pooled=True)],
        "generate": model.generate("the ", seed=1, max_tokens=30) if model.task == "lm" else None,
    }
    assert parted(now)[0] == parted(then)[0]
    np.testing.assert_allclose(parted(now)[1], parted(then)[1], rtol=1e-4, atol=1e-4)
    if "cascade" not in model.info():
        assert sum(weight.numel() for weight in model.to_torch().parameters()) == model.info()["parameters"]
