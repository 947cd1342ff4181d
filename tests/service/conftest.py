import os
import re
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest

TOKEN = "0123456789abcdef0123"


@contextmanager
def serving(model, *flags, token="", before=""):
    """A client of the real command, which is its `process`."""
    program = f"{before}\nfrom seqloom.cli import main\nmain()"
    command = [sys.executable, "-c", program, "serve", str(model), "--port=0", "--threads=1", *flags]
    environment = os.environ | {"SEQLOOM_TOKEN": token}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            greeting = process.stdout.readline()
            address = re.search(r"http://127\.0\.0\.1:\d+", greeting)
            assert address, greeting + process.stdout.read()
            with httpx.Client(base_url=address[0], timeout=120, trust_env=False) as client:
                client.process, client.greeting = process, greeting
                yield client
        finally:
            process.kill()


@pytest.fixture(scope="session")
def tagging(tagger, models):
    with serving(models / "tagger", "--max-body=30000", "--max-texts=8") as client:
        yield client


@pytest.fixture(scope="session")
def classifying(classifier, models):
    with serving(models / "classifier", token=TOKEN) as client:
        yield client


@pytest.fixture(scope="session")
def writing(character_model, models):
    with serving(models / "characters") as client:
        yield client
