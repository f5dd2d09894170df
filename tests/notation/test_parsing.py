"""Text to syntax trees."""

import pytest

from derive.notation import parse, read
from derive.notation.syntax import Kind, application, clauses, links, symbol_name
from derive.terms import InputError

SPELLINGS = {
    "transpose(A)": [
        *("A^T", "A^t", "A'", "A.T", "Aᵀ", "A′", "A’", "A^⊤", "$A^T$", "A^T.", "𝐀ᵀ", "{A}^{T}", r"A^\top"),
        *(r"A^{\mathsf T}", r"A^\intercal", r"A^{\prime}", r"A^\mathrm{T}", r"A^{\text{T}}", r"{\bf A}^{\rm T}"),
        *(r"\mathbf A^{\operatorname{T}}", r"A^{\!\top}", r"A^{\scriptscriptstyle T}"),
    ],
    "transpose(inv(A))": ["A^{-T}", "A^-T", "A⁻ᵀ", r"A^{-\top}", r"A^{-\mathsf{T}}", "A^{−T}"],
    "power(A, neg(1))": ["A^{-1}", "A^-1", "A⁻¹", "A**-1", "A^{−1}"],
    "pinv(A)": ["A^+", "A⁺", r"A^\dagger", "A†", "A^{+}"],
    "power(norm(x, 2), 2)": [
        *(r"\|x\|_2^2", r"\|x\|^2_2", "||x||_2^2", "‖x‖₂²", r"\lVert x \rVert_{2}^{2}", r"\Vert x\Vert_2^2"),
        *(r"\parallel x \parallel_2^2", r"\left\| x \right\|_2^2", r"\bigl\|x\bigr\|_2^2", r"\norm{x}_2^2"),
    ],
    "beta_hat": [r"\hat\beta", r"\hat{\bm\beta}", r"\boldsymbol{\hat{\beta}}", r"\widehat{\beta}", "β̂", "beta_hat"],
    "beta_hat_ols": [r"\hat\beta_{ols}", r"\hat{\beta}^\text{ols}", "beta_hat_ols", r"\hat{\beta_{\mathrm{ols}}}"],
    "w_hat": ["ŵ", "w\u0302", r"\hat w"],
    "w_star": ["w^*", r"w^\star", r"w^{\ast}", "w*", "w_star"],
    "x_0": ["x_0", "x₀", "x0", "x_{0}", "x^{(0)}"],
    "x_i": ["x_i", "xᵢ", "x^{(i)}", "x^(i)", "x⁽ⁱ⁾"],
    "epsilon": [r"\epsilon", r"\varepsilon", "ε", "ϵ", "epsilon"],
    "fraction(1, 2)": [r"\frac12", r"\frac{1}{2}", r"\tfrac 1 2", "½", r"{1 \over 2}"],
    "product(X, b)": ["Xb", "X b", "X*b", "X @ b", r"X\cdot b", r"\mathbf{Xb}", "X\u00a0b", r"X\,b", "X~b"],
    "product(X, beta)": [r"X\beta", "Xβ", "X beta", "Xbeta"],
    "tr(group(A))": ["tr(A)", r"\operatorname{Tr}\left[A\right]", r"\mathrm{trace}\{A\}", r"\tr(A)"],
    "E(group(x))": ["E[x]", r"\mathbb{E}[x]", r"\E(x)", r"\mathrm{E}\{x\}", "𝔼[x]"],
    "N(y, m, S)": ["N(y; m, S)", "N(y | m, S)", r"\mathcal{N}(y \mid m, S)"],
    "inner(a, b)": ["<a, b>", "⟨a, b⟩", r"\langle a, b \rangle", r"\left< a, b \right>"],
    "derivative(f, w)": [
        *(r"\nabla_w f", "∇_w f", r"\frac{\partial f}{\partial w}", r"\frac{\partial}{\partial w} f", "∂f/∂w"),
        *(r"\frac{\mathrm{d}f}{\mathrm{d}w}", "d/dw f", r"\partial_w f", r"\nabla_{\mathbf w} f"),
    ],
    "argmin(f, w)": [
        *("argmin_w f", r"\arg\min_w f", r"\underset{w}{\arg\min} f", r"\operatorname*{arg\,min}_{w} f"),
        *(r"\mathop{\mathrm{argmin}}\limits_w f", r"\arg\underset{w}{\min} f", "arg min_w f"),
    ],
    "sum[i](x_i)": [r"\sum_i x_i", r"\sum x_i", "Σxᵢ", "∑ᵢ xᵢ", "sum_i x_i"],
    "sum[i](x_i, n)": [r"\sum_{i=1}^n x_i", r"\sum\limits^{n}_{i = 1} x_i", r"\sum_{i=0}^{n-1} x_i", "Σᵢ₌₁ⁿ xᵢ"],
    "block(A, B, C, D)": [
        "[A, B; C, D]",
        r"\begin{bmatrix} A & B \\ C & D \end{bmatrix}",
        r"\begin{array}{c|c} A & B \\ \hline C & D \\ \end{array}",
    ],
    "chain[∈](X, set[R](n, p))": [
        *(r"X \in \mathbb{R}^{n \times p}", r"X \in \R^{n\times p}", "X: n x p", "X: nxp", "X: n×p", "X ∈ ℝⁿˣᵖ"),
        *("X in R^(n x p)", "X: (n, p)", r"X \in \mathbb R^{n,p}"),
    ],
    "chain[:=](H, A)": ["H := A", r"H \coloneqq A", r"H \triangleq A", r"H \overset{\text{def}}{=} A", "H ≔ A"],
    "chain[≥](a, b)": ["a >= b", "a ≥ b", r"a \geq b", r"a \overset{(1)}{\ge} b"],
}

GROUPING = [
    (r"\mathbf{bc}^T", "product(b, transpose(c))"),
    ("-x^2", "neg(power(x, 2))"),
    ("x^2y", "product(power(x, 2), y)"),
    ("K_kH_k", "product(K_k, H_k)"),
    ("x_iyz_j", "product(x_i, y, z_j)"),
    ("x_iy_i", "product(x_i, y_i)"),
    (r"\sigma^2_n", "power(sigma_n, 2)"),
    (r"\log 2\pi + 1", "add(log(product(2, pi)), 1)"),
    (r"\det A \det B", "product(det(A), det(B))"),
    (r"\log|A| B", "product(log(bars(A)), B)"),
    ("|A||B|", "product(bars(A), bars(B))"),
    ("||x||||y||", "product(norm(x), norm(y))"),
    ("tr(A)^2", "power(tr(group(A)), 2)"),
    ("tr(X'X)^{-1}", "tr(power(group(product(transpose(X), X)), neg(1)))"),
    (r"\nabla_x x'x + x", "add(derivative(product(transpose(x), x), x), x)"),
    (r"\min_x a + b = c", "chain[=](min(add(a, b), x), c)"),
    (r"\min_x a \text{ s.t. } x = b = c", "chain[=](min(a, x, chain[=](x, b)), c)"),
    ("0 < a, b > 0", "list(chain[<](0, a), chain[>](b, 0))"),
    ("a, b > 0", "list(chain[>](a, 0), chain[>](b, 0))"),
    (r"a = b \quad c = d", "list(chain[=](a, b), chain[=](c, d))"),
    ("0.1 + 1e-3", "add(1/10, 1/1000)"),
]

FAULTS = [
    ("(A + B", "never closed", "("),
    ("A + B)", "closes nothing", ")"),
    ("(A + B]", "expected )", "]"),
    (r"\|x + y", "never closed", r"\|"),
    (r"A + \X", "macro", r"\X"),
    (r"A \oplus B", "outside the notation", r"\oplus"),
    ("A + * B", "expected a symbol", "*"),
    ("Xᵀy § 2", "the character §", "§"),
    (r"x_1 + x_3 + \dots + x_n", "steps of 1", r"\dots"),
    ("2 3 x", "two numbers", "3"),
    (r"\overline{xy}", "one symbol", "{xy}"),
    (r"\sum_{i \in S + T} x_i", "runs over a range", "{"),
    (r"\log_2 x", "natural logarithm", "2"),
    (r"\| 2\|y\| x \|", "pair up", "2"),
    (r"A \in \mathbb{C}^n", "real numbers", r"\mathbb{C}"),
    ("[A, B; C]", "same number of blocks", "[A, B; C]"),
]


@pytest.mark.parametrize(("text", "tree"), [(text, tree) for tree, texts in SPELLINGS.items() for text in texts])
def test_spellings(text, tree):
    assert repr(parse(text)) == tree


@pytest.mark.parametrize(("text", "tree"), GROUPING)
def test_grouping(text, tree):
    assert repr(parse(text)) == tree


@pytest.mark.parametrize(("text", "says", "culprit"), FAULTS)
def test_a_fault_is_pointed_at(text, says, culprit):
    with pytest.raises(InputError) as caught:
        parse(text)
    span = caught.value.span
    assert says in caught.value.message
    assert text[span.start : span.end] == culprit


def test_a_chain_knows_where_its_signs_and_members_are():
    text = "Xᵀy = \\hat{w} + \\mathbf{b}\n \\leq c"
    found = [(left.text, text[sign.span.start : sign.span.end], right.text) for left, sign, right in links(parse(text))]
    assert found == [("Xᵀy", "=", r"\hat{w} + \mathbf{b}"), (r"\hat{w} + \mathbf{b}", r"\leq", "c")]


def test_a_left_side_can_be_inspected():
    loss, variance, product = (clause.args[0] for clause in clauses(parse(r"J(\theta) = 1, \hat\sigma^2 = 2, Ax = 3")))
    head, arguments = application(loss)
    assert (symbol_name(head), symbol_name(arguments[0])) == ("J", "theta")
    assert (symbol_name(variance), symbol_name(product), application(product)) == ("sigma_hat^2", None, None)


def test_the_scope_decides_what_is_a_call_and_what_is_a_word():
    scope = read([], ["J(w) := w'w", "m, u > 0"]).scope
    assert (parse("J(a + b)").kind, parse("J(a + b)", scope).kind) == (Kind.PRODUCT, Kind.CALL)
    assert (repr(parse("mu")), repr(parse("mu", scope))) == ("mu", "product(m, u)")
