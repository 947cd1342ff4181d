"""Work spread over processes, with its results in order.

Threads share Python's lock, so they gain little where the network is small. Processes gain in full, but each takes
half a second to start. Only commands use them: a library that starts processes surprises the program around it.
"""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from seqloom.errors import InputError
from seqloom.parallel.threads import become_worker, in_order, map_in_threads

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

ITEMS_BEFORE_PROCESSES = 8
_MOST_ON_WINDOWS = 61  # a larger pool is refused there

_work: Callable[[Any], Any]


def map_in_processes(
    work: Callable[[_Item], _Result], items: Iterable[_Item], *, threads: int, ahead: int
) -> Iterator[_Result]:
    """Like `map_in_threads`, but all after the first few items go to processes, each with a pickled copy of `work`."""
    items, count = iter(items), min(threads, ahead, _MOST_ON_WINDOWS if sys.platform == "win32" else threads)
    yield from map_in_threads(work, islice(items, ITEMS_BEFORE_PROCESSES), threads=threads, ahead=ahead)
    if count == 1:
        yield from map(work, items)
        return
    try:
        yield from in_order(work, _call, items, partial(_start, work, count), ahead=min(ahead, 2 * threads))
    except BrokenExecutor as error:
        raise InputError(
            "A worker process was killed, perhaps for want of memory. Run the command again, with fewer --threads."
        ) from error


def _start(work: Callable[[Any], Any], count: int) -> Executor:
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    # A forked copy of a process that has run threads may hang.
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _begin, (work,))


def _begin(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    become_worker()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's workers would wait for ever on a parent that was killed."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _call(item: Any) -> Any:
    return _work(item)
