import numpy as np
import pytest
from scipy import sparse

from numeric.reference.rational import exact, rounded
from numeric.routines.cost_terms.cost_term import CostTerm
from numeric.routines.primitives.multiword import add_up, entrywise_product, reciprocal
from numeric.routines.primitives.precise_products import precise_product, precise_residual


def value(words):
    return sum(map(exact, words[1:]), exact(words[0]))


@pytest.mark.parametrize("bits", [16, 40, 70, 100])
@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
def test_a_product_gains_the_bits_that_were_asked_for(rng, bits, storage):
    """All entries are positive and near their bounds, so the sums are as long as they can be."""
    units = 10.0 ** rng.integers(-100, 100, 300)
    A, high = rng.uniform(0.9, 1, (4, 300)) * units, rng.uniform(0.9, 1, (300, 2)) / units[:, None]
    x = add_up([high, 1e-17 * high, 1e-34 * high])
    error = rounded(value(precise_product(storage(A), x, bits)) - exact(A) * value(x))
    assert (np.abs(error) <= 2.0 ** -(51 + bits) * A @ high).all()


@pytest.mark.parametrize("bits", [16, 40, 70])
def test_a_gradient_gains_them_too(rng, bits):
    X, y, w = rng.uniform(0.9, 1, (8000, 2)), rng.uniform(3.9, 4, (8000, 1)), rng.random((2, 1))
    truth = exact(X).transpose() * (exact(y) - exact(X) * exact(w))
    error = rounded(value(CostTerm(X, y).descent([w], bits)[0]) - truth)
    assert (np.abs(error) <= 2.0 ** -(51 + bits) * X.T @ y).all()


def test_a_residual_that_cancels_is_rounded_once(rng):
    A, x = rng.standard_normal((20, 7)), rng.standard_normal(7)
    truth = rounded(exact(A @ x) - exact(A) * exact(x))[:, 0]
    assert truth.any()
    np.testing.assert_array_equal(precise_residual(A, x, A @ x), truth)


def test_a_sum_survives_cancellation():
    pieces = [np.array([piece]) for piece in (1e20, 1.0, 2.0**-70, -1e20)]
    assert [word.item() for word in add_up(pieces)][:2] == [1.0, 2.0**-70]


def test_a_reciprocal_has_two_words(rng):
    x = [rng.uniform(0.1, 10, 50)]
    assert np.abs(add_up([*entrywise_product(x, reciprocal(x)), -np.ones(50)])[0]).max() < 2.0**-103
