"""Any string gives a term or a clear error, and input past a limit is refused."""

import random
import re

import pytest

from derive.notation import latex, read, unicode
from derive.terms import InputError, LimitError, Term

SEEDS = [
    r"\nabla_w \left( \|y - Xw\|_2^2 + \lambda w^\top w \right) = 2X'(Xw - y) + 2\lambda w",
    r"\frac{\partial^2 J(w)}{\partial w \partial w^T} \Big|_{w = \hat w} \succeq 0 \quad \forall w",
    r"(\hat w, b^*) = \underset{w \in \R^p, b > 0}{\arg\min} \sum_{i=1}^n (y_i - x_i^T w - b)^2 \text{ s.t. } 1'w = 1",
    r"\begin{bmatrix} A & 0 \\ X^T & I \end{bmatrix}^{-1} \neq [A, X; X', I_p]",
    r"\mathbb{E}[\epsilon\epsilon^T \mid X] = \operatorname{Cov}(y) \le \sigma^2 \log\det A \, e^{-1/2n} I",
    "‖y − Xŵ‖² ≥ Σᵢ(yᵢ − xᵢᵀw*)² + tr((XᵀX)⁻¹) <w, w> √λ |A|",
    r"\prod_j \max(w_j, 0) X_{ij} = N(y; Xw, \sigma^2 I) \|w\|_A f'(c) d/dc (A \odot A)_{ii}",
    r"A, B \in \mathbb{S}^n_{++}; X: n x (p+1), c \in (0, 1], X has full rank and r_i := y_i - x_i^T w",
    r"J(w, \sigma^2) := \|y - Xw\|^2 / \sigma^2, \epsilon_i \overset{iid}{\sim} N(0, \sigma^2)",
]
GIVEN = [[], ["X: n x p", "y: n", "w: p", "A: n x n", r"\sigma^2 > 0", "J(w) := ||X w||^2", "f(c) := c^3"]]
PIECES = [re.findall(r"\\[A-Za-z]+|\\.|[a-z]{2,}|.", seed) for seed in SEEDS]
EVERY_PIECE = [piece for pieces in PIECES for piece in pieces] + list('\0\n\t%#$&~"\u0302\ud800٣ß½')


def mangled(seed):
    chance = random.Random(seed)
    pieces = list(chance.choice(PIECES))
    for _ in range(chance.randint(1, 3)):
        start = chance.randrange(len(pieces) + 1)
        end = start + chance.choice([0, 1, 1, 2, 5, 30])
        pieces[start:end] = chance.choices(EVERY_PIECE, k=chance.choice([0, 0, 1, 2]))
    return "".join(pieces), chance.choice(GIVEN), chance.random() < 0.3


def outcome(text, given, is_given):
    try:
        reading = read([], [*given, text]) if is_given else read([text], given)
    except InputError as error:
        assert error.message and "?0" not in error.message, text
        assert error.span is None or 0 <= error.span.start <= error.span.end <= len(error.span.text), text
        return str(error)
    found = [
        part for item in (*reading.items, reading.scope.facts) for part in ([item] if isinstance(item, Term) else item)
    ]
    shown = [show(each) for each in found for show in (unicode, latex)]
    assert not any("?" in text for text in (*shown, *reading.scope.inferred)), text
    return None


def test_mangled_formulas_give_a_term_or_an_input_error():
    errors = [outcome(*mangled(seed)) for seed in range(600)]
    assert 20 < errors.count(None) < 400


def chained(body, count):
    return ["A_0: n x n", *(f"A_{{{k + 1}}} := " + body.replace("#", f"A_{{{k}}}") for k in range(count))]


@pytest.mark.parametrize(
    ("formula", "given", "says"),
    [
        ("9^{9^{9^9}}", [], "powers go up to"),
        ("9^9^9^9", [], "powers go up to"),
        ("((A^{1000})^{1000})", [], "powers go up to"),
        ("2^{1/0.00000001}", [], "powers go up to"),
        ("(" * 5000 + "x" + ")" * 5000, [], "nested more than"),
        ("-" * 5000 + "x", [], "nested more than"),
        ("x" + "^{x" * 2000 + "}" * 2000, [], "nested more than"),
        ("A" + "'" * 5000, [], "nested more than"),
        (r"\log" * 3000 + " x", [], "nested more than"),
        (r"\hat" * 3000 + " x", [], "nested more than"),
        ("c" + "/c" * 5000, [], "levels"),
        ("x + " * 6000 + "x", [], "20,000 characters"),
        ("1" * 200, [], "digits"),
        ("1e999999999", [], "digits"),
        ("A", ["A: 99999999999 x 2"], "sizes go up to"),
        ("A_{40}", chained("# # + #", 40), "parts"),
        ("A_{400}", chained("#'", 400), "200 givens"),
        ("A_{190}", chained("#'", 190), "levels"),
        ("A_{190}", chained("#'", 190)[::-1], "levels"),
        ("f(" * 30 + "c" + ")" * 30, ["f(c) := c c + c"], "parts"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_past_a_limit(formula, given, says):
    with pytest.raises(LimitError, match=says):
        read([formula], given)


@pytest.mark.parametrize("formula", ["(A+B)^{1000}", "(" * 35 + "A" + ")" * 35, " + ".join(["A B"] * 1000)], ids=len)
def test_well_above_real_use(formula):
    (term,) = read([formula]).items
    assert unicode(term).count("A") == formula.count("A")
