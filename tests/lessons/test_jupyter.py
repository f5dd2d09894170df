"""What Jupyter shows for a derivation, a step and a verdict."""

import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

import derive
from derive import library

JUPYTER = MarkdownIt("commonmark").use(dollarmath_plugin)
SQUARE = ["A: n x n", "B: n x n"]


def displayed(item):
    """Less the working, whose rows start with an empty group."""
    blocks = (token.content.strip() for token in JUPYTER.parse(item._repr_markdown_()) if token.type == "math_block")
    return [block for block in blocks if not block.startswith("\\begin{aligned}\n{}")]


def test_a_derivation_shows_its_problem_and_each_step_typeset():
    ridge = library.load("ridge")
    formulas = displayed(ridge)
    assert formulas[0] == r"f(w) = \lVert y - X w \rVert^{2} + \lambda \lVert w \rVert^{2}"
    assert formulas[-len(ridge.steps) :] == [step.latex for step in ridge.steps]
    assert displayed(ridge.steps[1]) == [r"(X^{\top} X + \lambda I) w = X^{\top} y"]


def test_a_proved_verdict_shows_its_claim_and_conditions():
    verdict = derive.prove("(A B)^{-1} = B^{-1} A^{-1}", given=SQUARE)
    assert displayed(verdict) == ["(A B)^{-1} = B^{-1} A^{-1}"]
    assert verdict._repr_markdown_().startswith("**Proved.**") and "$A B$ is invertible" in verdict._repr_markdown_()


def test_a_verdict_a_step_and_a_derivation_show_their_working():
    derivation = derive.Derivation("Traces", given=SQUARE)
    step, verdict = derivation.step("tr(A B) = tr(B A)", "Cycle."), derive.prove("tr(A B) = tr(B A)", given=SQUARE)
    for item, working in ((verdict, verdict.working), (step, step.working), (derivation, step.working)):
        shown = item._repr_markdown_().partition("*Working.*")[2]
        assert working and all(line.right.latex in shown for line in working)


def test_a_refuted_verdict_shows_its_counterexample_and_repair():
    verdict = derive.prove("(A B)' = A'B'", given=SQUARE)
    _, values = displayed(verdict)
    assert r"A = \begin{bmatrix}" in values and r"B = \begin{bmatrix}" in values
    assert "but the right side is" in verdict._repr_markdown_() and "Repair:" in verdict._repr_markdown_()


def test_a_counterexample_names_the_entry_that_fails():
    _, values = displayed(derive.prove("A_{ij} = A_{ji}", given=SQUARE[:1]))
    assert "i = " in values and "j = " in values


def test_shapes_that_do_not_fit_are_told_in_words():
    verdict = derive.prove("X X = X", given=["X: n x p"])
    assert verdict._repr_markdown_().startswith("**Refuted.**") and displayed(verdict) == []


@pytest.mark.parametrize("title", ["<img src=x>", "$a$ and $b$", "[a](b)", "*a* `b`"])
def test_a_title_stays_text(title):
    derivation = derive.Derivation(title, given=SQUARE)
    derivation.step("A + B = B + A", title)
    heading = JUPYTER.parse(derivation._repr_markdown_())[1]
    words = [child for child in heading.children if child.content not in ("<span>", "</span>")]
    assert {child.type for child in words} == {"text"} and "".join(child.content for child in words) == title
