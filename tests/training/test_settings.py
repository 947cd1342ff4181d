import sys

import pytest

import seqloom
from seqloom import InputError
from seqloom.nn import ENCODERS
from seqloom.training.settings import TASKS, Settings, read_config
from tests import samples


@pytest.mark.parametrize(
    ("task", "encoder"),
    [(task, name) for task in TASKS for name in ENCODERS if task != "lm" or ENCODERS[name].language is not None],
)
def test_settings_survive_being_written_as_text(task, encoder):
    settings = Settings.for_task(task, {"encoder": encoder, "window": 40, "learning_rate": 1e-5, "seed": 2**62})
    assert Settings.for_task(task, {name: str(value) for name, value in settings.to_dict(task).items()}) == settings


def test_a_models_own_settings_train_it_again(command, classifier, models, tmp_path):
    (tmp_path / "a.toml").write_text(command("info", models / "classifier", "--toml")[1], encoding="utf-8")
    assert read_config(tmp_path / "a.toml") == classifier.info()["settings"]
    again = seqloom.train("classify", samples.class_rows(200), config=tmp_path / "a.toml", threads=1, quiet=True)
    assert again.info()["fingerprint"] == classifier.info()["fingerprint"]


@pytest.mark.parametrize(
    ("content", "message"),
    [("widht = 3", "Did you mean 'width'"), ("width = 3\nencoder = cnn", r"a\.toml: not valid TOML.*line 2")],
)
def test_a_bad_config_is_refused(tmp_path, content, message):
    (tmp_path / "a.toml").write_text(content)
    with pytest.raises(InputError, match=message):
        seqloom.train("tag", [], config=tmp_path / "a.toml")


def test_the_default_tagger_suits_the_script_and_the_settings_given():
    def encoder(text, **given):
        rows = [{"text": f"{text} {n}", "spans": [{"start": 0, "end": 2, "label": "X"}]} for n in range(20)]
        with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stop:
            patch.setattr("seqloom.training.fitting.Loop", lambda task, *_: sys.exit(task.settings.encoder))
            seqloom.train("tag", rows, vectors="none", quiet=True, **given)
        return stop.value.code

    assert [encoder("Bo went home"), encoder("小明回家 CT")] == ["cnn", "bilstm"]
    assert [encoder("Bo went home", merge="sum"), encoder("小明回家", kernels="5")] == ["bilstm", "cnn"]
    assert encoder("小明回家", preset="fast") == "ffn"
