"""The time and memory of `derive prove` on inputs near the stated limits, each in a process of its own."""

import os
import subprocess
import sys
import time
from collections.abc import Callable


def chain(step: str, length: int = 30, letter: str = "a") -> list[str]:
    return [f"{letter}_{{{k + 1}}} = " + step.replace("#", f"{letter}_{{{k}}}") for k in range(length)]


def matrix(order: int, entry: Callable[[int, int], object]) -> str:
    return "[" + ";".join(",".join(str(entry(i, j)) for j in range(order)) for i in range(order)) + "]"


def each(pattern: str, count: int) -> list[str]:
    return [pattern.replace("#", f"{{{k}}}").replace("@", f"{{{k + 1}}}") for k in range(count)]


CASES = {
    "30 chained squares": ("a_{30} = 0", [r"a_0 \in \R", *chain("# # - #")]),
    "30 chained inverses": ("A_{30} = A_0", chain("# #' + #^{-1}", letter="A")),
    "a 95×95 determinant": (r"\det" + matrix(95, lambda i, j: (i * i + 3 * j * i + j) % 10) + " = 0", []),
    "a 90×90 definite matrix": (matrix(90, lambda i, j: 2 * (i == j)) + r" \succ 0", []),
    "2,000 summands": ("+".join(each("x_#", 2000)) + " = 0", []),
    "a power of 10,000": ("(A+B)^{10000} = (B+A)^{10000}", []),
    "30 nested derivatives": (r"\frac{d}{dx}" * 30 + r" (x^2 \log(x)/(1+x)) = 1", []),
    "195 inequalities": ("a_0 <= a_{195}", each("a_# <= a_@", 195)),
    "190 tied residuals": (r"\nabla_w \|r_0\|^2 = 0", each("r_# + r_@ = Aw", 190)),
    "200 Gaussians": (f"Var({'+'.join(each('x_#', 200))}) = 200", each("x_# ~ N(0, 1)", 200)),
    "1,200 links": (" = ".join(f"x + {k} - {k}" for k in range(1200)), []),
    "300 doubts": ("+".join(each(r"\log a_#/b_#", 300)) + " = 0", []),
    "sizes of 10⁹": ("(AB)^{-1} = A^{-1}B^{-1}", ["A, B: 1000000000 x 1000000000"]),
}


def main() -> None:
    for name, (claim, given) in CASES.items():
        command = [sys.executable, "-m", "derive", "prove", claim, *(f"--given={fact}" for fact in given)]
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, code = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        print(f"{name:26} {seconds:5.1f} s {usage.ru_maxrss / 1024:5.0f} MB   exit {code}")


if __name__ == "__main__":
    main()
