"""The queue, with a model that waits for a file so that what is in flight is known."""

import json
import re
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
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
    assert (refused.status_code, refused.headers["retry-after"], client.get("/health").json()["status"]) == (
        503,
        "1",
        "full",
    )
    go.touch()
    check_each_got_its_own(sent)
    assert re.search(r"seqloom_batch_texts_count [12]\.0", client.get("/metrics").text)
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


LARGE = {"texts": ["1-" * 450_000]}


def raw_request(client, body, length=None):
    connection = socket.create_connection((client.base_url.host, client.base_url.port))
    head = "POST /redact HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    connection.sendall(f"{head}Content-Length: {length or len(body)}\r\n\r\n{body}".encode())
    return connection


def queued(client):
    return client.get("/health").json()["queue"]


def test_a_large_request_holds_up_no_smaller_one_and_its_work_ends_with_its_client(tagger, models):
    with serving(models / "tagger", "--max-queue=2", "--no-builtin") as client:
        service, note = psutil.Process(client.process.pid), "we saw Ada in Oslo " * 400
        stalled = [raw_request(client, "{", 100) for _ in range(5)]
        large = raw_request(client, json.dumps(LARGE))
        wait_until(service.children)
        [worker] = service.children()
        worker.suspend()
        for text in ("we saw Ada", note):
            assert client.post("/predict", json={"texts": [text]}).json()["results"] == [tagger.predict(text).to_dict()]
        assert queued(client) == 1
        large.close()
        wait_until(lambda: not worker.is_running())
        assert queued(client) == 0
        assert client.post("/redact", json={"texts": [note * 9]}).json()["results"][0]["text"].count("Ada") == 0
        workers = service.children()
        client.process.send_signal(signal.SIGTERM)
        assert (client.process.wait(), client.process.stdout.read()) == (0, "")
        assert all(b" 503 " in each.recv(100) for each in stalled)
        assert not any(each.is_running() for each in workers)


def test_what_cannot_be_finished_at_sigterm_is_told_so(tagger, models):
    hurried = "from seqloom.service.limits import Limits; Limits.__init__.__kwdefaults__['seconds'] = 1"
    with serving(models / "tagger", "--no-builtin", before=hurried) as client:
        waiting = [raw_request(client, json.dumps(LARGE)) for _ in range(3)]
        wait_until(lambda: queued(client) == 3)
        psutil.Process(client.process.pid).children()[0].suspend()
        client.process.send_signal(signal.SIGTERM)
        assert all(b" 503 " in each.recv(100) for each in waiting)
        assert (client.process.wait(), client.process.stdout.read()) == (0, "")
