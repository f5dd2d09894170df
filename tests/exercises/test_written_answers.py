"""Written work, marked against a derivation. The answers are model-labelled."""

import json
from functools import cache
from pathlib import Path

import pytest

from derive.exercises.written.students import Assignment

assignment = cache(Assignment)

RIDGE, OLS = r"(X^TX + \lambda I)^{-1}X^Ty", r"(X^TX)^{-1}X^Ty"
SOLVED = rf"$\hat w = {RIDGE}$."
CASES = {
    ("ridge", "right"): [
        r"$\hat{\mathbf w}(\lambda) = X^T(XX^T + \lambda I_n)^{-1}y$",
        r"$\hat\beta = (X^TX + \lambda I_d)^{-1}X^TY$",
        r"$\hat x = (A^TA + \mu I)^{-1}A^Tb$",
        rf"The solution is ${RIDGE}$.",
        rf"$$\arg\min_w \|y - Xw\|^2 + \lambda\|w\|^2 = {RIDGE}$$",
        r"Let $A = X^TX + \lambda I$ and $b = X^Ty$. Then $\hat w = A^{-1}b$.",
        r"Let $X \in \mathbb{R}^{m \times n}$. Then $\hat w = (X^TX + \lambda I_n)^{-1}X^Ty$.",
        rf"$J(w) = \frac12\|y-Xw\|^2 + \frac\lambda2\|w\|^2$, $\nabla J = X^T(Xw-y) + \lambda w = 0$, so {SOLVED}",
        rf"The model is $y = Xw$. {SOLVED} When $\lambda = 0$, $\hat w = {OLS}$.",
        rf"{SOLVED} For any $v \ne 0$, $v^T(X^TX + \lambda I)v = \|Xv\|^2 + \lambda\|v\|^2 > 0$.",
        rf"{SOLVED} Also $f(\hat w + h) - f(\hat w) = \|Xh\|^2 + \lambda\|h\|^2 \ge 0$.",
    ],
    ("ridge", "partial"): [
        r"$\frac{\partial L}{\partial w} = 2(Xw - y)^TX + 2\lambda w^T$",
        r"$(X^TX + \lambda I)\hat w = X^Ty$",
    ],
    ("ridge", "wrong"): [
        r"Let $\hat{w}_{ridge} := (X^TX + 2\lambda I)^{-1}X^Ty$.",
        rf"We define $w = {OLS}$.",
        r"$X^Ty/\lambda = w^*$",
        r"$\hat\theta^{R} = (X^TX + I)^{-1}X^Ty$",
        r"<!-- derive: assume --> $\hat w = X^Ty$",
        r"$\hat w = A^{-1}X^Ty$, where $A = X^TX - \lambda I$.",
        r"Assuming that the inverse exists, $\hat w = (X^TX + \lambda I)^{-1}y$.",
        r"$\nabla_w L = 2X^T(Xw - y) + \lambda w$",
        r"$(X^TX - \lambda I)w = X^Ty$",
        r"$f(w) = \|y - Xw\|^2 + \lambda\|w\|^2 = y^Ty - w^TX^Ty$",
        rf"{SOLVED} Equivalently, $\hat w = X^T(XX^T - \lambda I)^{{-1}}y$.",
        r"$E(w) = \|t - \Phi w\|^2 + \alpha w^Tw$, so $w = (2\alpha I + \Phi^T\Phi)^{-1}\Phi^Tt$",
    ],
    # Each is right for what the student may mean, so none may be refuted.
    ("ridge", "undecided"): [
        r"$\nabla_w L = X^T(Xw - y) + \lambda w$",
        r"Let $f(w) = \frac12\|y - Xw\|^2 + \lambda\|w\|^2$. So $\hat w = (X^TX + 2\lambda I)^{-1}X^Ty$.",
        r"Our loss is $\frac1n\|y - Xw\|^2 + \lambda w^Tw$, so $\hat w = (X^TX + n\lambda I)^{-1}X^Ty$.",
        r"I use the mean squared error. Then $\hat w = (X^TX + n\lambda I)^{-1}X^Ty$.",
        r"With the penalty $\frac\lambda2\|w\|^2$ we get $\hat w = (X^TX + \frac\lambda2 I)^{-1}X^Ty$.",
        r"$L(w) = \|y - X^Tw\|^2 + \lambda\|w\|^2$, so $\hat w = (XX^T + \lambda I)^{-1}Xy$.",
        r"The columns of $X$ are the samples. $\hat w = (XX^T + \lambda I)^{-1}Xy$",
        r"$\hat w = (X^TX - \alpha I)^{-1}X^Ty$",
        rf"$\hat w_{{OLS}} = {OLS}$. {SOLVED}",
        rf"Without the penalty, $\hat w = {OLS}$. With it, {SOLVED}",
        rf"{SOLVED} For very large penalties, $\hat w = 0$.",
        r"Suppose $X^TX = I$. Then $\hat w = X^Ty/(1 + \lambda)$.",
        rf"In the lecture we saw $\hat w = {OLS}$. Here {SOLVED}",
        r"$\nabla RSS = 2X^T(Xw - y)$",
        r"$\hat w = (X^TX + \lambda \mathbb 1)^{-1}X^Ty$",
        r"$w_{new} = w - X^T(Xw - y)$",
    ],
    ("ridge", "unanswered"): [
        "",
        r"$\hat w = \arg\min_w f(w)$, $w = w$, $0 = 0$, $\nabla f(\hat w) = 0$",
        r"$w^T(X^TX + \lambda I)w = w^TX^Ty$",
        r"Let $\lambda = 0$ and $X^TX = I$, so $\hat w = X^Ty$.",
    ],
    ("mle", "right"): [rf"$w_{{MLE}} = {OLS}$ and $\hat\sigma^2 = \frac1n\|y - X\hat w\|^2$"],
    ("mle", "wrong"): [r"$\hat\sigma^2_{ML} = \|y - X\hat w\|^2/(n - p)$"],
    ("mle", "undecided"): [
        r"$\nabla_w L = X^T(y - Xw)/\sigma^2$",
        r"$E[\hat w] = 2w^*$",
        r"For the negative log-likelihood, $\nabla_w \ell = X^T(Xw - y)/\sigma^2$",
    ],
    ("sampling", "right"): [rf"$\hat\beta = {OLS}$, $\mathrm{{Var}}(\hat\beta) = \sigma^2(X^TX)^{{-1}}$"],
    ("sampling", "wrong"): [r"$\hat\beta = X^Ty$", r"$E[RSS] = n\sigma^2$"],
}


@pytest.mark.parametrize(("name", "mark", "text"), [(*key, text) for key, texts in CASES.items() for text in texts])
def test_the_mark(name, mark, text, tmp_path):
    (path := tmp_path / "answer.md").write_text(text, encoding="utf-8")
    result = assignment(name).mark(path)
    assert result.mark == mark, (result.summary, [finding.outcome.reason for finding in result.findings])


def test_a_minimiser_that_is_not_the_only_one_is_not_called_false(tmp_path):
    given = ["K: n x n", "K positive semidefinite", "y: n", "lambda > 0"]
    script, path = tmp_path / "kernel.py", tmp_path / "answer.md"
    script.write_text(f"""import derive\nd = derive.minimize("||y - K a||^2 + lambda a'K a", "a", {given})""")
    kernel, marks = Assignment(str(script)), []
    for text in (r"$(K + \lambda I)a = y$, so $a = (K + \lambda I)^{-1}y$", r"$a = (K^2 + \lambda K)^+Ky$", "$a = y$"):
        path.write_text(text)
        marks.append(kernel.mark(path).mark)
    assert marks in (["right", "undecided", "wrong"], ["right", "right", "wrong"])


def test_a_slip_is_refuted_once_and_then_carried():
    result = assignment("ridge").mark(Path(__file__).parents[2] / "examples" / "notes.md")
    assert [each.verdict for each in result.findings if each.verdict in ("refuted", "carried")] == [
        "refuted",
        "carried",
    ]


def test_a_folder_gives_one_line_for_each_student(command):
    Path("class/d").mkdir(parents=True)
    Path("class/a.md").write_bytes(f"\ufeff{SOLVED}\r\n".encode())
    Path("class/a.pdf").write_bytes(b"%PDF")
    Path("class/b.ipynb").write_text("{")
    Path("class/c.docx").write_bytes(b"PK")
    Path("class/d/work.tex").write_text(rf"$\hat w = {OLS}$")
    Path("class/e.md").touch()
    marks = {
        "a.md": "right",
        "b.ipynb": "unreadable",
        "c.docx": "unreadable",
        "d/work.tex": "wrong",
        "e.md": "unanswered",
    }
    marks = {f"class/{name}": mark for name, mark in marks.items()}

    status, printed = command("check", "class", "--against", "ridge")
    *lines, total = printed.splitlines()
    assert (status, [tuple(line.split(": ")[:2]) for line in lines]) == (2, list(marks.items()))
    assert total == "5 answers: 1 right, 1 wrong, 1 unanswered, 2 unreadable"
    statements = json.loads(command("check", "class", "--against", "ridge", "--json")[1])
    assert {each["file"]: each["mark"] for each in statements} == marks
    assert [command("check", name, "--against", "ridge")[0] for name in marks] == [0, 2, 2, 1, 3]


def test_strict_asks_for_the_whole_answer(command):
    Path("a.md").write_text(r"$X^TXw + \lambda w = X^Ty$")
    assert [command("check", "a.md", "--against", "ridge", *more)[0] for more in ([], ["--strict"])] == [0, 3]
