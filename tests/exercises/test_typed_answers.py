"""Answers as students type them into a notebook. They are model-labelled."""

from functools import cache

import pytest
import sympy as sp

import derive
from derive.exercises.prompts import introduction, prompt
from derive.report.markdown import JUPYTER

exercises = cache(derive.Exercises)

GRADIENT, EQUATIONS, CHANGE, SOLUTION, DUAL = (("ridge", number) for number in range(1, 6))
CASES = {
    GRADIENT: {
        "right": [
            "2*(X.T @ X + lambda*I) @ w - 2*X.T @ y",
            r"$\nabla J(w) = 2X^\top(Xw-y)+2\lambda w = 0$",
            r"\frac{\partial L}{\partial w} = 2(Xw-y)^TX+2\lambda w^T",
            r"= 2\sum_i x_i(x_i^Tw-y_i)+2λw",
        ],
        "wrong": ["X'(Xw-y)+lambda w", "2X(Xw-y)+2 lambda w", "0"],
        "restated": [r"\nabla f(w)", r"\nabla_w \|y-Xw\|^2 + 2\lambda w", r"2 \nabla_w (f(w)/2)"],
        "unread": ["2X'(Xw-y", "2X'(X beta-y)", "I don't know", "2X^\top y", 1.5, {}, "__import__('os')"],
        "blank": ["", " ? ", None, ..., []],
    },
    EQUATIONS: {
        "right": [r"X'(y - X\hat w) = lambda \hat w", "w'(X'X+lambda I) = y'X", "0 = X'(Xw-y)+lambda w"],
        "wrong": ["X'Xw = X'y", "Xw = y"],
        "restated": ["0 = 0", "w = w", "X'Xw = (w'X'X)'", r"\nabla f(w) = 0", "w = argmin_w f(w)"],
        "incomplete": ["w'(X'X+lambda I)w = w'X'y", "lambda(X'X+lambda I)w = lambda X'y"],
        "unread": ["X'y", "w'w >= 0"],
    },
    CHANGE: {"right": ["h'(X'X+lambda I)h"], "restated": ["f(w+h)-f(w)", "||y-X(w+h)||^2+lambda||w+h||^2-f(w)"]},
    SOLUTION: {
        "right": [r"\hat{w}_{ridge} = X^T(XX^T+\lambda I_n)^{-1}y", "(X'X/lambda + I_d)^-1 X'y/lambda = w^*"],
        "wrong": ["(X'X)^-1 X'y", "w = (X'X-lambda I)^-1 X'y = X'(XX'+lambda I)^-1 y"],
        "restated": ["w = w", r"\hat w = argmin_w f(w)", "X'(y-Xw)/lambda"],
        "incomplete": ["(I+lambda (X'X)^-1)^-1 (X'X)^-1 X'y"],
        "unread": ["(X'X+lambda I)w = X'y", "(X'X+lambda)^-1 X'y"],
    },
    DUAL: {"right": ["X'(XX'+lambda I)^-1 y"], "restated": ["(y'X(lambda I + X'X)^-1)'", "w"]},
    ("ols", 1): {"right": ["y'y - y'Xw - w'X'y + ||Xw||^2"], "restated": ["(y-Xw)'(y-Xw)"]},
    ("ols", 5): {"right": ["X^+ y"], "undecided": ["X'(XX')^-1 y"]},
    ("projection", 5): {"right": ["X(X'X)^-1X'"], "restated": ["H H", "H^3"]},
    ("projection", 6): {"right": ["H"], "restated": ["2H' - H'"]},
    ("mle", 1): {
        "right": [r"\ell = -n\log\sigma - n/2 \log(2\pi) - \|y-Xw\|^2/(2\sigma^2)"],
        "restated": [r"\ell(w, σ²)"],
    },
    ("mle", 7): {"right": [r"\hat\sigma^2 = \frac1n y'(I - X(X'X)^{-1}X')y"], "wrong": ["||y-Xw||^2/(n-p)"]},
    ("sampling", 1): {"right": ["beta + X^+ epsilon"], "restated": ["(X'X)^-1X'(X beta+epsilon)"]},
    ("sampling", 9): {"right": ["sigma^2 A A'"], "restated": ["Cov(A epsilon)"]},
}


@pytest.mark.parametrize(
    ("exercise", "verdict", "answer"),
    [
        (key, verdict, answer)
        for key, kinds in CASES.items()
        for verdict, answers in kinds.items()
        for answer in answers
    ],
)
def test_the_mark(exercise, verdict, answer):
    name, number = exercise
    mark = exercises(name).check(number, answer)
    assert mark.verdict == verdict, mark
    assert repr(mark).split(".")[0] in mark._repr_markdown_()


def test_a_slip_gets_a_counterexample_and_a_hint_that_only_points():
    mark = exercises("ridge").check(1, "2X'(Xw - y) + lambda w")
    assert mark.refutation.sides["the true value"] != mark.refutation.sides["yours"]
    assert "look again at λw" in mark.hint
    assert "2λw" not in repr(mark)
    assert r"2 \lambda w" not in mark._repr_markdown_()


def test_sympy_answers_bring_no_facts_of_their_own():
    sheet = exercises("ridge")
    s = sheet.symbols(2)
    gram = s.X.T * s.X + s.lambda_ * sp.Identity(s.p)
    assert sheet.check(2, sp.Eq(gram * s.w, s.X.T * s.y))
    assert sheet.check(4, gram.I * s.X.T * s.y)
    assert not sheet.check(4, (s.X.T * s.X + sp.Symbol("lambda", zero=True) * sp.Identity(s.p) * 2).I * s.X.T * s.y)
    assert sheet.check(4, sp.MatrixSymbol("X", 3, 2).T * sp.MatrixSymbol("y", 3, 1)).verdict == "unread"


def test_a_closed_form_has_no_multiplier():
    sheet = derive.Exercises(derive.minimize("||w||^2", "w", ["X: n x p", "y: n"], subject_to="X w = y"))
    assert sheet.check(len(sheet), "X'(XX')^-1 y")
    assert sheet.check(len(sheet), "-X' nu").verdict == "restated"


def test_one_optimum_among_many_is_asked_for():
    given = ["A: n x 1", "B: 1 x p", "y: n", "c: p"]
    sheet = derive.Exercises(derive.minimize("||y - A B w||^2 + (c'w)^2", "w", given))
    assert sheet.check(len(sheet), "(B'A'A B + c c')^+ B'A'y")
    assert sheet.check(len(sheet), "B'A'y").verdict == "wrong"


def test_half_of_a_system_is_not_the_system():
    sheet = derive.Exercises(derive.minimize("||y - X w - b 1||^2", ["w", "b"], ["X: n x p", "y: n"]))
    first, second = "X'(y - Xw - b 1) = 0", "1'(y - Xw - b 1) = 0"
    assert sheet.check(3, f"{first}; {second}")
    assert sheet.check(3, [first]).verdict == "incomplete"


def test_an_exercise_that_does_not_exist():
    assert "numbered from 1 to" in exercises("ridge").check(0, "w").reason


def test_the_prompt_names_all_that_makes_a_restatement():
    sheet = exercises("mle")
    assert "without w or σ²" in JUPYTER.prose(prompt(sheet.questions[4], sheet.questions[:4], sheet.derivation))
    assert "still has σ²" in sheet.check(5, "sigma^2 (X'X)^-1X'y").reason


def test_the_size_in_the_density_is_introduced():
    assert "$k$ is the number of entries of $z$" in JUPYTER.prose(introduction(exercises("mle").derivation))
    assert "its sizes n, p" in exercises("mle").check(1, "k").reason


def test_a_hint_names_an_exponent_with_its_base():
    assert "look again at √(σ²)" in exercises("mle").check(2, "X'(y-Xw)/sigma").hint


def test_an_earlier_answer_must_be_written_out_and_is_not_given_away():
    sheet = exercises("ridge")
    for number, answer in ((5, "answer_4"), (5, r"\mathrm{answer}_{4}"), (2, "answer_1 = 0")):
        mark = sheet.check(number, answer)
        assert (mark.verdict, mark.read_as) == ("restated", ())
    assert sheet.check(5, "answer_7").verdict == "unread"
    assert sheet.check(5, "answer_4 = X'(XX'+lambda I)^-1 y")
