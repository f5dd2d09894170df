"""Sharing independent jobs among the processor's cores."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from derive.garbage import collect_old_garbage_rarely

Made = TypeVar("Made")


class Workers(NamedTuple):
    pool: Executor | None

    def map(self, function: Callable[..., Made], *jobs: Sequence[Any], sizes: Sequence[float] = ()) -> Iterator[Made]:
        """The results in order. Every second job to start is one of the largest, lest one core end alone."""
        if self.pool is None:
            return map(function, *jobs)
        arguments = list(zip(*jobs, strict=True))
        in_turn = range(len(arguments))
        by_size = sorted(in_turn, key=lambda k: -sizes[k]) if sizes else in_turn
        order = dict.fromkeys(k for pair in zip(in_turn, by_size, strict=True) for k in pair)
        futures = {k: self.pool.submit(function, *arguments[k]) for k in order}
        return (futures.pop(k).result() for k in in_turn)


@contextmanager
def workers(most: int) -> Iterator[Workers]:
    """A worker takes half a second to start, and `most` is how many the jobs would repay."""
    if (count := min(core_count(), most, 61)) < 2:  # Windows can wait on no more.
        yield Workers(None)
        return
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _prepare_worker)
    try:
        yield Workers(pool)
    except BaseException:
        for worker in multiprocessing.active_children():  # Nobody will read what they are working on.
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _prepare_worker() -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Workers that each start a pool of BLAS threads would only contend.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears it too, and stops them.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    collect_old_garbage_rarely()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
