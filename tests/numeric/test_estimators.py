"""Solvers as scikit-learn estimators, and as objects that can be stored."""

import inspect
import pickle
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import derive
from numeric import intercept, logistic, mle, ols, ridge
from numeric.estimators import Classifier, Regressor

RANDOM = np.random.default_rng(0)
X = RANDOM.standard_normal((60, 3))
y = X @ [1, -2, 0] + 3 + RANDOM.standard_normal(60)
NAMES = np.where(y > 3.5, "yes", "no")
FOR_0_AND_1 = r"\sum_i (\log(1 + \exp(x_i^T w + b)) - y_i (x_i^T w + b)) + \lambda \|w\|^2"


@cache
def derived(objective, over="w, b", given=("X: n x p", "y: n", "lambda > 0")):
    return derive.minimize(objective, over, given)


def backwards():
    return derived("||t - A w - b 1||^2 + lambda ||w||^2", "b, w", ("lambda > 0", "t: n", "A: n x p"))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "make",
    [
        lambda: Regressor(intercept.solve_ridge, lambda_=1.0),
        lambda: Regressor(backwards().solver(portable=True), lambda_=1.0),
        lambda: Classifier(logistic.solve, lambda_=1.0),
    ],
    ids=["shipped", "portable", "classifier"],
)
def test_the_checks_of_scikit_learn_pass(make):
    results = check_estimator(make(), on_fail=None)
    assert len(results) > 40
    assert [(each["check_name"], each["exception"]) for each in results if each["status"] == "failed"] == []


@pytest.mark.parametrize("targets", [y, np.column_stack([y, X[:, 0] ** 2])], ids=["one", "two"])
def test_a_grid_search_in_a_pipeline_scores_as_ridge_does(targets):
    def scores(estimator, parameter):
        search = GridSearchCV(make_pipeline(StandardScaler(), estimator), {parameter: [0.1, 10, 1000]})
        return search.fit(X, targets).cv_results_["mean_test_score"]

    found = scores(Regressor(backwards().solver(), lambda_=1.0), "regressor__lambda_")
    assert found == pytest.approx(scores(Ridge(), "ridge__alpha"))


@pytest.mark.parametrize("form", [None, {}, {"textbook": True}, {"portable": True}])
def test_a_variance_is_not_taken_for_an_intercept(form):
    solver = mle.solve if form is None else derived(r"n \log s + ||y - Xw||^2 / s", "w, s").solver(**form)
    model = Regressor(solver).fit(X, y)
    assert model.predict(X) == pytest.approx(X @ ols.solve(X, y))
    assert model.result_[1] == pytest.approx(np.mean((y - model.predict(X)) ** 2))


@pytest.mark.parametrize("labels", [NAMES, NAMES == "yes", np.where(NAMES == "yes", 7, 2)], ids=str)
def test_any_two_labels_reach_a_solver_as_the_numbers_that_it_is_written_for(labels):
    expected = LogisticRegression(C=0.5, tol=1e-12).fit(X, labels)
    for solver in (logistic.solve_intercept, derived(FOR_0_AND_1).solver()):
        model = Classifier(solver, lambda_=1.0).fit(X, labels)
        assert model.decision_function(X) == pytest.approx(expected.decision_function(X), abs=1e-5)
        assert list(model.predict(X)) == list(expected.predict(X))


def test_least_squares_classifies_by_signs_and_a_lopsided_loss_must_name_its_labels():
    signs = np.where(NAMES == "yes", 1.0, -1.0)
    assert Classifier(ridge.solve, lambda_=1.0).fit(X, NAMES).coef_ == pytest.approx(ridge.solve(X, signs, 1.0))

    def lopsided(X, y):
        return ols.solve(X, np.exp(y))

    with pytest.raises(ValueError, match="labels="):
        Classifier(lopsided).fit(X, NAMES)
    assert Classifier(lopsided, labels=(-1, 1)).fit(X, NAMES).coef_ == pytest.approx(lopsided(X, signs))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Regressor(ridge.solve), "takes X, y, lambda_; give a value"),
        (Regressor(ridge.solve, lambda_=1).set_params(alpha=1), "no parameter alpha"),
        (Regressor(ridge.path, lambdas=[1, 2]), r"must return weights of shape \(3,\)"),
    ],
)
def test_a_solver_that_does_not_fit_is_refused(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, y)


def test_a_solver_shows_its_source_and_is_unpickled_without_the_verifier():
    solve = backwards().solver()
    assert solve.source == derive.generate(backwards())
    assert inspect.getsource(solve).startswith("def solve(lambda_: float, t: ArrayLike, A: ArrayLike)")
    program = "import pickle, sys; f = pickle.load(sys.stdin.buffer); print(f(1, [1, 4], [[0], [2]])[1][0])"
    program += "; assert not {'derive', 'sympy'} & {*sys.modules}"
    run = subprocess.run([sys.executable, "-c", program], input=pickle.dumps(solve), capture_output=True, check=True)
    assert float(run.stdout) == 1


def test_a_function_that_a_form_lacks_is_named_with_those_that_it_has():
    with pytest.raises(derive.InputError, match="no function solve; it has objective, gradient, hessian, newton_step"):
        derived(FOR_0_AND_1).solver(portable=True)
