import gc
import os
import shutil
import subprocess
import sys
from pathlib import Path

# No test may reach the hub, or pass only because of what was once downloaded. Set before anything imports its client.
os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_HUB_CACHE"] = str(Path(__file__).with_name("no-downloads"))
# Tests run side by side, and an idle PyTorch thread would spin on another's core.
os.environ["OMP_WAIT_POLICY"] = "PASSIVE"

import pytest
from hypothesis import settings

import seqloom
from tests import samples

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=150)
settings.load_profile("seeded")
# By default the collector would walk PyTorch's objects again and again.
gc.set_threshold(100_000)


@pytest.fixture(scope="session", autouse=True)
def quick_exports():
    from tests.exporting import trace_each_shape_once

    with pytest.MonkeyPatch.context() as patch:
        trace_each_shape_once(patch)
        yield


@pytest.fixture(scope="session")
def corpora():
    folder = Path(__file__).parents[2] / "shared" / "corpora"
    if not folder.is_dir():
        pytest.skip("the public corpora are not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def vectors_folder(tmp_path_factory):
    return samples.write_hub_model(tmp_path_factory.mktemp("vectors") / "tiny-bert")


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    return tmp_path_factory.mktemp("models")


@pytest.fixture(scope="session")
def tagger(models, vectors_folder):
    settings = samples.TINY | {"vectors": vectors_folder, "encoder": "bilstm"}
    with pytest.warns(seqloom.TrainingWarning, match="vectors cover only"):
        return seqloom.train("tag", samples.entity_rows(300), out=models / "tagger", **settings)


@pytest.fixture(scope="session")
def softmax_tagger():
    return seqloom.train("tag", samples.entity_rows(300), head="softmax", layers=2, **samples.TINY)


@pytest.fixture(scope="session")
def word_tagger():
    return seqloom.train("tag", samples.part_of_speech_rows(200), layers=1, **samples.TINY)


@pytest.fixture(scope="session")
def classifier(models):
    return seqloom.train("classify", samples.class_rows(200), out=models / "classifier", **samples.TINY)


@pytest.fixture(scope="session")
def multi_labeller():
    return seqloom.train("classify", samples.multi_label_rows(200), **samples.TINY)


@pytest.fixture(scope="session")
def character_model(models):
    """Of running text."""
    return seqloom.train("lm", samples.sentence_rows(400), out=models / "characters", **samples.TINY)


@pytest.fixture(scope="session")
def word_model():
    """Of separate sentences, some in Chinese."""
    rows = (samples.sentence_rows(30) + [{"text": "我今天去學校"}] * 5) * 10
    return seqloom.train("lm", rows, unit="word", stream=False, encoder="gru", layers=2, **samples.TINY)


@pytest.fixture(scope="session")
def subword_model():
    return seqloom.train("lm", samples.sentence_rows(400), unit="subword", vocabulary=45, **samples.TINY)


@pytest.fixture(params=["character_model", "word_model", "subword_model"])
def language_model(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def run():
    """The command in a process of its own. `before` is Python that runs first."""

    def run(*arguments, before="", stdin="", **options):
        program = f"{before}\nfrom seqloom.cli import main\nmain()"
        options.setdefault("stdout", subprocess.PIPE)
        command = [sys.executable, "-c", program, *map(str, arguments)]
        return subprocess.run(command, input=stdin, stderr=subprocess.PIPE, encoding="utf-8", check=False, **options)

    return run


@pytest.fixture
def command(monkeypatch, capsys):
    """The command in this process, which is quicker. Gives its status, output and messages."""
    from seqloom.cli import main

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["seqloom", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return command


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    if (program := shutil.which("chromium") or shutil.which("google-chrome")) is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])
