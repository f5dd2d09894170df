"""Printed formulas against exact evaluation, and the text of generated modules."""

import ast
import sys
from collections import Counter
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from sympy import MatrixSymbol, Symbol, symbols

import derive
import numeric
from derive.codegen import compiled, listing, lowering
from derive.codegen.lines import WIDTH, code
from derive.exact import evaluate
from derive.library import load, names
from derive.library._shipping import shipped_sources

GIVEN = ["X: n x p", "A: p x p", "S: p x p", "S ≻ 0", "y: n", "u: p", "v: p", "c > 0"]
VALUES = {
    "X": [[1, 2], [0, -1], [3, 1]],
    "A": [[2, 1], [-1, 3]],
    "S": [[2, 1], [1, 3]],
    "y": [1, -2, 4],
    "u": [1, 2],
    "v": [3, -1],
    "c": 2,
    "n": 3,
    "p": 2,
}
FORMULAS = [
    "(X'X + c I)^{-1} X'y",
    "c (X'X / c + S^{-1})^{-1}",
    "X A^{-1}",
    "u' A^{-1} S^{-1}",
    "A^{-1} S^{-1} - S^{-1} A",
    "A u v' A' + (u'v) I",
    "A u (v'u) - (-v) / (c + 1)",
    r"(I - \frac{1}{n} \mathbf{1} \mathbf{1}') X u - c \mathbf{1}",
    r"\operatorname{tr}(X A X') - \|X\|_F^2 + \|u\|_1 - \|v\|_\infty",
    r"\log\det(S) + \det(A) + \sqrt{c} - \exp(-c) + (-c)^3",
    r"\operatorname{diag}(u)^{-1} A^3 \operatorname{diag}(v)",
    r"X^+ y + S^{1/2} S^{1/2} u",
    r"\begin{bmatrix} A & u \\ v' & c \end{bmatrix} \begin{bmatrix} u \\ 1 \end{bmatrix}",
    r"\sum_{i=1}^n y_i^3 x_i",
    r"\operatorname{sign}(u'v) \max(|u'v| - c, 0) / (n - p)",
]


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_printed_formula_has_the_exact_value(formula):
    d = derive.Derivation("Formula", given=GIVEN)
    export = d.export("value", d.step((formula, formula), "It is what it is."), "The value")
    exact = evaluate(export.formula, VALUES)
    expected = np.vectorize(lambda entry: float(Fraction(str(entry).removeprefix("≈ "))))(np.array(exact, dtype=object))
    arguments = [VALUES[name] for name, _ in export.parameters]
    as_sparse = [sparse.csr_array(value) if np.ndim(value) == 2 else value for value in arguments]
    production = compiled(d).value
    for got in (production(*arguments), production(*as_sparse), compiled(d, textbook=True).value(*arguments)):
        got = got.toarray() if sparse.issparse(got) else got
        assert np.shape(got) == np.squeeze(expected).shape
        assert np.ravel(got) == pytest.approx(np.ravel(expected), rel=1e-5 if "≈" in str(exact) else 1e-12)


@pytest.mark.slow
def test_the_shipped_solvers_are_what_the_library_generates():
    folder = Path(numeric.__file__).with_name("solvers")
    found = {path.name: path.read_text(encoding="utf-8") for path in folder.glob("[!_]*.py")}
    assert found == shipped_sources(), "run `python -m derive.library`"
    assert set(numeric.__all__) <= set(names())
    assert numeric.ridge.solve([[1, 0], [0, 2]], [2, 5], 1) == pytest.approx([1, 2])


def test_routines_have_distinct_names_so_that_they_can_share_a_module():
    folder = Path(numeric.__file__).with_name("routines")
    nodes = [node for path in folder.rglob("*.py") for node in ast.parse(path.read_text(encoding="utf-8")).body]
    defined = [node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    defined += [ast.unparse(target) for node in nodes if isinstance(node, ast.Assign) for target in node.targets]
    outside = [node for node in nodes if isinstance(node, ast.ImportFrom) and not node.module.startswith("numeric")]
    defined += [name for _, name in {(node.module, alias.name) for node in outside for alias in node.names}]
    assert [name for name, count in Counter(defined).items() if count > 1] == []


def test_a_standalone_module_has_solve_first_and_only_what_it_reaches():
    tree = ast.parse(derive.generate(load("ols")))
    functions = [node.name for node in tree.body if isinstance(node, ast.FunctionDef)]
    assert functions[0] == "solve"
    assert "least_squares" in functions
    assert not {"coordinate_descent", "ridge_path", "inverse_gram"} & set(functions)
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    roots = {(getattr(node, "module", None) or node.names[0].name).split(".")[0] for node in imports}
    assert roots - sys.stdlib_module_names == {"numpy", "scipy"}


@pytest.mark.parametrize(("textbook", "text"), [(False, "least_squares("), (True, "np.linalg.inv(X.T @ X + lambda_")])
def test_lines_remember_their_steps(textbook, text):
    ridge = load("ridge")
    roles = {step.role: step.number for step in ridge.steps}
    lines = listing(ridge, textbook)
    assert roles["closed form"] in next(line.steps for line in lines if text in line.text)
    assert textbook or next(line.steps for line in lines if "nonnegative(" in line.text) == (roles["optimal"],)
    assert "\n".join(line.text for line in lines) in derive.generate(ridge, textbook)


def test_blocks_that_do_not_give_the_derived_equation_are_never_printed(monkeypatch):
    derivation = derive.minimize("||y - X w||^2 + 2 ||G w||^2", "w")
    part_of = lowering.part_of
    monkeypatch.setattr(lowering, "part_of", lambda layout, row, square: part_of(layout, row))
    text = "\n".join(line.text for line in listing(derivation))
    assert "least_squares(" not in text
    assert "unrounded(X).T @ unrounded(X) + 2 * (unrounded(G).T @ unrounded(G))" in text.partition("solve_definite(")[2]


def test_titles_and_symbol_names_stay_text():
    n = symbols("n", integer=True, positive=True)
    odd = ["np", "matrix", "class", 'a"""\nraise SystemExit #', "l", "\\N{x}"]
    vectors, x = [MatrixSymbol(name, n, 1) for name in odd], MatrixSymbol("return", n, 1)
    weight = Symbol("least_squares", positive=True)
    title = 'A """ title\\\nraise SystemExit\r\x00\u202e"'
    d = derive.Derivation(title, about="ends in a backslash\\", given=[*vectors, weight])
    d.minimize(sum(derive.SquaredNorm(x - v) for v in vectors) + weight * derive.SquaredNorm(x), over=x).solve()
    for textbook in (False, True):
        module = compiled(d, textbook)
        assert module.solve(*[[7.0]] * 6, 1.0) == pytest.approx([6])
        assert module.__doc__.startswith('A """ title\\ raise SystemExit')


@pytest.mark.parametrize(
    "statement",
    [
        "return " + " + ".join(f"alpha_{k} * (X.T @ y)" for k in range(12)),
        "w, b = f([" + ", ".join(f'Block(X_{k}, y, name="a, (b")' for k in range(9)) + "], size=(p,)).T",
        "x = (" + " - ".join(f"first_{k}" for k in range(20)) + ") @ g(" + " @ ".join(["A"] * 50) + ")[:, None]",
        "return sum(" + " * ".join(["value[i]"] * 20) + " for i in range(n))",
    ],
)
def test_a_long_statement_is_broken_without_changing_it(statement):
    lines = [line.text for line in code(statement, indent="")]
    assert max(map(len, lines)) <= WIDTH
    assert ast.dump(ast.parse("\n".join(lines))) == ast.dump(ast.parse(statement))


@pytest.mark.parametrize("objective", ["min_w ||y - Xw||^2 s.t. w >= 0", r"||y - Xw||^2 \text{ subject to } Aw <= b"])
def test_constraints_inside_an_objective_are_sent_to_their_own_argument(objective):
    with pytest.raises(derive.InputError, match="each constraint apart"):
        derive.minimize(objective, "w")


@pytest.mark.parametrize(
    ("objective", "over"),
    [("||X' - A X||_F^2", "A"), ("||X^+ - A X||_F^2", "A"), ("||Y' - X' B||_F^2 + ||Y - X B||_F^2", "B")],
)
def test_a_mark_that_only_a_square_matrix_allows_gets_a_question_and_no_solver(objective, over):
    with pytest.raises(derive.InputError, match="a symbol of its own"):
        derive.minimize(objective, over)


def test_a_convolution_is_not_taken_for_a_multiple():
    with pytest.raises(derive.InputError, match="a convolution"):
        derive.minimize(r"||y - k \ast x||^2", "x")


def test_a_declared_prime_is_a_parameter_of_its_own():
    declared = derive.minimize("||X' - A X||_F^2", "A", ["X: n x m", "X': n x m"])
    assert [name for name, _ in declared.parameters] == ["X", "X_prime"]
