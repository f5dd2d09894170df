"""Lines that stand in words, or are only supposed, in written work. The answers are model-labelled."""

from functools import cache

import pytest

from derive.exercises.written.students import Assignment

assignment = cache(Assignment)

RIDGE, OLS = r"$$\hat w = (X^TX + \lambda I)^{-1}X^Ty$$", r"$$\hat w = (X^TX)^{-1}X^Ty$$"
CASES = {
    ("ols", "right"): [
        rf"The model is $y = Xw + \epsilon$. {OLS}",
        rf"We fit $y = Xw$. {OLS}",
        rf"We fit $y = Xw$ by least squares, so {OLS}",
        "$$y = Xw$$\n" + OLS,
        rf"We want to solve the overdetermined system $Xw = y$. {OLS}",
        rf"Assume $y = Xw + \epsilon$ with $\epsilon \sim N(0, \sigma^2 I)$. {OLS}",
        r"Consider the linear model $y = X\beta$. Then $\hat\beta = (X^TX)^{-1}X^Ty$.",
        rf"In general $Xw = y$ has no solution. {OLS}",
        rf"The predictions are $\hat y = Xw$. {OLS}",
        rf"{OLS} If $y = 0$, then $\hat w = 0$.",
        rf"The gradient is $2X^T(Xw-y)$. {OLS}",
        rf"The residual $y - Xw$ is orthogonal to the columns. {OLS}",
    ],
    ("ols", "undecided"): [
        rf"The error must vanish: $y = Xw$. {OLS}",
        rf"The best fit has $Xw = y$. {OLS}",
        rf"$$X^TXw = X^Ty \Rightarrow Xw = y$$ {OLS}",
        rf"$$f(w) = \|y-Xw\|^2$$ $$y - Xw = 0$${OLS}",
        rf"The gradient is zero when $X^TXw = -X^Ty$. {OLS}",
        rf"We need $X^TXw = 0$. {OLS}",
        rf"{OLS} So $y = X(X^TX)^{{-1}}X^Ty$.",
        rf"{OLS} The loss there is $f(\hat w) = 0$.",
        rf"{OLS} Let $e = y - X\hat w$. Then $e = 0$.",
        rf"Cancelling, $y = 2Xw$. {OLS}",
        rf"$X^TXw = X^Ty$. Remove $X^T$ to get the model $Xw = y$. {OLS}",
        r"$A^TAx = A^Tb$, so $Ax = b$, so $\hat x = (A^TA)^{-1}A^Tb$.",
        rf"{OLS} Hence $\hat y = X\hat w = y$.",
        rf"{OLS} Hence $y = X\hat w$.",
        rf"$X^TXw = X^Ty$. Cancel $X^T$ on both sides: $Xw = y$. So {OLS}",
        rf"At the minimum the error is zero, so $y - X\hat w = 0$. {OLS}",
    ],
    ("ridge", "right"): [
        rf"The gradient is $2X^T(Xw - y) + 2\lambda w$. Setting it to zero, {RIDGE}",
        rf"Differentiating with respect to $w$, we get $$2X^T(Xw-y) + 2\lambda w$$ Then {RIDGE}",
        rf"We minimise $\frac12\|y-Xw\|^2 + \frac\lambda2\|w\|^2$. The gradient is $X^T(Xw - y) + \lambda w$. "
        rf"{RIDGE}",
        rf"Let $J(w)=\frac12\|y-Xw\|^2 + \frac\lambda2\|w\|^2$. Its gradient is $X^T(Xw - y) + \lambda w$. {RIDGE}",
        r"Let $J(\beta)=\|y-X\beta\|^2 + \lambda\|\beta\|^2$. The gradient of $J$ is $2X^T(X\beta - y) + "
        r"2\lambda\beta$. $\hat\beta = (X^TX + \lambda I)^{-1}X^Ty$",
        r"The gradient is $2X^T(X\beta - y) + 2\lambda\beta$. $\hat\beta = (X^TX + \lambda I)^{-1}X^Ty$",
        rf"The derivative is $2(Xw - y)^TX + 2\lambda w^T$. {RIDGE}",
        rf"The gradient of $\|y-Xw\|^2$ is $-2X^T(y-Xw)$, and the gradient of $\lambda\|w\|^2$ is $2\lambda "
        rf"w$. {RIDGE}",
        rf"The gradient of the penalty is $2\lambda w$. {RIDGE}",
        rf"Expanding gives $y^Ty - 2w^TX^Ty + w^TX^TXw + \lambda w^Tw$. {RIDGE}",
        rf"The loss $\|y-Xw\|^2$ and the penalty $\lambda\|w\|^2$ are convex in $w$, and $X^TX+\lambda I$ is "
        rf"invertible. {RIDGE}",
        rf"Our loss is $\frac12\|y-Xw\|^2 + \frac\lambda2\|w\|^2$. {RIDGE}",
        rf"The loss is $\|y-Xw\|^2$, and the penalty is $\lambda\|w\|^2$. {RIDGE}",
        rf"Set $\nabla f(w)$ to zero. {RIDGE} We predict $x^T\hat w$.",
        rf"$$\|y-Xw\|^2$$ $$= y^Ty - 2w^TX^Ty + w^TX^TXw$$ {RIDGE}",
        rf"The Hessian is $2(X^TX + \lambda I)$. {RIDGE}",
        rf"We minimise $\sum_i (y_i - x_i^Tw)^2 + \lambda\sum_j w_j^2$. {RIDGE}",
        rf"Each residual $y_i - x_i^Tw$ is squared. {RIDGE}",
        rf"Note that $w^TX^Ty$ is a scalar. {RIDGE}",
        rf"To find the gradient, the objective is $\|y-Xw\|^2+\lambda w^Tw$. {RIDGE}",
        rf"$$\min_w \|y-Xw\|^2+\lambda\|w\|^2$$ {RIDGE}",
        rf"{RIDGE} The dual form is $X^T(XX^T+\lambda I)^{{-1}}y$.",
        rf"The gradient of $f(w) = \|y-Xw\|^2+\lambda\|w\|^2$ is $2X^T(Xw-y)+2\lambda w$. {RIDGE}",
        rf"With the SVD $X = UDV^T$ nothing changes. {RIDGE}",
        rf"Let $\lambda > 0$. {RIDGE} As $\lambda \to 0$ it tends to OLS.",
    ],
    ("ridge", "wrong"): [
        rf"The gradient is $2X^T(y - Xw) + \lambda w$. {RIDGE}",
        rf"Differentiating with respect to $w$ gives $$2X^T(y - Xw) + \lambda w$$ Then {RIDGE}",
        rf"The gradient of $\lambda\|w\|^2$ is $\lambda w$. {RIDGE}",
        rf"The gradient is $2X(y-Xw)+\lambda w$. {RIDGE}",
        r"$f(w) = y^Ty - w^TX^Ty + w^TX^TXw + \lambda w^Tw$. $\nabla f = 2X^T(Xw-y)+\lambda w$.",
        r"$f(w) = y^Ty - w^TX^Ty + w^TX^TXw + \lambda w^Tw = \|y-Xw\|^2+\lambda\|w\|^2$.",
        r"$\hat w = (X^TX+n\lambda I)^{-1}X^Ty$",
        r"$\hat w = (X^TX+I_p)^{-1}X^Ty$",
    ],
    ("ridge", "undecided"): [
        rf"The gradient is $X^T(Xw - y) + \lambda w$. {RIDGE}",
        rf"Take the first term. Its gradient is $-2X^T(y-Xw)$. {RIDGE}",
        rf"Take the cross term. Its gradient is $-2X^Ty$. {RIDGE}",
        rf"The gradient of the penalty is $\lambda w$. {RIDGE}",
        rf"The gradient is $2X^T(Xw-y)$ plus $2\lambda w$. {RIDGE}",
        rf"It is tempting to say that the gradient is $2X^T(y - Xw) + \lambda w$. {RIDGE}",
        rf"$$2X^T(y - Xw) + \lambda w$$ {RIDGE}",
        rf"Expanding gives $y^Ty - w^TX^Ty + w^TX^TXw + \lambda w^Tw$. {RIDGE}",
        rf"The Hessian is $X^TX - \lambda I$. {RIDGE}",
        rf"{RIDGE} The dual form is $X^T(XX^T-\lambda I)^{{-1}}y$.",
        r"$J(w) = y^Ty - w^TX^Ty + w^TX^TXw + \lambda w^Tw$. The gradient is $2X^T(Xw-y)+2\lambda w$.",
        r"$J(w) = y^Ty - w^TX^Ty + w^TX^TXw + \lambda w^Tw$. $\nabla J = 2X^T(Xw-y)+2\lambda w = "
        r"2(X^TX+\lambda I)w - 2X^Ty$.",
        r"$L(\beta) = y^Ty - \beta^TX^Ty + \beta^TX^TX\beta + \lambda \beta^T\beta$. $\frac{\partial "
        r"L}{\partial\beta} = 2X^T(X\beta-y)+2\lambda\beta$.",
        r"$\hat w = (X^TX+pI)^{-1}X^Ty$, where $p$ is the penalty.",
        r"With penalty $n$, $\nabla f = 2X^T(Xw-y)+2nw$.",
        r"Consider $\|y-Xw\|^2+2\lambda\|w\|^2$. Its gradient is $2X^T(Xw-y)+4\lambda w$.",
        r"The loss is $\frac1n\|y-Xw\|^2$ plus the penalty. $\hat w = (X^TX+n\lambda I)^{-1}X^Ty$",
        r"I use the mean squared error. The gradient is $\frac2n X^T(Xw-y)+2\lambda w$.",
        r"The gradient is $2X^T(Xw-y)+2\alpha w + w$.",
        r"At the optimum the gradient is $X^T(Xw-y)+\lambda w$.",
        r"The gradient of $f$ at $w+h$ is $2X^T(X(w+h)-y)+2\lambda (w+h)$.",
        rf"The gradient of $\|y-Xw\|^2$ is $2X^T(Xw-y)$. Adding the penalty, it is $2X^T(Xw-y)+\lambda w$. {RIDGE}",
        rf"The gradient is $2X^T(X\hat w-y)+\lambda \hat w +$. {RIDGE}",
        r"$f(w) = y^Ty - w^TX^Ty + w^TX^TXw + \lambda w^Tw$. $\nabla f(w) = -2X^Ty + 2X^TXw + 2\lambda w$",
    ],
    ("mle", "right"): [
        r"The model is $y = Xw + \epsilon$. $\hat w = (X^TX)^{-1}X^Ty$ and $\hat\sigma^2 = \frac1n\|y - X\hat "
        r"w\|^2$",
    ],
    ("mle", "undecided"): [
        r"The gradient is $X^T(y+Xw)/\sigma^2$. $\hat w = (X^TX)^{-1}X^Ty$ and $\hat\sigma^2 = \frac1n\|y - "
        r"X\hat w\|^2$",
    ],
}


@pytest.mark.parametrize(("name", "mark", "text"), [(*key, text) for key, texts in CASES.items() for text in texts])
def test_the_mark(name, mark, text, tmp_path):
    (path := tmp_path / "answer.md").write_text(text, encoding="utf-8")
    result = assignment(name).mark(path)
    assert result.mark == mark, (result.summary, [finding.outcome.reason for finding in result.findings])


def test_a_slip_in_the_objective_is_not_laid_on_the_gradient(tmp_path):
    (path := tmp_path / "answer.md").write_text("$f(w) = y^Ty - w^TX^Ty + w^TX^TXw$\n\n$\\nabla f(w) = 2X^T(Xw - y)$")
    assert "differs from that of line 1" in assignment("ols").mark(path).findings[-1].outcome.reason
