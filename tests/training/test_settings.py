import re
from dataclasses import asdict
from pathlib import Path

import pytest

from seqloom.training.settings import TASKS, Settings


def test_the_manual_lists_every_setting_with_its_default():
    page = (Path(__file__).parents[2] / "docs" / "training.md").read_text(encoding="utf-8")
    listed = dict(re.findall(r"^\| `(\w+)` \| `(.+?)` \|", page, re.MULTILINE))
    assert listed == {name: str(value).lower() for name, value in asdict(Settings()).items()}


@pytest.mark.parametrize("task", TASKS)
def test_settings_survive_being_written_as_text(task):
    settings = Settings.for_task(task, {"window": 40, "learning_rate": 1e-5, "seed": 2**62})
    assert Settings.for_task(task, {name: str(value) for name, value in settings.to_dict(task).items()}) == settings
