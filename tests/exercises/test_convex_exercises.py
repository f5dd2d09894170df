"""Exercises on problems with no closed form, answered as a student would write them."""

import pytest

import derive
from derive import Exercises

pytestmark = pytest.mark.slow


def numbered(exercises, role):
    return [question.number for question in exercises.questions if question.step.role == role]


@pytest.mark.parametrize(
    ("role", "answer", "verdict"),
    [
        ("gradient", r"-X'(y \odot sigmoid(-y \odot (X w))) + 2 lambda w", "right"),
        ("gradient", r"-\sum_i y_i x_i/(1 + \exp(-y_i x_i'w)) + 2 lambda w", "wrong"),
        ("hessian", r"\sum_i sigmoid(y_i x_i'w) sigmoid(-y_i x_i'w) x_i x_i' + 2 lambda I", "right"),
    ],
)
def test_the_derivatives_of_a_smooth_loss_are_asked_in_any_form(role, answer, verdict):
    exercises = Exercises("logistic")
    assert exercises.check(numbered(exercises, role)[0], answer).verdict == verdict


def test_a_problem_with_constraints_asks_for_the_derivative_of_its_lagrangian():
    derivation = derive.minimize("||y - X w||^2", "w", ["X: n x p", "y: n"], subject_to=["w >= 0", "1'w = 1"])
    exercises = Exercises(derivation)
    assert len(exercises) == 1
    assert exercises.check(1, "2 X'(X w - y) - mu + nu 1").verdict == "right"
    assert exercises.check(1, "2 X'(X w - y) + mu + nu 1").verdict == "wrong"
