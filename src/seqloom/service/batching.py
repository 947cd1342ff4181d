"""Requests that wait for the same work are answered together.

Nothing waits for company. A free thread takes all that has gathered, so batches grow only as the load does. Nor does a
request wait behind a far larger one: each size has a queue of its own, and the larger ones give way.
"""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

from seqloom.parallel.threads import become_worker
from seqloom.service.answering import Job
from seqloom.service.worker import Work, Worker

SMALL, MEDIUM = 2**12, 2**16
"""The most characters in such a request."""
# Larger batches are no faster, and every request in one waits for all of it.
_BATCH_TEXTS = 512
_BATCH_CHARACTERS = 2**16


class _Request(NamedTuple):
    job: Job
    texts: list[str]
    characters: int
    answer: asyncio.Future[list[str]]


class Batcher:
    """To be used from the event loop alone."""

    def __init__(self, work: Work, threads: int, on_batch: Callable[[int], None]) -> None:
        self._workers = [[Worker(work, niceness) for _ in range(threads)] for niceness in (10, 19)]
        self._queues = [_Queue([work] * threads, on_batch), *(_Queue(own, on_batch) for own in self._workers)]

    async def answer(self, job: Job, texts: list[str]) -> list[str]:
        if not texts:
            return []
        request = _Request(job, texts, sum(map(len, texts)), asyncio.get_running_loop().create_future())
        self._queues[(request.characters > SMALL) + (request.characters > MEDIUM)].add(request)
        return await request.answer

    async def run(self, work: Callable[[], Any]) -> Any:
        """For what cannot be batched. It takes its turn among the small requests."""
        return await asyncio.get_running_loop().run_in_executor(self._queues[0].pool, work)

    def close(self) -> None:
        for worker in (each for own in self._workers for each in own):
            worker.stop()


class _Queue:
    def __init__(self, workers: Sequence[Work], on_batch: Callable[[int], None]) -> None:
        self.pool = ThreadPoolExecutor(len(workers), initializer=become_worker)
        self._free, self._on_batch = list(workers), on_batch
        self._waiting: list[_Request] = []

    def add(self, request: _Request) -> None:
        self._waiting.append(request)
        if self._free and len(self._waiting) == 1:
            # Those that arrived in this turn of the loop can still join it.
            asyncio.get_running_loop().call_soon(self._start)

    def _start(self) -> None:
        while self._free and (batch := self._take()):
            texts, worker = [text for request in batch for text in request.texts], self._free.pop()
            self._on_batch(len(texts))
            running = asyncio.get_running_loop().run_in_executor(self.pool, worker, batch[0].job, texts)
            running.add_done_callback(partial(self._finish, batch, worker))
            # Such a request is alone in its batch. A medium one ends sooner than a new process could start.
            if isinstance(worker, Worker) and batch[0].characters > MEDIUM:
                batch[0].answer.add_done_callback(partial(_stop_if_abandoned, worker, running))

    def _take(self) -> list[_Request]:
        """The oldest request whose client is still there, and those like it that fit."""
        batch, others, texts, characters = list[_Request](), [], 0, 0
        for request in self._waiting:
            if request.answer.done():
                continue
            if not batch or request.job == batch[0].job:
                texts, characters = texts + len(request.texts), characters + request.characters
                if not batch or (texts <= _BATCH_TEXTS and characters <= _BATCH_CHARACTERS):
                    batch.append(request)
                    continue
            others.append(request)
        self._waiting = others
        return batch

    def _finish(self, batch: list[_Request], worker: Work, running: asyncio.Future[list[str]]) -> None:
        self._free.append(worker)
        self._start()
        start, error = 0, running.exception()
        for _, texts, _, answer in batch:
            if error and not answer.done():
                answer.set_exception(error)
            elif not answer.done():
                answer.set_result(running.result()[start : start + len(texts)])
            start += len(texts)


def _stop_if_abandoned(worker: Worker, running: asyncio.Future[Any], answer: asyncio.Future[Any]) -> None:
    if answer.cancelled() and not running.done():
        worker.stop()
