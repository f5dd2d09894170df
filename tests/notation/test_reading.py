"""What formulas mean. Each row is: given, a formula, and how it is echoed or why it is refused."""

import pytest

from derive.notation import describe, read, unicode
from derive.terms import InputError, Op, ShapeError, Term, build
from derive.terms.binding import unfold

DATA = "X: n x p, y: n, w: p"
SQUARE = "A, B: n x n; x: n"
LOSS = r"J(\theta) := \|X\theta - y\|^2"


def reading(given, text):
    return read([text], [part for part in given.split(" ¦ ") if part])


def echo(item):
    return unicode(item) if isinstance(item, Term) else "; ".join(map(unicode, item))


MEANINGS = [
    ("", "(X'X + lambda I)^-1 X'y", "(XᵀX + λI)⁻¹Xᵀy"),
    ("", "inv(X.T @ X) @ X.T @ y", "(XᵀX)⁻¹Xᵀy"),
    ("", "a = b = c", "a = b; b = c"),
    ("", "x'Ax/x'x", "xᵀAx/(xᵀx)"),
    ("", "1/2 x'x + 1/2x'x + 1/2n ||x||^2", "½xᵀx + ½xᵀx + (1/(2n))‖x‖²"),
    ("", r"e^{-(x-\mu)^2/2\sigma^2}", "exp(−(x − μ)²/(2σ²))"),
    ("", r"\log \frac{1}{\sigma} \exp(-r^2) + 1", "log((1/σ) exp(−r²)) + 1"),
    ("", r"\log c \cdot e^{-r}", "log(c exp(−r))"),
    ("", "e'e", "eᵀe"),
    ("", r"\ln e", "log(exp(1))"),
    ("", r"\gamma^t x", "γ^t x"),
    ("", r"x \cdot Ay", "xᵀAy"),
    ("", "2<A, B>", "2 tr(AᵀB)"),
    ("", r"\|x\|_W^2", "xᵀWx"),
    ("", r"\operatorname{sign}(z)(|z| - \lambda)_+", "sign(z) max(|z| − λ, 0)"),
    ("", r"I - \frac1n 11^T = I_n - \mathbf{11}^T/n", "Iₙ − (1/n)𝟏ₙ𝟏ₙᵀ = Iₙ − 𝟏ₙ𝟏ₙᵀ/n"),
    ("", "w'1 = 1", "wᵀ𝟏 = 1"),
    ("", r"J'J + \lambda \operatorname{diag}(J'J)", "JᵀJ + λ diag(diag(JᵀJ))"),
    (SQUARE, "|A| |x'x| |x|", "det(A)|xᵀx|‖x‖"),
    (SQUARE, r"\|A\| + \|A\|_2 + \|x\|_2 + \|x\|_\infty", "‖A‖_F + ‖A‖₂ + ‖x‖ + ‖x‖_∞"),
    (SQUARE, r"\nabla_A \det A = \det A A^{-T}", "∇_A det(A) = det(A)(A⁻¹)ᵀ"),
    (SQUARE, r"\begin{vmatrix} A & 0 \\ x^T & 1 \end{vmatrix}", "det([A, 0; xᵀ, 1])"),
    (SQUARE, "A is symmetric and invertible", "A = Aᵀ; rank(A) = n"),
    ("X: n x p, Z: n x (n-p)", "Z'Z = I", "ZᵀZ = I"),
    (r"\sigma^2 > 0", r"\sigma^4 + \sigma", "σ⁴ + √(σ²)"),
    (r"\sigma > 0", r"\frac{\partial \sigma}{\partial \sigma^2}", "(∂/∂σ σ)/(2σ)"),
    (SQUARE, r"A(x) = A^{-1T} x + A^{\dagger\dagger} x", "Ax = (A⁻¹)ᵀx + (A⁺)⁺x"),
    (SQUARE, r"A - \mathbb{1} - \mathrm{Id} = O", "A − I − I = 0"),
    (SQUARE + " ¦ t > 0", "(tA)^t", "(tA)ᵀ"),
    (SQUARE + " ¦ s := x'x", "s^t", "sᵀ"),
    # Derivatives and optima.
    ("a, x: n", r"\partial a / \partial x", "∂/∂x a"),
    ("", r"{\arg\min}_x x'x", "argmin_x xᵀx"),
    (DATA, r"\nabla_w \|Xw\|^2 + w'w = 0", "∇_w (‖Xw‖² + wᵀw) = 0"),
    (DATA, r"\nabla_w \|Xw\|^2 + w = 0", "∇_w ‖Xw‖² + w = 0"),
    (DATA, r"\frac{\partial\, y'Xw}{\partial w} = y'X", "(∇_w (yᵀXw))ᵀ = yᵀX"),
    (DATA, r"\partial (w'w) / \partial w^T", "(∇_w (wᵀw))ᵀ"),
    (DATA, r"\frac{\partial Xw}{\partial w} = X'", "(∂/∂w (Xw))ᵀ = Xᵀ"),
    (SQUARE, r"\frac{\partial Ax}{\partial x} = \nabla_x (Ax)", "∂/∂x (Ax) = (∂/∂x (Ax))ᵀ"),
    (DATA, r"\frac{\partial^2 w'w}{\partial w \partial w^T}", "∇²_w (wᵀw)"),
    (DATA, r"\frac{\partial}{\partial w_j} \|w\|^2", "(∇_w ‖w‖²)ⱼ"),
    (LOSS, r"\nabla J(\hat\theta)", "∇_θ J(θ) |_{θ = θ̂}"),
    (LOSS, r"\frac{d J(\hat\theta)}{d\theta}", "∇_θ J(θ) |_{θ = θ̂}"),
    (LOSS, r"\left.\frac{\partial J}{\partial\theta}\right|_{\theta = 0}", "∇_θ J(θ) |_{θ = 0}"),
    (LOSS, r"\nabla_\theta J(2\theta)", "∇_θ J(2θ)"),
    (LOSS, r"\nabla J(\theta)^T h + h^T \nabla^2 J(\theta) h", "(∇_θ J(θ))ᵀh + hᵀ(∇²_θ J(θ))h"),
    ("f(x) := x^3", "f'(2)", "f′(2)"),
    ("", r"\hat w \in \arg\min_{w : Cw = d} \|w\|^2", "ŵ = argmin_w ‖w‖² s.t. Cw = d"),
    ("", r"\max_{\|x\| = 1} x'Ax", "max_x xᵀAx s.t. ‖x‖ = 1"),
    ("", r"(v, c) = \arg\min_{w, b} \|Xw - b\mathbf 1\|", "(v, c) = argmin_{w, b} ‖Xw − b𝟏‖"),
    # Indices.
    ("", "Σ(yᵢ − xᵢᵀw)² = ‖y − Xw‖²", "∑ᵢ (yᵢ − xᵢᵀw)² = ‖y − Xw‖²"),
    ("", r"\sum_{i=1}^m (\theta^T x^{(i)} - y^{(i)}) x_j^{(i)}", "∑ᵢ (θᵀxᵢ − yᵢ)Xᵢⱼ"),
    ("X: d x n", r"\sum_{i=1}^n x_i", "∑ᵢ X_{:,i}"),
    ("", r"(AB)_{ij} = \sum_k A_{ik} b_{kj}", "(AB)ᵢⱼ = ∑ₖ AᵢₖBₖⱼ"),
    ("", "e_i^T A e_j", "eᵢᵀAeⱼ"),
    ("", r"\sum_{i=1}^n 1", "∑_{i=1}^{n} 1"),
    ("", r"\sum_i x_{i1} x_{i2}", "∑ᵢ (x₁)ᵢ(x₂)ᵢ"),
    ("", r"\sum_i \lambda_i / (\lambda_i + \lambda)", "∑ᵢ λᵢ/(λᵢ + λ)"),
    ("", r"\sum_i (Y_i - \bar Y)^2", "∑ᵢ (Yᵢ − Ȳ)²"),
    ("", r"\mathbf{(X^TX)^{-1} X^T 1}", "(XᵀX)⁻¹Xᵀ𝟏"),
    ("", r"\delta_{ij} - (A'A)_{ij}", "δᵢⱼ − (AᵀA)ᵢⱼ"),
    ("", "t't - t_j", "tᵀt − tⱼ"),
    # Randomness.
    (r"x \sim N(x \mid \mu, \Sigma)", "V[x]", "Cov(x)"),
    ("x ~ N(mu, Sigma)", r"E(x - \mu)(x - \mu)^T = Var(x)", "E[(x − μ)(x − μ)ᵀ] = Cov(x)"),
    (r"y \mid X \sim N(Xw, I)", "E[y | X] = Xw", "E[y] = Xw"),
]

SHAPES = [
    ("AB = BA", "A n×n, B n×n"),
    ("(AB)^T = B^T A^T", "A m×n, B n×p"),
    (r"\det(cA) = c^n \det A", "c 1×1, A n×n"),
    ("tr(I - X(X'X)^{-1}X') = n - d", "X n×d"),
    (r"\|y - Xw\|^2 + k\|w\|^2", "y n×1, X n×p, w p×1, k 1×1"),
    ("(a + b + c + x + y)^2", "a 1×1, b 1×1, c 1×1, x 1×1, y 1×1"),
    ("xy = yx", "x 1×1, y 1×1"),
    ("A(ax + by)", "A m×n, a 1×1, x n×1, b 1×1, y n×1"),
    ("y - X w - b 1", "y n×1, X n×p, w p×1, b 1×1"),
    ("(s + t)'(s - t)", "s n×1, t n×1"),
    (r"\|w + t e_j\|_1 - |w_j + t|", "w n×1, t 1×1"),
    (r"\sum_i x_i e_i", "X n×p, e n×1"),
    ("y_i = x_i'w + e_i", "y_i 1×1, x_i n×1, w n×1, e_i 1×1"),
    ("(As)(At)^T", "A m×n, s n×1, t n×1"),
    ("Ac = cA", "A m×n, c 1×1"),
    (r"\arg\min_{w_j} \|r - x_j w_j\|^2 = x_j'r", "w_j 1×1, r n×1, x_j n×1"),
    ("Y - XW", "Y n×m, X n×p, W p×m"),
    (r"Y - X\beta", "Y n×1, X n×p, beta p×1"),
    (r"K\alpha = y", "K m×n, alpha n×1, y m×1"),
    (r"\frac{1}{C} w'w", "C 1×1, w n×1"),
    (r"\frac{1}{N} X'X", "X N×p"),
    ("A^k", "A n×n"),
    ("[A, B; C, D][I, 0; -D^{-1}C, I]", "A m×n, B m×p, C p×n, D p×p"),
    (r"\sum_{i=1}^n x_i x_i^T", "X n×p"),
    (r"\sum_{i=1}^n x_i^2", "x n×1"),
]

FACTS = [
    (r"A \in \mathbb{S}^n_{++}, B \in S^n", "A is positive definite; B is symmetric"),
    (r"A \succeq B", "A ⪰ B; A is symmetric; B is symmetric"),
    ("X full column rank, D diagonal and Q orthogonal", "X has full column rank; D is diagonal; QᵀQ = I"),
    ("A is a symmetric invertible matrix", "A is symmetric; A is invertible"),
    (r"c \in (0, 1], t \in \R_{>0}", "c > 0; c ≤ 1; t > 0"),
    ("H := X(X'X)^{-1}X' = H^T", "H is symmetric"),
    (r"w: p, w \geq 0", "w ≥ 0"),
    (r"y = X\beta + \epsilon", "y = Xβ + ε"),
    (r"\epsilon_i \overset{iid}{\sim} N(0, \sigma^2) \quad \forall i", "ε ~ N(0, σ²I)"),
    (r"y_i \sim N(x_i^T w, 1)", "y ~ N(∑ᵢ (xᵢᵀw)eᵢ, 1·I)"),
    ("n > p, X: n x p", "n > p"),
]

ILL_SHAPED = [
    (DATA, "X y", "cannot multiply n×p by n×1; did you mean Xᵀ?"),
    (DATA, "X + X'", "is a transpose missing?"),
    (DATA, "X^{-1}", "an inverse needs a square matrix"),
    (DATA, "w = y", "the left side is p×1 and the right side is n×1"),
    (DATA, r"\nabla_X tr(X'X) = 2X'", "the left side is n×p"),
    (DATA, r"\sum_{i=1}^n x_i x_i^T = XX^T", "the left side is p×p"),
    ("", r"X'X + \lambda", "did you mean λI_p?"),
    ("", "A^2 - 1", "did you mean I"),
    ("I: p x p, X: n x p", "XX' + I", "cannot add n×n and p×p"),
    ("", "Ax = xA", "cannot multiply"),
    ("", "x x' = x'x", "the left side is n×n and the right side is 1×1"),
]

UNREAD = [
    ("A = A^T", "A_{12} = A_{21}", "looks like a part of A"),
    ("X: n x p", r"\frac{\partial}{\partial \beta_0} \|y - X\beta\|^2", "does not occur here"),
    ("", "f(x) = 2x", "f is not a known function"),
    ("", r"w'\phi(x + h)", "is not a known function"),
    ("", "p(y | x) = 1", "p is not a known function"),
    ("", r"\lambda_{\max}(w'w) > 0", "takes a matrix"),
    ("", r"\nabla_w L = 0", "L is not a known function"),
    ("y: n, x: n", r"\partial y / \partial x = I", "y is not a known function"),
    ("", "(dA)^{-1} = A^{-1}/d", "is d a differential"),
    ("", r"(w + \Delta w)'w", "increment"),
    ("", "A^*A = I", "for a transpose"),
    ("", "e^{A + B} = e^A e^B", "power series"),
    ("", r"\exp(M + N)", "power series"),
    ("", r"\log(AB) = \log A + \log B", "power series"),
    ("", "f'(x) = 2x", "f is not a known function"),
    ("", r"\phi^T(x) w", "φ is not a known function"),
    ("", r"\mathbb{R}^n", "a set is not a value"),
    ("d_i := x_{i+1} - x_i", r"\sum_i d_i", "must stand alone"),
    (r"X: T x K, c \in \R", "c^T", "T may be a number"),
    ("y: n, x: n, y = Az", r"\partial y / \partial x = A", "y is not a known function"),
    ("", "lamda w", "not a known word"),
    ("", r"1/2\lambda w'w", "above or below the line"),
    ("", r"\sum_i y_i - x_i^T w", "outside its sum"),
    ("", r"\sum_i x_{i+1}", "must stand alone"),
    ("", r"\sum_i A_i B_i", "family of matrices"),
    ("", r"x \approx y", "not a relation that can be checked"),
    ("", "H := A", "belongs with what is given"),
    ("", r"A \in \R^{n \times n}", "not a claim"),
    (DATA, "(y - Xw)^2", "a vector has no powers"),
    (DATA, "X'y / (X'X)", "use an inverse"),
    (DATA, r"\log(X'X)", "power series"),
    (DATA, "y * y", "ambiguous"),
    (DATA, r"\sum_{j=1}^d w_j", "must run over all"),
    (DATA, r"\sum_{i=0}^{n-1} y_i = \sum_{i=1}^n y_i", "count both alike"),
    (DATA, r"\sum_{i=0}^n u_i^2 \geq u_0^2", "one of the u_i"),
    ("g(t) := t^2", r"\frac{dg}{dt}(2t) = 4t", "a point or a factor"),
    ("c scalar", r"\sum_{j=1}^{n_i} c = n_i c", "varies with an index"),
    (DATA, "tr(I) = n - p", "which size"),
    (DATA, "X'X + I'", "is no transpose"),
    ("x ~ N(0, I)", "E[x | x = 0] = 0", "condition on the symbol itself"),
    ("u ~ N(0, I)", "E uu' = I", "with brackets"),
    ("u ~ N(0, I)", "V(Au) = AA'", "Var"),
    (r"x'Ax \geq 0 \; \forall x", "A = A'", "cannot hold for all values"),
    (DATA + " ¦ X y = 0", "w = w", "cannot multiply"),
    ("A: n x n ¦ A: n x p", "A = A", "one shape"),
    ("A := A + I", "A", "in terms of itself"),
    ("H := A ¦ H := B", "H", "defined twice"),
]


@pytest.mark.parametrize(("given", "text", "meaning"), MEANINGS)
def test_meaning(given, text, meaning):
    assert echo(reading(given, text).items[0]) == meaning


@pytest.mark.parametrize(("text", "shapes"), SHAPES)
def test_undeclared_shapes(text, shapes):
    scope = read([text]).scope
    assert ", ".join(f"{name} {symbol.shape}" for name, symbol in scope.symbols.items()) == shapes
    assert sum("(inferred)" in sentence for sentence in scope.inferred) == len(scope.symbols)


@pytest.mark.parametrize(("given", "facts"), FACTS)
def test_facts(given, facts):
    assert "; ".join(map(describe, read([], [given]).scope.facts)) == facts


@pytest.mark.parametrize(("given", "text", "says"), ILL_SHAPED)
def test_ill_shaped(given, text, says):
    with pytest.raises(ShapeError) as caught:
        reading(given, text)
    assert says in caught.value.message
    assert caught.value.span.text == text


@pytest.mark.parametrize(("given", "text", "says"), UNREAD)
def test_what_cannot_be_read_is_not_called_ill_shaped(given, text, says):
    with pytest.raises(InputError) as caught:
        reading(given, text)
    assert says in caught.value.message
    assert not isinstance(caught.value, ShapeError)


@pytest.mark.parametrize(
    ("given", "text", "says"),
    [
        (DATA, "1/2n y", "the denominator after the slash is 2n"),
        (DATA, r"\|X\|", "Frobenius"),
        (DATA, "tr(X'X)^{-1}", "tr applies to all that follows it"),
        (DATA, r"\partial (w'w)/\partial w = 2w'", "the transpose of its variable"),
        (DATA, r"\sum_i x_i", "xᵢ is row i of X"),
        (DATA, "{X'X}^{-1}", "braces are read as brackets"),
    ],
)
def test_a_chosen_reading_is_recorded(given, text, says):
    (sentence,) = reading(given, text).scope.inferred
    assert says in sentence


def test_applying_a_definition_substitutes():
    applied, written = read(["J(a + b)", r"\|X(a + b) - y\|^2"], [LOSS]).items
    assert applied.op is Op.NAMED
    assert unfold(applied) == written


def test_an_indexed_definition_takes_any_index():
    named, written = read([r"\sum_k r_k", r"\sum_k (y_k - x_k'w)"], ["r_i := y_i - x_i'w"]).items
    assert unfold(named) == written


def test_a_definition_with_two_indices():
    named, written = read([r"\sum_k h_{kk}", r"\sum_k x_k'x_k"], ["h_{ij} := x_i'x_j"]).items
    assert unfold(named) == written


def test_a_positive_capital_between_vectors_is_a_matrix():
    assert not read(["x'Lx"], ["L > 0"]).scope.symbols["L"].is_scalar


def test_definitions_come_in_any_order():
    scope = read([], ["M := I - H", "H := X(X'X)^{-1}X'", "X: n x p"]).scope
    assert (list(scope.symbols), str(scope.definitions["M"].shape), scope.facts) == (["X"], "n×n", [])


def test_a_size_is_a_number_and_a_variance_is_a_symbol():
    items = read(["n", r"\sigma^2", "0.1"], ["y: n", r"\sigma^2 > 0"]).items
    assert items == [build.size("n"), build.symbol("sigma^2"), build.number("1/10")]


def test_a_quantifier_on_a_claim_brings_hypotheses():
    result = read([r"x'Ax > 0 \quad \forall x \neq 0"])
    assert (echo(result.items[0]), [unicode(fact) for fact in result.scope.facts]) == ("xᵀAx > 0", ["x ≠ 0"])


def test_fonts_part_names_only_where_shapes_differ():
    assert list(read([r"\mathbf{x} + x"], ["x: n"]).scope.symbols) == ["x"]
    (term,) = read([r"x \mathbf{x}"], [r"\mathbf{x}: n", r"x \in \R"]).items
    assert [str(factor.shape) for factor in term.args] == ["1×1", "n×1"]


def test_every_term_knows_its_place():
    (term,) = read([r"\|y - Xw\|^2"]).items
    places = {unicode(node): node.span.text[node.span.start : node.span.end] for node in term.walk()}
    assert (places["Xw"], places["‖y − Xw‖"], places["w"]) == ("Xw", r"\|y - Xw\|", "w")
