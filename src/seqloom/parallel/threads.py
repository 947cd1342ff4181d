"""Work spread over threads, with its results in order.

ONNX Runtime and NumPy let go of Python's lock while they compute, so one thread tokenizes while others run the network.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from seqloom.errors import InputError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_this_thread = threading.local()


def usable_threads(threads: int | None) -> int:
    """The number asked for or, by default, every core that this process may run on."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if threads < 1:
        raise InputError(f"--threads: {threads} is too few. Give 1 or more.")
    return threads


def map_in_threads(
    work: Callable[[_Item], _Result], items: Iterable[_Item], *, threads: int, ahead: int
) -> Iterator[_Result]:
    """Like `map`, reading at most `ahead` items beyond the results taken.

    Only the outermost call with several items starts threads, so a lone long text has them all for its batches.
    """
    if min(threads, ahead) == 1 or hasattr(_this_thread, "is_worker"):
        yield from map(work, items)
    else:
        start = partial(ThreadPoolExecutor, threads, initializer=become_worker)
        yield from in_order(work, work, items, start, ahead=min(ahead, 2 * threads))


def become_worker() -> None:
    _this_thread.is_worker = True


def in_order(
    here: Callable[[_Item], _Result],
    in_pool: Callable[[_Item], _Result],
    items: Iterable[_Item],
    start: Callable[[], Executor],
    *,
    ahead: int,
) -> Iterator[_Result]:
    """A lone item is done `here`. A second one starts the pool."""
    waiting: list[_Item] = []
    running: deque[Future[_Result]] = deque()
    pool = None
    try:
        failure = None
        try:
            for item in items:
                waiting.append(item)
                if pool is None and len(waiting) > 1:
                    pool = start()
                if pool is not None:
                    running.extend(pool.submit(in_pool, each) for each in waiting)
                    waiting.clear()
                if len(running) >= ahead:
                    if running[0].exception():  # a fault of the work, not of reading: nothing may follow it
                        break
                    yield running.popleft().result()
        except InputError as error:  # the items before a bad one still get their results
            failure = error
        yield from map(here, waiting)
        while running:
            yield running.popleft().result()
        if failure is not None:
            raise failure
    finally:
        if pool is not None:
            pool.shutdown(cancel_futures=True)
