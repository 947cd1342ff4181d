"""The queue, with a model that waits for a file so that what is in flight is known."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.service.conftest import serving

HELD = """
import os, time
from seqloom.runtime.engines.labeller import Labeller
predict = Labeller.predict_chunk
def held(self, examples, min_score):
    while not os.path.exists({!r}):
        time.sleep(0.01)
    if examples[0].text.startswith("fail"):
        raise ValueError(examples[0].text)
    return predict(self, examples, min_score)
Labeller.predict_chunk = held
"""


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def held(tagger, models, tmp_path):
    go = tmp_path / "go"
    flags = "--max-queue=6", "--no-builtin"
    with serving(models / "tagger", *flags, before=HELD.format(str(go))) as client, ThreadPoolExecutor(6) as pool:

        def fill():
            sent = [pool.submit(client.post, "/predict", json={"texts": [f"Ada {n}"] * n}) for n in range(1, 7)]
            wait_until(lambda: "seqloom_queue_requests 6.0" in client.get("/metrics").text)
            return sent

        try:
            yield client, go, fill
        finally:
            go.touch()


def check_each_got_its_own(sent):
    texts = [[result["text"] for result in each.result().json()["results"]] for each in sent]
    assert texts == [[f"Ada {n}"] * n for n in range(1, 7)]


def test_waiting_requests_share_a_batch_and_a_full_queue_refuses_and_recovers(held):
    client, go, fill = held
    sent = fill()
    refused = client.post("/predict", json={"texts": ["a"]})
    assert (refused.status_code, refused.headers["retry-after"], client.get("/health").status_code) == (503, "1", 200)
    go.touch()
    check_each_got_its_own(sent)
    assert "seqloom_batch_texts_count 2.0" in client.get("/metrics").text
    assert client.post("/predict", json={"texts": ["a"]}).status_code == 200


def test_sigterm_finishes_what_is_in_flight_and_no_text_was_logged(held):
    client, go, fill = held
    go.touch()
    assert client.post("/predict?Ada", json={"texts": ["fail for Ada"]}).status_code == 500
    assert client.post("/predict", json={"texts": "Ada"}).status_code == 422
    go.unlink()
    sent = fill()
    client.process.send_signal(signal.SIGTERM)

    def is_closed():
        try:
            httpx.get(client.base_url.join("/health"), trust_env=False)
        except httpx.TransportError:
            return True

    wait_until(is_closed)
    go.touch()
    check_each_got_its_own(sent)
    log = client.process.stdout.read()
    assert (client.process.wait(), "failed with ValueError" in log, "Ada" in log) == (0, True, False)


COUNTING = """
import threading
from seqloom.runtime.generation.stepping import Stepper
step, threads = Stepper.step_one, set()
def counting(*arguments):
    threads.add(threading.get_ident())
    assert len(threads) == 1
    return step(*arguments)
Stepper.step_one = counting
"""


def test_generating_keeps_to_the_threads_that_were_given(character_model, models):
    body = {"prompt": "red", "max_tokens": 60, "seed": 1}
    with serving(models / "characters", before=COUNTING) as client, ThreadPoolExecutor(4) as pool:
        written = set(pool.map(lambda _: client.post("/generate", json=body).text, range(4)))
    assert written == {character_model.generate(**body)}
