import pytest

from seqloom import Redactor

KEY = "a key that is long enough"


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own_with_a_key(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SEQLOOM_KEY", KEY)


@pytest.fixture(scope="session")
def by_form():
    """With no tagger, so that what it finds is known."""
    return Redactor(builtin=False)


@pytest.fixture(scope="session")
def research():
    return Redactor("research", builtin=False, key=KEY)


@pytest.fixture
def policy(tmp_path):
    def policy(toml):
        (tmp_path / "policy.toml").write_text(toml, encoding="utf-8")
        return tmp_path / "policy.toml"

    return policy


@pytest.fixture
def redact(command):
    return lambda *arguments: command("redact", *arguments, "--no-builtin", "--threads", 1)
