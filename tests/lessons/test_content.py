"""What a lesson says is what was derived, generated and measured."""

import ast
import json
import re
import sys
import unicodedata
from functools import cache

import numpy as np
import pytest
from scipy.stats import multivariate_normal

import derive
from derive import library
from derive.audit.report import Digits, Report
from derive.codegen import listing
from derive.codegen.inline import routine_homes
from derive.derivation.step import Step
from derive.exact import evaluate
from derive.lessons import evidence
from derive.lessons.example import worked_example
from derive.lessons.glossary import glossary
from derive.lessons.model import Call
from derive.lessons.plots import accuracy_plots, teaching_plots
from derive.lessons.programs import Programs
from derive.lessons.proof import proof
from derive.lessons.slips import slips
from derive.report.introductions import Introductions
from derive.report.markdown import JUPYTER
from derive.report.passages import passages, setting
from derive.report.text import plain

pytestmark = pytest.mark.slow


@cache
def loaded(name):
    derivation = library.load(name)
    return derivation, Programs(derivation)


@cache
def example_of(name):
    return worked_example(*loaded(name))


def worked(name):
    """The arguments of the example's call, and what it returned."""
    example = example_of(name)
    assert example.agrees
    (call,) = (block for block in example.blocks if isinstance(block, Call))
    arguments = re.findall(r"(\w+)=(\[.*?\](?=,\s+\w+=|,?\s*\))|\d+)", call.source)
    return {name: np.array(json.loads(value)) for name, value in arguments}, call.output


@pytest.mark.parametrize("name", library.names())
def test_every_entry_has_an_example_that_the_code_reproduces_and_a_slip_with_numbers(name):
    (derivation, _), example = loaded(name), example_of(name)
    assert example.agrees and any(isinstance(block, Call) for block in example.blocks)
    assert derivation.slips and all(slip.refutation.counterexample for slip in derivation.slips)
    assert "Then the " in JUPYTER.prose(slips(derivation))


def test_the_code_shown_is_the_code_generated():
    derivation, programs = loaded("ridge")
    shown = proof(derivation, programs.listings())
    for form, options in zip(shown.listings, ({"textbook": True}, {"portable": True}, {}), strict=True):
        generated = {(line.text, line.steps) for line in listing(derivation, **options)}
        statements = {(line.text, line.steps) for line in form.lines if re.match(r" +\w", line.text)}
        assert statements and statements <= generated


@pytest.mark.parametrize("name", library.names())
def test_every_listing_runs_as_printed_and_as_a_program_and_its_routines_are_explained(name, capsys):
    _, programs = loaded(name)
    (call,) = (block for block in example_of(name).blocks if isinstance(block, Call))
    for form in programs.listings(call):
        printed = "\n".join(line.text for line in form.lines)
        if form.title == "Portable form" and "def newton_step(" in printed:  # It leaves the iteration to the reader.
            exec(printed, by_hand := {})
            exec(f"data = (lambda *data, **named: (data, named)){call.source.removeprefix('solve')}", by_hand)
            data, named = by_hand["data"]
            assert by_hand["newton_step"](programs.production.solve(*data, **named), *data, **named) == pytest.approx(0)
            continue
        exec(f"{printed}\nresult = {call.source}", by_hand := {})
        exec(form.program, whole := {"__name__": "__main__"})
        for namespace in (by_hand, whole):
            exec(call.assertion, {"np": np, "result": namespace["result"]})
        assert capsys.readouterr().out
        imports = (node for node in ast.parse(form.program).body if isinstance(node, ast.Import | ast.ImportFrom))
        roots = {(getattr(node, "module", None) or node.names[0].name).split(".")[0] for node in imports}
        assert roots - sys.stdlib_module_names <= (
            {"array_api_compat"} if "as_arrays" in printed else {"numpy", "scipy"}
        )
    explained = JUPYTER.prose(glossary(programs.lines))
    called = set(re.findall(r"(?<![.\w])(\w+)\(", printed)) & set(routine_homes()) - set(programs.derivation.functions)
    assert called and [routine for routine in called if f"`{routine}" not in explained] == []


@pytest.mark.parametrize(
    ("name", "function", "comment"),
    [
        ("map", "covariance", "Σ = (XᵀX/σ² + S⁻¹)⁻¹"),
        ("projection", "solve", "X⁺y"),
        ("filter_factors", "noise_gain", "σ/(σ² + λ)"),
        ("lasso", "gap", "f(w) − g(θ)"),
        ("lars", "direction", "d = TTᵀs"),
    ],
)
def test_a_comment_names_the_formula_that_its_line_computes(name, function, comment):
    for form in loaded(name)[1].listings():
        source = "\n".join(line.text for line in form.lines).partition(f"def {function}(")[2]
        assert re.search(r"# .*?tep \d+: (.*)", source)[1] == comment


@pytest.mark.parametrize(
    ("name", "used", "introduced"),
    [
        ("lasso", "eⱼ", "eⱼ is column j of the identity matrix"),
        ("lasso", "‖c‖", "largest absolute entry of c"),
        ("intercept", "h_b", "h_b, a number"),
        ("weighted", "xᵢ", "xᵢ is row i of X"),
        ("projection", "X⁺", "X⁺ is the pseudoinverse of X"),
        ("sampling", "⪰", "⪰ says that"),
    ],
)
def test_a_symbol_is_introduced_once_by_the_step_that_first_uses_it(name, used, introduced, monkeypatch):
    monkeypatch.setattr(Step, "working", ())  # Its search is slow, and has no part in this.
    steps = passages(loaded(name)[0].account)
    first = next(step for step in steps if used in plain((*step.display.formulas, *step.conditions)))
    assert [step for step in steps if introduced in plain(step.conditions)] == [first]


def test_a_worked_example_gives_the_value_of_a_defined_name_before_it_uses_it():
    formulas = [item.text for block in example_of("map").blocks for item in getattr(block, "formulas", ())]
    assert re.fullmatch(r"λ = 2σ²/C = \d+", next(text for text in formulas if "λ" in text))


@pytest.mark.parametrize("name", ["mle", "map"])
def test_the_gaussian_density_is_written_out_once(name):
    assert JUPYTER.prose(setting(loaded(name)[0].account)).count(r"(2 \pi)^") == 1


def test_the_density_as_written_is_the_density_and_takes_no_letter_of_the_page():
    page = list(loaded("weighted")[0].account.scope.symbols.values())
    density = Introductions(page).density(loaded("mle")[0].problems[0].objective.walk())
    names, data = [symbol.data for symbol in density.left.args], ([1, 2], [0, 1], [[3, 1], [1, 2]])
    assert "Sigma" not in names
    value = evaluate(density.right, {"k": 2, **dict(zip(names, data, strict=True))})
    assert float(value.removeprefix("≈")) == pytest.approx(multivariate_normal.pdf(*data), rel=1e-5)


def test_the_intercepts_pictures_show_the_intercept():
    line, path = teaching_plots(*loaded("intercept"))
    points, _, _, marked, _ = line.series
    _, level = np.polyfit(points.x, points.y, 1)
    assert (marked.x, marked.y) == ([0], [pytest.approx(level)]) and f"b = {level:.2f}" in plain(line.caption)
    assert path.series[-1].label == "b" and min(path.series[-1].y) > 1


@pytest.mark.parametrize("name", ["ols", "tikhonov"])
def test_the_caption_gives_the_digits_that_the_plot_shows_at_its_mark(name):
    (plot,) = accuracy_plots(*loaded(name))
    production, textbook, portable, mark = plot.series
    told = re.search(
        r"of (?:(\d) × )?10(\S+), .* keeps (\S+) digits, .* form (\S+) and .* form (\S+)\.$", plain(plot.caption)
    )
    assert float(f"{told[1] or 1}e{unicodedata.normalize('NFKC', told[2])}") == pytest.approx(mark.x[0], rel=0.25)
    place = textbook.x.index(mark.x[0])
    assert list(map(float, told.groups()[2:])) == [form.y[place] for form in (textbook, portable, production)]


def test_an_input_that_gets_no_answer_is_not_said_to_pass_or_to_keep_digits():
    digits = [Digits("tall", 1.0, 15.5, 11.0), Digits("tall", 1e3, 16.0, 11.0), Digits("tall", 1e17, 0.0, 0)]
    report = Report("solve", "", {"tall": 4}, [], digits, [], ["on 1 of the inputs it gives no answer"])
    told = " ".join(plain(block.text) for block in evidence.of_reports([report], loaded("ols")[0]))
    assert "run on 4 inputs" in told and "counted on 2 of them, and the fewest that it kept was 15" in told
    assert "pass" not in told and "may give no answer" in told


def test_examples_show_what_their_lessons_are_about():
    _, weights = worked("lasso")
    assert sorted(weight == 0 for weight in np.fromstring(weights.strip("[]"), sep=",")) == [False, True]
    data, _ = worked("weighted")
    assert not np.array_equal(data["W"], np.eye(len(data["W"])))
    data, _ = worked("smoothing")
    assert np.array_equal(data["D"] @ data["y"], np.diff(data["y"]))
    data, _ = worked("intercept")
    assert len(data["y"]) > data["X"].shape[1] + 1


@pytest.mark.parametrize(
    ("name", "plot", "says"),
    [
        ("ols", "projection", "right angle"),
        ("ridge", "penalty", "shrink smoothly"),
        ("intercept", "line", "the intercept b"),
        ("lasso", "penalty", "reach zero exactly"),
        ("lars", "penalty", "knots"),
        ("sampling", "bias-variance", "trades variance for bias"),
        ("mle", "likelihood", "maximum"),
        ("smoothing", "penalty", "noisy signal"),
        ("gradient_descent", "descent", "diverges"),
    ],
)
def test_the_picture_suits_the_derivation(name, plot, says):
    first = teaching_plots(*loaded(name))[0]
    assert first.name == plot and says in JUPYTER.text(first.caption)
    assert all(np.isfinite(series.y).all() for series in first.series)


def test_the_textbook_form_loses_digits_twice_as_fast_as_the_condition_number_grows():
    (plot,) = accuracy_plots(*loaded("ols"))
    production, textbook, portable, _ = plot.series
    exponents, digits = np.log10(textbook.x), np.array(textbook.y)
    slope, _ = np.polyfit(exponents[exponents < 7], digits[exponents < 7], 1)
    assert -2.3 < slope < -1.5
    assert min(production.y) > 14
    assert (np.array(portable.y) > digits + 2)[(exponents > 4) & (exponents < 8)].all()


def test_a_script_without_a_slip_is_given_one_that_is_refuted():
    derivation = derive.minimize("||y - X w||^2", over="w", given=["X: n x p", "y: n"])
    told = JUPYTER.prose(slips(derivation))
    assert "a factor 2 is lost" in told
    left, right = re.search(r"left side is (.*), but the right side is (.*)\.$", told).groups()
    assert left != right
