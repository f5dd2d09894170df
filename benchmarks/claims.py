"""The time to a verdict, and that of a whole `derive prove` process against importing SymPy.

Run from the project's root: python -m benchmarks.claims
"""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable

import derive
from tests.claims.cases import cases

RUNS = 15


def seconds(job: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - start


def answer(claim: str, given: list[str]) -> object:
    """The verdict, with its repairs. `benchmarks.working` times the working."""
    return derive.prove(claim, given).repairs


def process(*arguments: str) -> None:
    subprocess.run([sys.executable, *arguments], capture_output=True, check=True)


def main() -> None:
    answer("A = A", [])
    times = [seconds(answer, case.claim, case.given) for case in cases() if case.label != "ask"]
    commands = ("-m", "derive", "prove", "(AB)^T = B^T A^T"), ("-c", "import sympy")
    ours, peer = map(
        statistics.median, zip(*([seconds(process, *c) for c in commands] for _ in range(RUNS)), strict=True)
    )
    print("| Measure | Result |\n|---|---|")
    print(f"| Median of {len(times)} claims | {statistics.median(times) * 1000:.0f} ms |")
    print(f"| Slowest claim | {max(times):.1f} s |")
    print(f"| A whole `derive prove` process | {ours:.2f} s, {ours / peer:.2f} times `import sympy` |")


if __name__ == "__main__":
    main()
