"""The service under load, beside the library's own batches. The clients run on the same machine."""

import asyncio
import json
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle

import aiohttp
import numpy as np
import psutil

from benchmarks.bench import Bench, timed
from benchmarks.corpora import as_raw_text
from benchmarks.page import Table

_CORPUS = "conll2003"
# Clients, sentences in a request, seconds.
_LOADS = [(1, 1, 5), (64, 1, 10), (1, 32, 5), (64, 32, 30), (600, 32, 10), (64, 32, 5)]


def service(bench: Bench) -> Table:
    splits = bench.splits(_CORPUS)
    texts = [as_raw_text(example).text for example in splits.read(splits.test)]
    model = bench.load(_CORPUS)
    library = len(texts) / min(timed(model.predict, texts)[1] for _ in range(8))

    header = ["Clients", "Sentences a request", "Seconds", "Sentences a second", "Against the library"]
    table = [[*header, "p50, ms", "p99, ms", "Refused", "Errors", "MB after a fifth, and at the end"]]
    with _serving(bench) as (server, address):
        for clients, size, seconds in _LOADS:
            starts = range(0, len(texts) - size, size)
            bodies = [json.dumps({"texts": texts[start : start + size]}).encode() for start in starts]
            waits, statuses, memory, took = asyncio.run(_load(f"{address}/predict", bodies, clients, seconds, server))
            speed = size * len(waits) / took
            cells = [clients, size, seconds, f"{round(speed, -1):,.0f}", f"{speed / library:.2f}"]
            cells += [f"{wait:,.1f}" for wait in 1000 * np.percentile(waits, [50, 99])]
            cells += [f"{statuses[503]:,}", statuses.total() - statuses[200] - statuses[503], ", ".join(memory)]
            table.append(list(map(str, cells)))
    return table


def fairness(bench: Bench) -> Table:
    splits = bench.splits(_CORPUS)
    texts = [as_raw_text(example).text for example in splits.read(splits.test)]
    small = [json.dumps({"texts": [text]}).encode() for text in texts]
    large = {"Nothing": "", "950 KB of prose": (" ".join(texts) * 5)[:950_000], "950 KB of `1-`": "1-" * 475_000}

    async def beside(address: str, text: str, server: psutil.Process) -> list[float]:
        other = _load(f"{address}/redact", [json.dumps({"texts": [text]}).encode()], bool(text), 3600, server)
        running = asyncio.ensure_future(other)
        try:
            return (await _load(f"{address}/predict", small, 1, 8, server))[0]
        finally:
            running.cancel()

    with _serving(bench) as (server, address):
        waits = {
            name: np.percentile(asyncio.run(beside(address, text, server)), [50, 99]) for name, text in large.items()
        }
    rows = (
        [name, *(f"{1000 * each:.1f}" for each in own), f"{own[1] / waits['Nothing'][0]:.1f}"]
        for name, own in waits.items()
    )
    return [["Beside requests to redact", "p50, ms", "p99, ms", "p99 against the p50 alone"], *rows]


@contextmanager
def _serving(bench: Bench) -> Iterator[tuple[psutil.Process, str]]:
    command = [
        sys.executable,
        "-m",
        "seqloom",
        "serve",
        bench.train(_CORPUS).folder,
        "--port=0",
        f"--threads={bench.threads}",
    ]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield server, re.search(r"http://\S+", server.stderr.readline())[0]
        finally:
            server.terminate()


async def _load(url: str, bodies: list[bytes], clients: int, seconds: int, server: psutil.Process) -> tuple:
    waits, statuses, memory, unsent, started = [], Counter(), [], cycle(bodies), time.perf_counter()

    async def client(session: aiohttp.ClientSession) -> None:
        while (sent := time.perf_counter()) < started + seconds:
            try:
                async with session.post(url, data=next(unsent)) as response:
                    await response.read()
            except aiohttp.ClientError:
                statuses["broken"] += 1
                continue
            statuses[response.status] += 1
            if response.status == 200:
                waits.append(time.perf_counter() - sent)
            await asyncio.sleep(int(response.headers.get("Retry-After", 0)))

    async def watch() -> None:
        for share in (0.2, 0.8):
            await asyncio.sleep(share * seconds)
            memory.append(f"{server.memory_info().rss / 1e6:.0f}")

    connector, headers = aiohttp.TCPConnector(limit=0), {"Content-Type": "application/json"}
    async with aiohttp.ClientSession(connector=connector, headers=headers) as session:
        await asyncio.gather(watch(), *(client(session) for _ in range(clients)))
    return waits, statuses, memory, time.perf_counter() - started
