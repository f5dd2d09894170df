"""Small documents, model-labelled. A line that ends in `@verdict` has that verdict on its last relation.

No other line may be refuted or carried.
"""

import re
from pathlib import Path

import pytest

from derive.notes.check import Checker

DATA = r"Let $X$ be an $n \times p$ matrix of full column rank, and let $y \in \mathbb{R}^n$." + "\n"
LOSS = DATA + r"Define $$J(w) = \|y - Xw\|^2.$$" + "\n"
MARK = re.compile(r" *@(\w+)$", re.MULTILINE)

SLIPS = {
    "a declared function is any function, until it is defined": DATA
    + r"""Let $f: \mathbb{R}^n \to \mathbb{R}$. Then
$$\nabla_w f(Xw) = X^T \nabla f(Xw).$$ @proved
In our case
$$\nabla_w f(Xw) = 2 X^T X w.$$ @unknown
Now take $g \colon \mathbb{R}^p \to \mathbb{R}$ with $$g(w) = \|Xw\|^2.$$ Then
$$\nabla_w g(w) = X^T X w.$$ @refuted
Let $g: \mathbb{R}^p \to \mathbb{R}$ be another function. Then
$$\nabla_w g(w) = 2 X^T X w.$$ @unknown""",
    "triangles, eigenvalues and partial sums are checked": DATA
    + r"""Let $L$ be an $n \times n$ lower triangular matrix. Then
$$\det(L) = \prod_{i=1}^n L_{ii}.$$ @proved
Also
$$\sum_{j \neq i} x_j x_j^T = X^T X - x_i x_i^T,$$ @proved
and hence
$$\operatorname{tr}(X^T X) = \sum_{j=1}^p \lambda_j(X^T X)^2.$$ @refuted""",
    "a Kronecker product is checked, and an operator that the words redefine is not": r"""
Here $\operatorname{vec}$ stacks the rows, and $A$, $B$ and $X$ are $n \times n$ matrices.
$$\operatorname{vec}(AXB) = (A \otimes B^T)\operatorname{vec}(X).$$ @unread
Transposing gives
$$(A \otimes B)^T = B^T \otimes A^T.$$ @refuted""",
    "a row is compared with the last good member": DATA
    + r"""$$\begin{aligned}
\|y - Xw\|^2 &= (y - Xw)^T(y - Xw) \\ @proved
&= y^Ty - w^TX^Ty + w^TX^TXw \\ @refuted
&= y^Ty + w^TX^T(Xw - y) \\ @carried
&= y^Ty - 2w^TX^Ty + w^TX^TXw @proved
\end{aligned}$$""",
    "a refuted line is no fact": LOSS
    + r"""Its gradient is
$$\nabla J(w) = X^T(Xw - y).$$ @refuted
In another form,
$$\nabla J(w) = 2X^TXw - 2X^Ty.$$ @proved""",
    "a formula for the minimiser is a claim": LOSS
    + r"""Setting the gradient to zero gives
$$\hat w = (X^TX) X^Ty.$$ @refuted""",
    "an argmin names its solution": DATA
    + r"""With $\lambda > 0$, let
$$\hat w = \arg\min_w \|y - Xw\|^2 + \lambda \|w\|^2.$$
The solution is
$$\hat w = (X^TX - \lambda I)^{-1} X^Ty.$$ @refuted""",
    "a theorem comes before its definitions": DATA
    + r"""
**Theorem:** The hat matrix satisfies
$$H H = 2H.$$ @refuted

**Proof:** Define $$H = X(X^TX)^{-1}X^T.$$""",
    "a matrix does not shrink to fit": DATA + r"Expanding, $$X^T(y - Xw) = X^Ty - Xw.$$ @refuted",
    "rows are said in words": DATA
    + r"""The rows of $X$ are $x_i^T$.
$$\sum_{i=1}^n x_i x_i^T = X^TX$$ @proved
and
$$\sum_{i=1}^n (y_i - x_i^Tw)^2 = \|y + Xw\|^2.$$ @refuted""",
    "a covariance follows from the model": DATA
    + r"""Assume $y = X\beta + \epsilon$ with $\epsilon \sim N(0, \sigma^2 I)$.
Let $\hat\beta = (X^TX)^{-1}X^Ty$. Then
$$E[\hat\beta] = \beta$$ @proved
and
$$\operatorname{Cov}(\hat\beta) = \sigma^2 X^TX.$$ @refuted""",
}

SOUND = {
    "a gradient is set to zero in symbols": LOSS
    + r"""$$\nabla J(w) = 2X^T(Xw - y) = 0$$ @assumed
so
$$X^TX w^* = X^Ty$$ @proved
and therefore
$$w^* = (X^TX)^{-1}X^Ty.$$ @proved""",
    "a gradient is a row": LOSS + r"$$\frac{\partial J}{\partial w} = 2(Xw - y)^TX$$ @proved",
    "a loss is redefined": LOSS
    + r"""We now add a penalty:
$$J(w) = \|y - Xw\|^2 + \lambda \|w\|^2.$$ @assumed
Then
$$\nabla J(w) = 2X^T(Xw - y) + 2\lambda w.$$ @proved""",
    "constants are dropped": DATA
    + r"""$$\arg\min_w \frac{1}{2n}\|y - Xw\|^2 = \arg\min_w w^TX^TXw - 2y^TXw$$ @proved""",
    "a symmetry is stated": r"""Let $A$ be a symmetric matrix.
$$\nabla_x x^TAx = 2Ax$$ @proved""",
    "a symmetry may be meant": r"""$$\nabla_x x^TSx = 2Sx$$ @unknown""",
    "a mistake is shown as one": r"""It is tempting, but wrong, to write
$$(AB)^T = A^TB^T.$$""",
    "an unread formula stops nothing": r"""$$\int_0^1 t\,dt = \frac12$$ @unread
$$(AB)^T = B^TA^T$$ @proved""",
    "a letter is reused for a scalar": r"""Let $\boldsymbol\beta \in \mathbb{R}^p$ and $\mathbf{y} \in \mathbb{R}^n$.
With one parameter, the loss is
$$(\mathbf{y} - \mathbf{1}_n\beta)^T(\mathbf{y} - \mathbf{1}_n\beta) = \|\mathbf{y} - \mathbf{1}_n\beta\|^2.$$""",
    "a theorem is about any function": r"""An example is $f(x) = x^Tx$.
Suppose that $f$ is twice differentiable. For the right $h$,
$$f(x + h) = f(x) + h^T \nabla f(x).$$""",
    "columns are listed": r"""Let $Q$ be an $n \times n$ matrix. Write $q_1, \dots, q_n$ for the columns of $Q$.
$$Qz = \sum_{i=1}^n z_i q_i$$ @proved""",
    "columns are not mentioned": r"""Let $Q$ be an $n \times n$ matrix.
$$Qz = QIz = \sum_{i=1}^n z_i q_i$$ @unknown""",
    "a column stands beside an entry": r"""The design matrix $X$ has the rows $x_i$.
$$\sum_{i=1}^n r_i x_{ij} = r^T x_j$$""",
    "an intercept is said in words": DATA
    + r"""Put $H = X(X^TX)^{-1}X^T$, and let $M$ project on the constants.
The model has an intercept, so $H\mathbf{1} = \mathbf{1}$ and then $HM = M$.""",
    "a definition cannot be used": DATA
    + r"""Put $H = X(X^TX)^{-1}X^T$ and $M = \mathbf{1}(\mathbf{1}^T\mathbf{1})^{-1}\mathbf{1}^T$.
With an intercept, $$HM = M.$$""",
    "a function is reparametrised": r"""Define $$D(\sigma^2) = n \log \sigma^2.$$
With $\tau = 1/\sigma^2$ this becomes
$$D(\tau) = -n \log \tau.$$ @unknown""",
    "a derivative ends at a dot": r"""Define $$f(x) = x^Tx.$$
$$\nabla_x f(x) \cdot x^T = 2xx^T$$ @proved""",
    "a derivative may end after a function": r"""Define $$f(t) = t^2.$$
$$\frac{d}{dt} f(t) t = 2t^2$$ @unknown""",
    "an identity names the size": r"""The covariance matrix $\Sigma$ is invertible, and
$$\operatorname{tr}(\Sigma^{-1} \Sigma) = \operatorname{tr}(I_m).$$""",
    "a proof reuses a letter": r"""Let $y \in \mathbb{R}^n$.

**Theorem:** The statistic is
$$F = y^Ty.$$

**Proof:** Let $F \in \mathbb{R}^{n \times n}$, and define $$F = yy^T.$$""",
    "blocks have sizes of their own": r"""Let $X_0 \in \mathbb{R}^{n \times k}$ and $X_1 \in \mathbb{R}^{n \times m}$.
Partition $$X = \begin{bmatrix} X_0 & X_1 \end{bmatrix}.$$
Then
$$(X^TX)^{-1}X^TX = I_p.$$""",
    "a mean is spoken of, and no law": r"""Let $x \sim N(\mu, \Sigma)$, and let $S$ be an $m \times n$ matrix.
Here $\nu$ keeps some entries from the mean vector $\mu$, and $T$ from the covariance matrix $\Sigma$. Then
$$Sx \sim N(\nu, T).$$""",
    "the variable is σ, and the estimate is of σ²": r"""Setting the derivative to zero,
$$\frac{\partial}{\partial\sigma} \left( n\log\sigma + \frac{\|r\|^2}{2\sigma^2} \right) = 0,$$
so
$$\hat\sigma^2 = \frac1n \|r\|^2.$$ @proved""",
    "the variable is σ², and the estimate is of σ": r"""Setting the derivative to zero,
$$\frac{\partial}{\partial\sigma^2} \left( \frac n2 \log\sigma^2 + \frac{\|r\|^2}{2\sigma^2} \right) = 0,$$
so
$$\hat\sigma = \sqrt{\frac1n \|r\|^2}.$$""",
    "vectors are proportional": r"$$uu^Tw \propto u$$ @unknown",
    "a superscript counts steps": r"In the limit, $$q^{t+1} = q^t.$$",
    "a latent vector is random": r"""Let $\epsilon \sim N(0, \sigma^2 I)$, and let $z$ be standard. Then
$$E[Wz + \mu + \epsilon] = \mu.$$ @unknown""",
    "two estimates stand in one line": DATA
    + r"""Setting the derivative to zero gives $$X^TX\beta - X^Ty + c = 0,$$ with the solution
$$\beta = (X^TX)^{-1}(X^Ty - c) = \hat\beta - (X^TX)^{-1}c.$$""",
    "a name looks like a product": DATA + r"Let $$SS_{res} = \|y - Xw\|^2.$$",
    "a projection is said in words": r"""We write $H$ for the hat matrix. It matters. Expanding,
$$y^T H^T H y = y^T H y.$$ @proved""",
    "an unbiased estimate follows the MLE": r"""Setting the derivative to zero,
$$\frac{\partial}{\partial\sigma^2} \left( \frac n2 \log\sigma^2 + \frac{\|r\|^2}{2\sigma^2} \right) = 0,$$
so
$$\hat\sigma^2 = \frac1n \|r\|^2.$$ @proved
The unbiased estimator is therefore
$$\hat\sigma^2 = \frac1{n - 1} \|r\|^2.$$""",
    "a cross term vanishes": r"""$$\|y - \hat z\|^2 = \|y - \hat y\|^2 + \|\hat y - \hat z\|^2
+ 2(y - \hat y)^T(\hat y - \hat z)
= \|y - \hat y\|^2 + \|\hat y - \hat z\|^2$$ @unknown""",
    "a design matrix is not made square": r"""We use $(X^TX)^{-1}$. For any $v$,
$$X^T(Xv) = (X^TX)v$$ @proved
and
$$X(Xv) = (XX)v.$$ @unknown""",
    "a display goes on past a remark": r"""$$(a + b)^T(a + b)$$
and, as $c^Tc = 1$ is not needed, this is
$$= a^Ta + 2a^Tb + b^Tb.$$ @proved""",
    "words are a left side": r"""$$\text{Total} = a^Ta + b^Tb$$
$$\text{Share of the first} = \frac{a^Ta}{a^Ta + b^Tb}$$""",
    "a positive part is named": r"We simplify with the notation $(x)^+ = \max(x, 0)$.",
    "a shape is said in a link": r"""Let $X$ be an $n$-dimensional [random vector](/vectors), and let $Y$ be an
$m$-dimensional **random vector**.
$$X^TAY = Y^TA^TX$$ @proved""",
    "a number is bold by the way": r"""$$\mathbf{-1UD(-1)V}^T = \mathbf{UDV}^T$$""",
    "a mean is of a block": r"""Let $\bar x$ hold the means of the columns of $X_1$. Then
$$\frac1n (y - X_1 b)^T \mathbf{1}_n = \bar y - \bar x^T b.$$""",
}

COMMENTS = {
    "declare": r"""<!-- derive: declare S symmetric -->
$$\nabla_x x^TSx = 2Sx$$ @proved""",
    "assume a formula": r"""<!-- derive: assume AB = BA -->
$$(A + B)^2 = A^2 + 2AB + B^2$$ @proved""",
    "assume the next line": r"""<!-- derive: assume -->
$$AB = BA$$ @assumed
$$(A + B)^2 = A^2 + 2AB + B^2$$ @proved""",
    "skip": LOSS
    + r"""<!-- derive: skip -->
$$\nabla J(w) = X^T(Xw - y)$$
$$\nabla J(w) = 3X^T(Xw - y)$$ @refuted""",
    "off and on": LOSS
    + r"""<!-- derive: off -->
$$\nabla J(w) = X^T(Xw - y)$$
$$\nabla J(w) = 4X^T(Xw - y)$$
<!-- derive: on -->
$$\nabla J(w) = 3X^T(Xw - y)$$ @refuted""",
    "a mistyped verb": "<!-- derive: asume A = B --> @unread",
}
FILED = {  # each file of `passages` holds several, parted by lines "=== title"
    f"{path.stem}: {title}": text
    for path in sorted(Path(__file__).with_name("passages").glob("*.txt"))
    for title, text in re.findall(r"^=== (.+)\n((?:(?!=== ).*\n)*)", path.read_text(encoding="utf-8"), re.MULTILINE)
}
DOCUMENTS = SLIPS | SOUND | COMMENTS | FILED


def findings(path, text):
    path.write_text(text, encoding="utf-8", newline="")
    checker = Checker()
    ((_, document),) = checker.open([path])
    return checker.check(document)


def verdicts(path, text):
    return [(finding.place.line, finding.verdict) for finding in findings(path, text)]


@pytest.mark.parametrize("name", DOCUMENTS)
def test_verdicts(name, tmp_path):
    lines = enumerate(DOCUMENTS[name].split("\n"), 1)
    expected = {number: found[1] for number, line in lines if (found := MARK.search(line))}
    found = verdicts(tmp_path / "notes.md", MARK.sub("", DOCUMENTS[name]))
    assert found
    assert {line: verdict for line, verdict in found if line in expected} == expected
    assert [each for each in found if each[1] in ("refuted", "carried") and expected.get(each[0]) != each[1]] == []


@pytest.mark.parametrize(
    ("line", "repair"),
    [
        (r"X^T(y - Xw) = X^Ty - Xw", "holds as Xᵀ(y − Xw) = Xᵀy − XᵀXw"),
        (r"\|y - Xw\|^2 = y^Ty - 2y^TX^Tw + w^TX^TXw", "holds as ‖y − Xw‖² = yᵀy − 2yᵀXw + wᵀXᵀXw"),
        (r"(Xw)^Ty = X^Tw^Ty", "holds as (Xw)ᵀy = wᵀXᵀy"),
        (r"H = X(X^TX)^{-1}X", "the shapes fit in X(XᵀX)⁻¹Xᵀ"),
    ],
)
def test_a_misshapen_line_gets_its_repair(line, repair, tmp_path):
    last = findings(tmp_path / "notes.md", f"{DATA}Then\n$${line}$$")[-1]
    assert (last.verdict, last.outcome.repair) == ("refuted", repair)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(" ", "\u00a0"),
        lambda text: text.replace(" - ", " − ").replace("^T", "′").replace(r"\lambda", "λ").replace(r"\beta", "β"),
    ],
    ids=["Windows", "non-breaking spaces", "Unicode"],
)
@pytest.mark.parametrize("name", SLIPS)
def test_files_as_people_save_them(name, saved, tmp_path):
    text = MARK.sub("", SLIPS[name])
    assert verdicts(tmp_path / "saved.md", saved(text)) == verdicts(tmp_path / "clean.md", text)
