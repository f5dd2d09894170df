"""What a lesson says is what was derived, generated and measured."""

import json
import re
from functools import cache

import numpy as np
import pytest

import derive
from derive import library
from derive.codegen import listing
from derive.lessons.example import worked_example
from derive.lessons.model import Call
from derive.lessons.plots import accuracy_plots, teaching_plots
from derive.lessons.programs import Programs
from derive.lessons.proof import proof
from derive.lessons.slips import slips
from derive.report.markdown import JUPYTER


@cache
def loaded(name):
    derivation = library.load(name)
    return derivation, Programs(derivation)


def worked(name):
    """The arguments of the example's call, and what it returned."""
    example = worked_example(*loaded(name))
    assert example.agrees
    (call,) = (block for block in example.blocks if isinstance(block, Call))
    arguments = re.findall(r"(\w+)=(\[.*?\](?=,\s+\w+=|,?\s*\))|\d+)", call.source)
    return {name: np.array(json.loads(value)) for name, value in arguments}, call.output


@pytest.mark.parametrize("name", library.names())
def test_every_entry_has_an_example_that_the_code_reproduces_and_a_slip_with_numbers(name):
    derivation, programs = loaded(name)
    example = worked_example(derivation, programs)
    assert example.agrees and any(isinstance(block, Call) for block in example.blocks)
    assert derivation.slips and all(slip.refutation.counterexample for slip in derivation.slips)
    assert "Then the " in JUPYTER.prose(slips(derivation))


def test_the_code_shown_is_the_code_generated():
    derivation, programs = loaded("ridge")
    shown = proof(derivation, programs.listings())
    for form, textbook in zip(shown.listings, (True, False), strict=True):
        generated = {(line.text, line.steps) for line in listing(derivation, textbook=textbook)}
        statements = {(line.text, line.steps) for line in form.lines if re.match(r" +\w", line.text)}
        assert statements and statements <= generated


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
    production, textbook = plot.series
    exponents, digits = np.log10(textbook.x), np.array(textbook.y)
    slope, _ = np.polyfit(exponents[exponents < 7], digits[exponents < 7], 1)
    assert -2.3 < slope < -1.5
    assert min(production.y) > 14


def test_a_script_without_a_slip_is_given_one_that_is_refuted():
    derivation = derive.minimize("||y - X w||^2", over="w", given=["X: n x p", "y: n"])
    told = JUPYTER.prose(slips(derivation))
    assert "a factor 2 is lost" in told
    left, right = re.search(r"left side is (.*), but the right side is (.*)\.$", told).groups()
    assert left != right
