"""Predictors among threads and processes of the user's own, and the shell."""

import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import pytest

import seqloom
from tests import samples

TEXTS = [f"{row['text']} word{number} 09{number:08}" for number, row in enumerate(samples.entity_rows(200))]


@pytest.fixture
def predictors(tagger, multi_labeller, word_model):
    redactor = seqloom.Redactor("research", model=tagger, key="a key that is long enough")
    return [tagger.predict, multi_labeller.predict, word_model.predict, redactor.redact]


def test_threads_share_a_predictor(predictors, monkeypatch):
    monkeypatch.setattr("seqloom.runtime.lookup.CACHED_TOKENS", 20)  # so that the cache is emptied all the while
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(6) as pool:
            for predict in predictors:
                assert list(pool.map(predict, TEXTS[:60])) == list(map(predict, TEXTS[:60]))
    finally:
        sys.setswitchinterval(interval)


def test_a_predictor_can_be_sent_to_a_process(predictors):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        for predict in predictors:
            assert pool.submit(predict, TEXTS).result() == predict(TEXTS)


@pytest.mark.parametrize(
    ("typed", "offered"), [("re", ["redact", "restore", "review"]), ("serve m --max-q", ["--max-queue"])]
)
def test_the_shell_completes(typed, offered):
    words = f"seqloom {typed}"
    asking = {"_SEQLOOM_COMPLETE": "complete_bash", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
    assert (
        subprocess.check_output([sys.executable, "-m", "seqloom"], env=os.environ | asking, text=True).split()
        == offered
    )
