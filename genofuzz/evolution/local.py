"""Local worker processes that fail one at a time, and that never outlive the run."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor, cpu_count

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


class WorkerDied(Exception):
    pass


class TimedOut(Exception):
    pass


class LocalPool(Executor):
    """Each thread of ours drives a loky pool of one. In a shared pool, one death would fail every task in it."""

    def __init__(self, jobs: int, prepare: Callable[[], object], timeout: float | None) -> None:
        self.jobs = cpu_count() if jobs < 0 else jobs
        self._prepare, self._timeout = prepare, timeout
        self._threads = ThreadPoolExecutor(self.jobs)
        self._workers: dict[int, tuple[Any, int]] = {}
        self._lock, self._closed = threading.Lock(), False

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        return self._threads.submit(self._run, function, *arguments)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        with self._lock:
            self._closed = True
        for thread in list(self._workers):
            self._end(thread)
        self._threads.shutdown(wait, cancel_futures=cancel_futures)

    def _run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        thread = threading.get_ident()
        try:
            worker = self._workers[thread][0] if thread in self._workers else self._start(thread)
            return worker.submit(function, *arguments).result(self._timeout)
        except (BrokenExecutor, TimeoutError) as error:
            self._end(thread)
            raise TimedOut if isinstance(error, TimeoutError) else WorkerDied from None

    def _start(self, thread: int) -> Any:
        with self._lock:
            if self._closed:
                raise WorkerDied
            worker = ProcessPoolExecutor(1, env={name: os.environ.get(name, "1") for name in _THREAD_LIMITS})
            self._workers[thread] = worker, 0
            started = worker.submit(_tie_to, os.getpid())
        self._workers[thread] = worker, started.result()
        worker.submit(self._prepare).result()
        return worker

    def _end(self, thread: int) -> None:
        worker, group = self._workers.pop(thread, (None, 0))
        _kill(group)
        if worker:
            worker.shutdown(kill_workers=not hasattr(os, "killpg"))


def _tie_to(parent: int) -> int:
    """Give this worker a process group, out of reach of Ctrl-C, and end that group when the parent is gone."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        _kill(os.getpid())

    if not hasattr(os, "setpgid"):
        return 0
    os.setpgid(0, 0)
    threading.Thread(target=watch, daemon=True).start()
    return os.getpid()


def _kill(group: int) -> None:
    """End a worker, and any program that the fitness started."""
    if group:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signal.SIGKILL)
