"""The same file under JAX and PyTorch: compiled, batched and differentiated."""

from types import SimpleNamespace

import numpy as np
import pytest

from tests.codegen.portable_cases import BROKEN, DATA, SMOOTH, SOLVERS, listed, parts, prepared
from tests.codegen.test_exports import exported

pytestmark = pytest.mark.slow
FUNCTIONS = [*((name, "solve") for name in SOLVERS), *((name, "newton_step") for name in SMOOTH)]


@pytest.fixture(params=["jax", "torch"])
def framework(request):
    module = pytest.importorskip(request.param, reason=f"{request.param} is missing; `make frameworks` installs it")
    if request.param == "torch":

        def gradients(function, arguments):
            leaves = [module.tensor(each, requires_grad=True) for each in arguments]
            return module.autograd.grad(function(*leaves), leaves, materialize_grads=True)

        yield SimpleNamespace(array=module.tensor, vmap=module.vmap, grad=module.func.grad, gradients=gradients)
        return
    with module.enable_x64():
        yield SimpleNamespace(
            array=module.numpy.asarray,
            vmap=lambda function: module.jit(module.vmap(function)),
            grad=module.grad,
            gradients=lambda function, arguments: module.jit(module.grad(lambda each: function(*each)))(arguments),
        )


def batched(framework, function, *calls):
    """The result of each call, from one traced call."""
    results = parts(framework.vmap(function)(*(framework.array(np.stack(each)) for each in zip(*calls, strict=True))))
    return [listed(tuple(part[k] for part in results)) for k in range(len(calls))]


def total(function):
    return lambda *arguments: sum((part + part**2).sum() for part in parts(function(*arguments)))


@pytest.mark.parametrize(("name", "role"), FUNCTIONS)
def test_gradients_are_the_finite_differences(framework, name, role):
    function, arguments = prepared(name, role)
    loss, rng = total(function), np.random.default_rng(1)
    for k, gradient in enumerate(framework.gradients(loss, arguments)):
        at, move = arguments[k], 1e-6 * rng.standard_normal(arguments[k].shape)
        ends = at + move, at - move
        if at.ndim == 2 and np.array_equal(at, at.T):  # A congruence keeps it semidefinite.
            ends = [(np.eye(len(at)) + each) @ at @ (np.eye(len(at)) + each).T for each in (move, -move)]
        ahead, behind = (loss(*arguments[:k], end, *arguments[k + 1 :]) for end in ends)
        assert (np.asarray(gradient) * (ends[0] - ends[1])).sum() == pytest.approx(ahead - behind, rel=1e-5, abs=1e-11)


@pytest.mark.parametrize(("name", "changes", "message"), BROKEN)
def test_a_broken_condition_is_nan_under_tracing_and_spoils_no_other(framework, name, changes, message):
    (function, good), (_, bad) = prepared(name), prepared(name, **changes)
    kept, spoilt = batched(framework, function, good, bad)
    assert kept == pytest.approx(listed(function(*good)), rel=1e-9)
    assert np.isnan(spoilt).all()
    with pytest.raises(ValueError, match=message):
        function(*map(framework.array, bad))


def test_the_gradient_is_nan_too_and_numpy_data_follow_the_traced_argument(framework):
    solve, (X, y, _) = prepared("ridge")
    slope = framework.grad(lambda penalty: solve(X, y, penalty).sum())
    found = np.asarray(framework.vmap(slope)(framework.array(np.array([0.5, -0.01]))))
    assert found[0] == pytest.approx(-np.linalg.solve(X.T @ X + np.eye(3) / 2, solve(X, y, 0.5)).sum())
    assert np.isnan(found[1])


def test_a_weight_of_zero_has_a_gradient(framework):
    solve, (X, y, W) = prepared("singular weight")
    found = np.asarray(framework.gradients(lambda W: solve(X, y, W).sum(), [W])[0])
    expected = X @ np.linalg.solve(X.T @ W @ X, np.ones(3)) * (y - X @ solve(X, y, W))
    assert found.diagonal() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("formula", "slope"), [(r"\tanh(t)", 1), (r"\exp(t) - 1", 1), (r"1/(1 + \exp(-t))", 0.25), (r"\log(1 + e^t)", 0.5)]
)
def test_a_form_that_cannot_overflow_has_the_right_slope_where_its_branches_meet(framework, formula, slope):
    value = exported(formula).solver("value", portable=True)
    assert float(framework.gradients(value, [np.array(0.0)])[0]) == pytest.approx(slope)


def test_single_precision_is_kept(framework):
    solve, (X, y, _) = prepared("ridge")
    found = solve(framework.array(X.astype(np.float32)), framework.array(y.astype(np.float32)), 0.5)
    assert np.asarray(found).dtype == np.float32
    assert np.asarray(found) == pytest.approx(solve(DATA["X"], DATA["y"], 0.5), rel=1e-4)
