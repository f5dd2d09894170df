"""Sharing independent jobs among the processor's cores."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any


@contextmanager
def workers(most: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """Gives a `map`. A worker takes half a second to start, and `most` is how many the jobs would repay."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if (count := min(cores, most, 61)) < 2:  # Windows can wait on no more.
        yield map
        return
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _prepare_worker)
    try:
        yield pool.map
    except BaseException:
        for worker in multiprocessing.active_children():  # Nobody will read what they are working on.
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare_worker() -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Workers that each start a pool of BLAS threads would only contend.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears it too, and stops them.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.set_threshold(100_000)  # As in the parent.


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
