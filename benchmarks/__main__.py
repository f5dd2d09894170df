"""Every solver beside the fastest of its peers, as a Markdown table.

    python -m benchmarks [--threads N] [WORD ...]      only the cases whose names hold one of the words

Runs are interleaved, and the least time of each counts: processor time on one thread, and wall time on more.
A peer with fewer than four digits counts only if none has more. celer is a peer of the lasso where it is installed.
"""

import argparse
import time
import tracemalloc
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from benchmarks import convex, solvers
from benchmarks.solvers import Case, Job

ROUNDS, SHORTEST, SLOW = 5, 0.02, 1.0  # Seconds: a quicker job is repeated, and a slower one is timed once.


def timed(job: Job, clock: Callable[[], float]) -> tuple[float, Any]:
    start, runs = clock(), 0
    while not runs or clock() - start < SHORTEST:
        answer, runs = job(), runs + 1
    return (clock() - start) / runs, answer


def memory_share(case: Case) -> float:
    tracemalloc.start()
    case.ours()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    data = case.data
    return peak / (data.data.nbytes + data.indices.nbytes if sparse.issparse(data) else data.nbytes)


def row(case: Case, clock: Callable[[], float]) -> str:
    jobs, times, answers = {"ours": case.ours, **case.peers}, {}, {}
    for _ in range(ROUNDS):
        for name, job in jobs.items():
            if name not in times or times[name] < SLOW:
                seconds, answers[name] = timed(job, clock)
                times[name] = min(seconds, times.get(name, np.inf))
    errors = {
        name: np.abs(answers[name] - answers["ours"]).max() / np.abs(answers["ours"]).max() for name in case.peers
    }
    peer = min(case.peers, key=lambda name: (errors[name] > 1e-4, times[name]))
    digits, speed = np.clip(-np.log10(errors[peer] + 1e-16), 0, 16), times[peer] / times["ours"]
    return f"{1000 * times['ours']:,.1f} | {peer} | {speed:.2f} | {int(digits)} | {memory_share(case):.2f}"


def main(cases: dict[str, Callable[[], Case]]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    clock = time.process_time if options.threads == 1 else time.perf_counter
    warnings.simplefilter("ignore")  # The singular cases warn, as they should.
    print("| Case | Our time, ms | Fastest peer | Our speed ÷ its | Its digits | Our memory ÷ data |")
    print("|---|---:|---|---:|---:|---:|")
    for name, make in cases.items():
        if not options.words or any(word in name for word in options.words):
            case = make()
            with threadpool_limits(options.threads):
                print(f"| {name} | {row(case, clock)} |", flush=True)


if __name__ == "__main__":
    main(solvers.CASES | convex.CASES)
