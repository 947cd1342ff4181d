"""A job's chunks as Ray Data, with their answers in order.

This process still reads and writes the files, so the output is the same as without Ray, and the machines need share
no folder. Ray runs a chunk again if its worker dies.
"""

import io
import logging
import os
import pickle
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import lru_cache, partial
from itertools import chain, islice
from typing import Any

from seqloom.errors import InputError, require_extra
from seqloom.parallel.threads import become_worker, in_order

# A dataset is made from a list, so the input goes in waves, and the next is read while one is worked on.
_CHUNKS_FOR_A_CORE = 16
_CONNECT_SECONDS = 10


def map_on_ray(
    work: Callable[[Any], Any], chunks: Iterator[Any], *, address: str, cores: int, pack: Callable[[Any], Any]
) -> Iterator[Any]:
    """`pack` says how to pickle any part of `work` that would otherwise lean on this machine's files."""
    require_extra("--ray", "ray", ["ray", "pandas", "pyarrow"])
    with _connected(address, cores) as ray:
        packed = io.BytesIO()
        _Packer(packed, pack).dump(work)
        run = partial(_run_wave, ray, ray.put(packed.getvalue()))

        def wave() -> list[bytes]:
            size = _CHUNKS_FOR_A_CORE * max(int(ray.cluster_resources().get("CPU", 0)), 1)
            return list(map(pickle.dumps, islice(chunks, size)))

        waves = in_order(run, run, iter(wave, []), partial(ThreadPoolExecutor, 1), ahead=2)
        for answer in map(pickle.loads, chain.from_iterable(waves)):
            if isinstance(answer, InputError):
                raise answer
            yield answer


class _Packer(pickle.Pickler):
    def __init__(self, file: io.BytesIO, pack: Callable[[Any], Any]) -> None:
        super().__init__(file)
        self._pack = pack

    def reducer_override(self, value: Any) -> Any:
        return self._pack(value) or NotImplemented


def _run_wave(ray: Any, work: Any, chunks: list[bytes]) -> list[bytes]:
    dataset = ray.data.from_items([{"chunk": chunk} for chunk in chunks], override_num_blocks=len(chunks))
    return [row["answer"] for row in dataset.map(_answer, fn_kwargs={"work": work}).take_all()]


def _answer(row: dict[str, bytes], work: Any) -> dict[str, bytes]:
    try:
        answer = _unpacked(work)(pickle.loads(row["chunk"]))
    except InputError as error:
        answer = error
    return {"answer": pickle.dumps(answer)}


@lru_cache(maxsize=1)
def _unpacked(work: Any) -> Any:
    """Once in each worker."""
    import ray

    become_worker()
    return pickle.loads(ray.get(work))


@contextmanager
def _connected(address: str, cores: int) -> Iterator[Any]:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address == "local":
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on any system, this keeps Ray to loopback
    elif address != "auto":
        _check_reachable(address)
    import ray
    import ray.data

    options: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    if address == "local":
        options |= {"num_cpus": cores, "num_gpus": 0, "include_dashboard": False}
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        try:
            with _through_proxy(f"http://127.0.0.1:{deaf.getsockname()[1]}") if address == "local" else nullcontext():
                ray.init(address, **options)
        except (ConnectionError, RuntimeError, ValueError) as error:
            raise InputError(f"--ray {address}: cannot join a cluster: {error}") from error
        try:
            logging.getLogger("ray.data").setLevel(logging.ERROR)
            context = ray.data.DataContext.get_current()
            context.execution_options.preserve_order, context.enable_progress_bars = True, False
            yield ray
        finally:
            ray.shutdown()


@contextmanager
def _through_proxy(proxy: str) -> Iterator[None]:
    """Even with no dashboard and no usage reports, Ray asks three clouds' metadata addresses which of them it is on.

    The processes that start in here inherit a proxy, on a port that we hold and never listen on.
    """
    names = [f"{scheme}_proxy" for scheme in ("http", "https", "no")]
    before = {name: os.environ.pop(name) for name in (*names, *map(str.upper, names)) if name in os.environ}
    os.environ.update(http_proxy=proxy, https_proxy=proxy)
    try:
        yield
    finally:
        del os.environ["http_proxy"], os.environ["https_proxy"]
        os.environ.update(before)


def _check_reachable(address: str) -> None:
    """Ray itself would go on trying for many minutes."""
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16) or "/" in host:
        raise InputError(f"--ray {address}: give 'local', 'auto', or the head's HOST:PORT, as `ray start` prints it.")
    try:
        socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
    except OSError as error:
        raise InputError(
            f"--ray {address}: nothing answers there ({error.strerror or error}). Check that the head is running."
        ) from error
