"""A process for large requests. In a thread, one would hold Python's lock for seconds, and could not be stopped."""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from seqloom.errors import InputError

Work = Callable[[Any, list[str]], list[str]]
_PROGRAM = "import sys; sys.path[:] = sys.argv[2:]; from seqloom.service.worker import main; main(int(sys.argv[1]))"


class Worker:
    """Its process starts when it is first needed, and yields the processor by `niceness`."""

    def __init__(self, work: Work, niceness: int) -> None:
        self._work, self._niceness = work, niceness
        self._process: subprocess.Popen[bytes] | None = None

    def __call__(self, job: Any, texts: list[str]) -> list[str]:
        if self._process is None or self._process.poll() is not None:
            command = [sys.executable, "-c", _PROGRAM, str(self._niceness), *sys.path]
            # In a group of its own, since at Ctrl-C the service finishes what is in flight.
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0)
            try:
                self._ask(self._work)
            except InputError:  # the model's folder has been replaced, so only this process has the model
                self.stop()
                return self._work(job, texts)
        return self._ask((job, texts))

    def _ask(self, question: Any) -> Any:
        assert self._process and self._process.stdin and self._process.stdout
        pickle.dump(question, self._process.stdin)
        self._process.stdin.flush()
        if isinstance(answer := pickle.load(self._process.stdout), Exception):
            raise answer
        return answer

    def stop(self) -> None:
        """From any thread. The call that is running fails, and the next starts afresh."""
        if process := self._process:
            process.kill()
            process.wait()


def main(niceness: int) -> None:
    if hasattr(os, "nice"):
        os.nice(niceness)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # the service gets that too, and ends this when it is done
    work: Work | None = None
    with suppress(EOFError, BrokenPipeError):  # the service has gone
        while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
            try:
                question = pickle.load(sys.stdin.buffer)
                work, answer = (question, None) if work is None else (work, work(*question))
            except Exception as error:
                answer = error if isinstance(error, InputError) else RuntimeError(type(error).__name__)  # type: ignore[assignment]
            pickle.dump(answer, sys.stdout.buffer)
            sys.stdout.buffer.flush()
