"""The time to check a chapter of 50 equations, and a book of ten such chapters, each in a process of its own.

Run from the project's root: python -m benchmarks.notes
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.claims import process, seconds

# Ten equations, one of them with a slip. Each copy has its own weight, so that no verdict can be reused.
SECTION = r"""
## Ridge regression with weight %k

Let $X$ be an $n \times p$ matrix with rows $x_i^T$, let $y \in \mathbb{R}^n$, and let $\lambda > 0$. Define
$$\begin{aligned}
J(w) &= \sum_{i=1}^n (y_i - x_i^Tw)^2 + %k \lambda \sum_{j=1}^p w_j^2 \\
&= \|y - Xw\|^2 + %k \lambda \|w\|^2 \\
&= (y - Xw)^T(y - Xw) + %k \lambda w^Tw \\
&= y^Ty - 2w^TX^Ty + w^T(X^TX + %k \lambda I)w.
\end{aligned}$$
Its gradient is
$$\begin{aligned}
\nabla J(w) &= 2X^T(Xw - y) + %k \lambda w \\
&= 2(X^TX + %k \lambda I)w - 2X^Ty.
\end{aligned}$$
Setting the gradient to zero gives
$$(X^TX + %k \lambda I)\hat w = X^Ty,$$
and therefore
$$\hat w = (X^TX + %k \lambda I)^{-1}X^Ty = X^T(XX^T + %k \lambda I)^{-1}y.$$
The Hessian is
$$\nabla^2 J(w) = 2(X^TX + %k \lambda I).$$
"""


def check(sections: int) -> tuple[float, Counter]:
    with tempfile.TemporaryDirectory() as folder:
        path, printed = Path(folder, "notes.md"), []
        path.write_text("".join(SECTION.replace("%k", str(k + 2)) for k in range(sections)), encoding="utf-8")
        command = [sys.executable, "-m", "derive", "check", "--json", str(path)]
        time = seconds(lambda: printed.append(subprocess.run(command, capture_output=True, check=False).stdout))
    return time, Counter(finding["verdict"] for finding in json.loads(printed[0]))


def main() -> None:
    peer = min(seconds(process, "-c", "import sympy") for _ in range(3))
    print("| Equations | Time | Times `import sympy` | Verdicts |\n|---|---|---|---|")
    for sections in (5, 50):
        time, verdicts = check(sections)
        tally = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common() if verdict != "assumed")
        print(f"| {10 * sections} | {time:.1f} s | {time / peer:.1f} | {tally} |")


if __name__ == "__main__":
    main()
