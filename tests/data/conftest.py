import pytest

from seqloom.data.loading import load_corpus
from seqloom.io.reading import Reading


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.fixture
def read(write):
    return lambda name, content, task, **reading: load_corpus(write(name, content), Reading(**reading), task)
