"""Terms as people write them."""

import re

import pytest
import ziamath

from derive.notation import latex, read, unicode
from derive.terms import Term, build

GIVEN = ["X: n x p, y: n, w: p, A: n x n", r"\lambda > 0, \sigma^2 > 0"]
PRINTED = [
    ("||y - Xw||^2", "‖y − Xw‖²", r"\lVert y - X w \rVert^{2}"),
    ("inv(X'X + lambda I) X'y", "(XᵀX + λI)⁻¹Xᵀy", r"(X^{\top} X + \lambda I)^{-1} X^{\top} y"),
    ("y - (y - Xw)", "y − (y − Xw)", "y - (y - X w)"),
    ("A (y'y) A", "A(yᵀy)A", r"A (y^{\top} y) A"),
    (r"(\sigma^2)^2 / (2n)", "σ⁴/(2n)", r"\frac{\sigma^{4}}{2 n}"),
    (r"(w^*)' \hat w_0", "w*ᵀŵ₀", r"(w^{\ast})^{\top} \hat{w}_{0}"),
    (r"A \succ 0", "A ≻ 0", r"A \succ 0"),
    (r"\lambda \geq 0", "λ ≥ 0", r"\lambda \geq 0"),
    ("2 tr(I_p)", "2 tr(I_p)", r"2 \, \mathrm{tr}(I_{p})"),
    (r"\mathbf 1_n' \mathbf 1", "𝟏ₙᵀ𝟏ₙ", r"\mathbf{1}_{n}^{\top} \mathbf{1}_{n}"),
    (r"(\sum_i x_i)'w", "(∑ᵢ xᵢ)ᵀw", r"\left( \sum_{i=1}^{n} x_{i} \right)^{\top} w"),
    ("[A, X]", "[A, X]", r"\begin{bmatrix} A & X \end{bmatrix}"),
    (r"\nabla_w w'w", "∇_w (wᵀw)", r"\nabla_{w} (w^{\top} w)"),
    (
        "argmin_w w'w s.t. Xw = y",
        "argmin_w wᵀw s.t. Xw = y",
        r"\arg\min_{w} w^{\top} w \quad \text{subject to} \quad X w = y",
    ),
    ("y ~ N(0, A)", "y ~ N(0, A)", r"y \sim \mathcal{N}(0, A)"),
    (r"1/\log(\lambda)", "1/log(λ)", r"\frac{1}{\log(\lambda)}"),
    (r"1/(q \cdot (1 - q))", "1/(q(1 − q))", r"\frac{1}{q (1 - q)}"),
    ("E[y]", "E[y]", r"\mathbb{E}[y]"),
]


@pytest.mark.parametrize(("text", "as_unicode", "as_latex"), PRINTED)
def test_printed(text, as_unicode, as_latex):
    (item,) = read([text], GIVEN).items
    formula = item if isinstance(item, Term) else item[0]
    assert (unicode(formula), latex(formula)) == (as_unicode, as_latex)
    assert "<svg" in ziamath.Latex(as_latex).svg()


def test_letters_that_would_spell_a_word_are_parted():
    assert unicode(build.mul(*map(build.symbol, "trmu"))) == "t rm u"


@pytest.mark.parametrize("name", [r"\input{/x}", "a}$<b>", "x_}\\end", "%\n#&~^", "名", "_", "a__b", "x_^2", "^2"])
def test_a_name_cannot_break_out_of_latex(name):
    shown = latex(build.symbol(name))
    assert set(re.findall(r"\\[A-Za-z]*", shown)) <= {r"\text", r"\mathrm"}
    assert re.fullmatch(r"[\w\\{}()+,.^ -]+", shown, re.ASCII)
    assert shown.count("{") == shown.count("}")
