"""How many proofs get a chain, and what the search for it costs beside the proof.

Run from the project's root: python -m benchmarks.working
"""

import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial

import derive
from derive import library
from derive.derivation.step import Step
from derive.prover.verdict import Verdict
from tests.claims.cases import cases


def row(name: str, makers: Sequence[Callable[[], Sequence[Verdict | Step]]]) -> str:
    start = time.process_time()
    proved = [each for make in makers for each in make() if each.verdict == "proved"]
    proving, times, chains = time.process_time() - start, [], 0
    for each in proved:
        start = time.process_time()
        chains += all(line.is_move for line in each.working)
        times.append(time.process_time() - start)
    spent = f"{statistics.median(times) * 1000:.0f} ms | {max(times):.1f} s | {sum(times) / proving:.1f}"
    return f"| {name} | {chains} of {len(proved)} | {spent} |"


def main() -> None:
    print("| Proofs | With a chain | Median | Slowest | Time ÷ proving |\n|---|---:|---:|---:|---:|")
    steps = [partial(lambda name: library.load(name).steps, name) for name in library.names()]
    print(row("The library's steps", steps))
    claims = [partial(lambda c: [derive.prove(c.claim, c.given)], case) for case in cases() if case.label == "true"]
    print(row("The true claims in `tests/claims/`", claims))


if __name__ == "__main__":
    main()
