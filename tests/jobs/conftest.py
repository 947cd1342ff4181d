import pytest


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SEQLOOM_KEY", "a key that is long enough")


@pytest.fixture
def commands(tagger, models):
    """The words that start each kind of job."""
    return {
        "predict": ["predict", models / "tagger", "--threads=1"],
        "redact": ["redact", "--no-builtin", "--threads=1"],
    }
