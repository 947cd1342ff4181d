"""Requests that wait for the same work are answered together.

Nothing waits for company. A free thread takes all that has gathered, so batches grow only as the load does.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

from seqloom.parallel.threads import become_worker

Work = Callable[[list[str]], list[str]]
"""From texts to the JSON of each one's result."""

# Larger batches are no faster, and every request in one waits for all of it.
_BATCH_TEXTS = 512
_BATCH_CHARACTERS = 2**16


class _Request(NamedTuple):
    work: Work
    texts: list[str]
    answer: asyncio.Future[list[str]]


class Batcher:
    """To be used from the event loop alone."""

    def __init__(self, threads: int, on_batch: Callable[[int], None]) -> None:
        self._pool = ThreadPoolExecutor(threads, initializer=become_worker)
        self._free, self._on_batch = threads, on_batch
        self._waiting: list[_Request] = []

    async def answer(self, work: Work, texts: list[str]) -> list[str]:
        if not texts:
            return []
        request = _Request(work, texts, asyncio.get_running_loop().create_future())
        self._waiting.append(request)
        self._start()
        return await request.answer

    async def run(self, work: Callable[[], Any]) -> Any:
        """For what cannot be batched. It takes its turn on the same threads."""
        return await asyncio.get_running_loop().run_in_executor(self._pool, work)

    def _start(self) -> None:
        while self._free and self._waiting:
            batch = self._take()
            texts = [text for request in batch for text in request.texts]
            self._free -= 1
            self._on_batch(len(texts))
            running = asyncio.get_running_loop().run_in_executor(self._pool, batch[0].work, texts)
            running.add_done_callback(partial(self._finish, batch))

    def _take(self) -> list[_Request]:
        """The oldest request, and those like it that fit."""
        batch, others, texts, characters = list[_Request](), [], 0, 0
        for request in self._waiting:
            if request.work is self._waiting[0].work:
                texts, characters = texts + len(request.texts), characters + sum(map(len, request.texts))
                if not batch or (texts <= _BATCH_TEXTS and characters <= _BATCH_CHARACTERS):
                    batch.append(request)
                    continue
            others.append(request)
        self._waiting = others
        return batch

    def _finish(self, batch: list[_Request], running: asyncio.Future[list[str]]) -> None:
        self._free += 1
        self._start()
        start, error = 0, running.exception()
        for _, texts, answer in batch:
            if error and not answer.done():
                answer.set_exception(error)
            elif not answer.done():
                answer.set_result(running.result()[start : start + len(texts)])
            start += len(texts)
