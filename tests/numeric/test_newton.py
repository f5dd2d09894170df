"""Newton's method against Newton's method in 400 bits, and its refusals."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, special

from numeric.routines.blocks import Block
from numeric.routines.checks import NumericalWarning
from numeric.routines.convex_terms import LogSumExp, Loss, Ramp
from numeric.routines.newton import newton_minimum
from numeric.routines.smooth import gradients
from numeric.routines.unrounded import unrounded
from tests.numeric.exact_newton import (
    barrier,
    entropy,
    exact_minimiser,
    identity_poisson,
    logistic,
    poisson,
    pseudo_huber,
)

N, P = 40, 3
ONES = np.ones(N)
NOT_NEGATIVE = Ramp((1.0,), None, -np.inf, 0.0)


def labels(rng, t):
    return np.where(rng.random(len(t)) < special.expit(t), 1.0, -1.0)


def sums_to_one(size):
    return Block((np.ones((1, size)),), np.ones(1))


@pytest.fixture
def data(rng):
    X = rng.standard_normal((N, P))
    return X, labels(rng, X.sum(axis=1) / 2)


def assert_exact(*arguments, **options):
    found = newton_minimum(*arguments, **options)
    assert_allclose(np.concatenate(found).ravel(), exact_minimiser(found, *arguments, **options), 1e-14, 1e-300)
    return found


def assert_no_minimum(*arguments, **options):
    with pytest.raises(ValueError, match="there is no minimum"):
        newton_minimum(*arguments, **options)


DESIGNS = {
    "plain": lambda X: X,
    "timestamps": lambda X: 10 * X + [1.7e12, 0, 0],
    "mixed units": lambda X: X * [1e-150, 1, 1e150],
    "nearly collinear": lambda X: X @ [[1, 1, 0], [0, 1e-11, 0], [0, 0, 1]],
    "a wild row": lambda X: X * np.where(np.arange(N), 1, 1e8)[:, None],
    "sparse": lambda X: sparse.csr_array(X * (X > 0)),
    "finer than float64": lambda X: unrounded(X) / 3,
}


@pytest.mark.parametrize("penalty", [0.0, 0.5])
@pytest.mark.parametrize("kind", DESIGNS)
def test_logistic_regression_keeps_every_digit(data, kind, penalty):
    X, y = data
    assert_exact([], (P, 1), [logistic((DESIGNS[kind](X), ONES), y)], (penalty, 0.0))


def test_without_long_doubles(data, monkeypatch):
    monkeypatch.setattr(gradients, "LONG_GAIN", 1.0)
    assert_exact([], (P,), [logistic(data[:1], data[1])])


@pytest.mark.parametrize(("size", "offset"), [(1, 0), (1e15, 0), (1e200, 0), (1, -800)])
def test_huge_counts_and_offsets(rng, data, size, offset):
    counts = size * rng.poisson(np.exp(data[0][:, 0] / 2 + 1))
    assert_exact([], (P, 1), [poisson((data[0], ONES), counts, offset * ONES)])


def test_a_nearly_kinked_loss_far_from_zero(rng, data):
    X = data[0]
    assert_exact([], (P, 1), [pseudo_huber((X, ONES), 1e9 + X.sum(axis=1) + rng.standard_cauchy(N), 1e-6)])


def test_squares_and_equalities(data):
    X, y = data
    equal = Block((np.ones((1, P)), None), np.ones(1))
    assert_exact([Block((X, None), y, 0.1)], (P, 1), [logistic((X, ONES), y)], constraints=[equal])


def test_a_coefficient_that_symmetry_makes_zero_is_zero(data):
    X, y = data
    assert newton_minimum([], (P, 1), [logistic((np.vstack([X, -X]), np.ones(2 * N)), np.r_[y, -y])])[1] == 0
    assert not newton_minimum([], (P,), [logistic((np.vstack([X, X]),), np.r_[y, -y])])[0].any()


def test_dependent_columns_give_the_least_norm(data):
    X, y = data
    losses = [logistic((np.column_stack([X, 2 * X[:, 0]]),), y)]
    with pytest.warns(NumericalWarning, match="rank 3 with 4 unknowns"):
        found = newton_minimum([], (P + 1,), losses)
    assert_allclose(found[0], exact_minimiser(found, [], (P + 1,), losses, (1e-40,)), 1e-14)
    assert_exact([], (P + 1,), losses, (1e-40,))


@pytest.mark.parametrize("penalty", [0.0, 0.5])
def test_softmax_regression(rng, data, penalty):
    X, Y = data[0], np.eye(3)[rng.permutation(N) % 3]
    losses, tilt = [LogSumExp((X, ONES))], (X.T @ unrounded(Y) / 2, Y.sum(axis=0)[None] / 2)
    with pytest.warns(NumericalWarning, match=f"rank {11 if penalty else 8} with 12 unknowns"):
        found = newton_minimum([], (P, 1), losses, (penalty, 0.0), tilt, columns=3)
    exact = exact_minimiser(found, [], (P, 1), losses, (penalty + 1e-40, 1e-40), tilt, columns=3)
    assert_allclose(np.concatenate(found).ravel(), exact, 1e-14)
    assert_no_minimum([], (P,), [LogSumExp((X,))], None, (X.T @ unrounded(np.eye(3)[X.argmax(1)]) / 2,), columns=3)


def test_a_bend_sharper_than_rounding_is_no_place_to_stop():
    """With t near 10²³ each row's softmax is 0 or 1, but for a tie, where steps are tiny. So 6W = Xᵀ(Y − P)."""
    X = 1e9 * np.array([[-3, 0], [31, -41], [0, 30], [0, -47], [0, 29]])
    Y = np.outer([0, 2e4, 0, -2e4, 0], [1, 0])
    (W,) = newton_minimum([], (2,), [LogSumExp((X,))], (3.0,), (X.T @ Y / 2,), columns=2)
    assert_allclose(W, X.T @ (Y - np.eye(2)[(X @ W).argmax(axis=1)]) / 6, 1e-14)


def test_a_softmax_whose_columns_share_a_huge_mean():
    X = np.column_stack([1.7e9 + 86400 * np.array([5, 9, 16, 17, 29]), [0.4, 1.4, 1.7, 1.0, -0.9]])
    Y = 1e-6 * np.array([[0, 2, 0], [-2.5, 0, 0], [0, 0, 0], [0, 0, 0], [5, 0, 3.9]])
    (W,) = newton_minimum([], (2,), [LogSumExp((X,))], (1e-4,), (X.T @ unrounded(Y) / 2,), columns=3)
    assert_allclose(W[0], -14177586831300.266, 1e-14)
    assert_allclose(W[1], [-6000.017852989723, -6000.017846490949, -6000.017850519327], 1e-14)


def test_one_log_sum_exp(rng, data):
    assert_exact([], (P,), [LogSumExp(data[:1], 300 * rng.standard_normal(N))])
    assert_no_minimum([], (P,), [LogSumExp((abs(data[0]),))])


def test_tiny_probabilities_keep_their_own_digits():
    costs = np.append(np.linspace(0, 500, 9), 2000)
    (q,) = newton_minimum([], (10,), [entropy()], tilt=(-costs / 2,), constraints=[sums_to_one(10)])
    assert_allclose(q, special.softmax(-costs), 1e-14)
    assert 0 == q[-1] < q[-2] < 1e-200


def test_an_entropy_that_is_nearly_a_linear_programme(rng):
    moments = rng.standard_normal((5, 20))
    equalities = [sums_to_one(20), Block((moments,), moments @ rng.dirichlet(np.ones(20)))]
    assert_exact([], (20,), [entropy()], tilt=(200 * rng.random(20),), constraints=equalities)


def test_a_loss_with_no_curvature_at_the_start(data):
    quartic = Loss(data[:1], None, lambda t: 4 * t**3, lambda t: 12 * t * t)
    assert_exact([], (P,), [quartic], tilt=(np.ones(P),))
    assert not newton_minimum([], (P,), [quartic])[0].any()


def test_a_start_is_found_inside_the_domain(rng, data):
    X = data[0] @ [[1, 1, 0], [0, 1e-7, 0], [0, 0, 1]]
    assert_exact([], (P,), [barrier((X,), X @ [1e6, -1e6, 5] + 1e-4 * rng.random(N) ** 4)])
    assert_no_minimum([], (P,), [barrier((np.vstack([X, -X]),), np.r_[ONES, -1.001 * ONES])])
    mean = Block((np.arange(4.0)[None],), np.array([3.5]))
    assert_no_minimum([], (4,), [entropy()], constraints=[sums_to_one(4), mean])


def test_a_start_is_found_under_equalities_in_mixed_units():
    A = np.array([[0, 1702592000, 0.5, 0], [1, 0, 0, -4.9], [1, 1725920000, 0, 0]])
    assert_exact([], (4,), [barrier((-1.0,), None)], constraints=[Block((A,), np.array([2.2, 0, 0.4]))])


def test_counts_of_zero_with_the_identity_link():
    F = (np.arange(6.0), np.ones(6))
    assert_exact([], (1, 1), [identity_poisson(F, np.array([2, 0, 1, 3, 0, 9.0]))])
    assert_no_minimum([], (1, 1), [identity_poisson(F, np.array([0, 0, 0, 3, 5, 9.0]))])
    (x,) = newton_minimum([], (2,), [identity_poisson((np.eye(2),), np.array([0, 3.0]))], ramps=[NOT_NEGATIVE])
    assert list(x) == [0, 3]


@pytest.mark.parametrize("ramps", [[], [Ramp((1.0,), np.ones(6), 0.0, np.inf)]])
@pytest.mark.parametrize("origin", [0, 1.7e9])
def test_a_mean_at_the_end_of_its_range(origin, ramps):
    def having(mean):
        return [sums_to_one(6), Block((origin + np.arange(1.0, 7)[None],), np.array([mean]))]

    for mean, says in (1, "only its edge"), (6, "only its edge"), (6.5, "no point meets the constraints"):
        with pytest.raises(ValueError, match=says):
            newton_minimum([], (6,), [entropy()], constraints=having(origin + mean), ramps=ramps)
    just_inside = having(np.nextafter(origin + 6.0, 0))
    found = newton_minimum([], (6,), [entropy()], constraints=just_inside, ramps=ramps)
    assert_allclose(found[0], exact_minimiser(found, [], (6,), [entropy()], constraints=just_inside), 1e-14)


def test_a_root_with_a_factor_of_zero():
    roots = Loss((1.0,), None, lambda t, a: -a / 2 / np.sqrt(t), lambda t, a: a / 4 / t**1.5, (np.r_[3.0, 4, 0],), 0.0)
    (x,) = newton_minimum([], (3,), [roots], constraints=[sums_to_one(3)], ramps=[NOT_NEGATIVE])
    assert_allclose(x, [0.36, 0.64, 0], 1e-15)
    with pytest.raises(ValueError, match=r"least value lies on the edge.*such as x >= 0"):
        newton_minimum([], (3,), [roots], constraints=[sums_to_one(3)])
    with pytest.raises(ValueError, match=r"no minimum.*without (bound|end)"):
        newton_minimum([], (3,), [roots])


def test_an_edge_of_finite_slope():
    losses = [poisson((1.0,), np.array([2.0, 0.5]))._replace(above=0.0)]
    assert_no_minimum([], (2,), losses)
    assert_exact([], (2,), [losses[0]._replace(data=(np.array([2.0, 1 + 1e-9]),))])


def test_where_there_is_no_minimum(rng, data):
    X, y = data
    rare = (y > 0) & (np.arange(N) < 9)
    assert_no_minimum([], (P, 1), [logistic((DESIGNS["timestamps"](X), ONES), np.sign(X.sum(axis=1)))])
    assert_no_minimum([], (P, 1, 1), [logistic((X, 1.0 - rare, ONES), y)])
    assert_no_minimum([], (P, 1), [logistic((X, ONES), ONES)], (1.0, 0.0))
    assert_no_minimum([], (P, 1), [poisson((X, rare * rng.random(N)), ~rare * 2.0)])
    assert_no_minimum([], (P, 1), [logistic((X, None), y)], tilt=(None, np.array([1e-30])))
    assert_no_minimum([], (P,), [pseudo_huber((X,), y, 1.0)], tilt=(np.full(P, 1e3),))
    with pytest.raises(ValueError, match="contradict"):
        newton_minimum([], (2,), [entropy()], constraints=[Block((np.ones((2, 2)),), np.array([1, 2.0]))])


@pytest.mark.parametrize("ramps", [[], [Ramp((1.0, None), None, -0.01, 0.01)]])
def test_an_escape_that_huge_coefficients_hide(ramps):
    loss = poisson((np.linspace(1.7e9, 1.9e9, 6), np.ones(6)), np.repeat([1.0, -1.0], 3))
    assert_no_minimum([], (1, 1), [loss], (1.0, 0.0), ramps=ramps)


@pytest.mark.parametrize("overlap", [1e-6, 2.0**-52, 0, -1e-12])
def test_classes_that_barely_overlap(overlap):
    losses = [logistic((np.array([-2, 0, 1 + overlap, 1, 2, 3]), np.ones(6)), np.repeat([-1.0, 1.0], 3))]
    (assert_exact if overlap > 0 else assert_no_minimum)([], (1, 1), losses)


def test_a_tiny_penalty_gives_separable_classes_a_minimum(data):
    assert_exact([], (P, 1), [logistic((data[0], ONES), np.sign(data[0].sum(axis=1)))], (1e-30, 0.0))


def test_an_absolute_penalty_gives_exact_zeros(rng):
    X = rng.standard_normal((N, 6))
    y = labels(rng, 3 * X[:, 0] - 2 * X[:, 1])
    (w,) = newton_minimum([], (6,), [logistic((X,), y)], ramps=[Ramp((1.0,), None, -4.0, 4.0)])
    kept = w != 0
    exact = exact_minimiser([w[kept]], [], (kept.sum(),), [logistic((X[:, kept],), y)], tilt=(-2 * np.sign(w[kept]),))
    assert_allclose(w[kept], exact, 1e-14)
    assert 0 < np.abs((y * special.expit(-y * (X @ w))) @ X[:, ~kept]).max() < 4


@pytest.mark.parametrize("costs", [[0.0, 5, 6, 100], [0.0, 5, 6, 135, 650], [0.0, 5, 6, 250, 3000]])
def test_an_entropy_under_a_cap(costs):
    costs, cap = np.array(costs), Ramp((1.0,), np.full(len(costs), 0.5), 0.0, np.inf)
    (q,) = newton_minimum(
        [], costs.shape, [entropy()], None, (-costs / 2,), [sums_to_one(len(costs))], [cap, NOT_NEGATIVE]
    )
    assert_allclose(q, [0.5, *special.softmax(-costs[1:]) / 2], 1e-14)


def assert_stationary(X, y, w, penalty):
    """In three words, the gradient is what rounding w makes it."""
    slopes = -y / (1 + np.exp(y * (X @ unrounded(w))))
    gradient = (sparse.csr_array(X.T) @ slopes + 2 * penalty * unrounded(w)).words[0]
    assert (np.abs(gradient) <= 1e-15 * (abs(X).T @ (abs(X) @ np.abs(w)) + penalty * np.abs(w))).all()


@pytest.mark.parametrize("shape", [(6000, 60), (20, 3000)])
def test_tall_and_wide_data(rng, shape):
    X = rng.standard_normal(shape)
    y, X.flags.writeable = labels(rng, X[:, :5].sum(axis=1)), False
    assert_stationary(X, y, newton_minimum([], shape[1:], [logistic((X,), y)], (0.5,))[0], 0.5)


def test_a_sparse_matrix_with_many_columns(rng):
    X, y = sparse.random_array((500, 100_000), density=1e-4, rng=rng, format="csr"), labels(rng, np.zeros(500))
    assert_stationary(X, y, newton_minimum([], X.shape[1:], [logistic((X,), y)], (0.5,))[0], 0.5)
    assert_no_minimum([], X.shape[1:], [logistic((X,), y)])


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_nan_is_refused_by_name(data, form):
    X, y = data
    X[7, 1] = np.nan
    with pytest.raises(ValueError, match="X must be finite"):
        newton_minimum([], (P, 1), [logistic((form(X), ONES), y)])


def test_dask_arrays_take_a_pass_a_step(data):
    da, chunked, (X, y), made = pytest.importorskip("dask.array"), pytest.importorskip("numeric.chunked"), data, []

    def solved(X, y):
        X = da.from_array(X, chunks=(N // 2, 2)).map_blocks(lambda chunk: made.append(1) or chunk, meta=X[:0])
        losses = [logistic((chunked.matrix("X", X, False), ONES), chunked.signed_labels("y", da.from_array(y, 15)))]
        with pytest.importorskip("dask").config.set(scheduler="synchronous"), warnings.catch_warnings(action="ignore"):
            return np.concatenate(chunked.newton_minimum([], sizes=(P, 1), losses=losses))

    for design in (X, DESIGNS["timestamps"](X), X[:, [0, 1, 1]]):
        with warnings.catch_warnings(action="ignore"):
            in_memory = newton_minimum([], (P, 1), [logistic((design, ONES), y)])
        assert_allclose(solved(design, y), np.concatenate(in_memory), 1e-14)
        assert design is not X or len(made) / 4 <= 9
    with pytest.raises(ValueError, match="there is no minimum"):
        solved(X, np.sign(X[:, 0]))
    with pytest.raises(ValueError, match="labels -1 and 1"):
        solved(X, (y + 1) / 2)
