"""A title, prose and symbol names that would be markup in one format or another."""

from pathlib import Path

from sympy import MatrixSymbol, symbols

from derive import Derivation, SquaredNorm

text = Path(__file__).with_name("markup.txt").read_text(encoding="utf-8").strip()
n, p = symbols("n p", integer=True, positive=True)
X, y, w = MatrixSymbol(r"<i>$\X", n, p), MatrixSymbol("y%`", n, 1), MatrixSymbol("w", p, 1)

d = Derivation(text, about=text, given=[X, y])
fit = d.minimize(SquaredNorm(y - X * w), over=w)
fit.gradient(reason=text)
fit.stationary()
fit.optimal()
fit.closed_form()
d.slip("f(w) = 0", text)
