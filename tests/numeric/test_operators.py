import numpy as np
import pytest
from scipy import sparse

from numeric.operators import difference_operator, fourier_operator


@pytest.mark.parametrize("order", range(7))
def test_the_difference_operator_takes_differences(order):
    D = difference_operator(7, order)
    assert sparse.issparse(D)
    assert np.array_equal(D.toarray(), np.diff(np.eye(7), order, axis=0))


@pytest.mark.parametrize("n", [1, 2, 7, 8])
def test_the_fourier_operator_weights_each_frequency(n):
    x = np.random.default_rng(n).standard_normal(n)
    power, frequency = abs(np.fft.fft(x, norm="ortho")) ** 2, abs(np.fft.fftfreq(n))
    assert np.sum((fourier_operator(n, 2) @ x) ** 2) == pytest.approx((2 * np.pi * frequency) ** 4 @ power)
    assert np.sum((fourier_operator(n, weight=lambda f: f > 0.2) @ x) ** 2) == pytest.approx((frequency > 0.2) @ power)
    assert fourier_operator(n, 0) @ fourier_operator(n, 0).T == pytest.approx(np.eye(n))


@pytest.mark.parametrize(
    ("call", "says"),
    [
        (lambda: difference_operator(2, 2), "n must be more than order"),
        (lambda: difference_operator(99, 57), "order must be at most"),
        (lambda: difference_operator(5.5), "n must be a whole number"),
        (lambda: fourier_operator(4, -1), "order must be at least 0"),
        (lambda: fourier_operator(4, weight=lambda f: f[:2]), "weight must give"),
        (lambda: fourier_operator(4, weight=lambda f: f * np.nan), "weight must give"),
    ],
)
def test_bad_arguments_are_named(call, says):
    with pytest.raises((ValueError, TypeError), match=says):
        call()
