"""The portable form beside NumPy written by hand: `python -m benchmarks.portable`."""

import os
import timeit
from functools import partial

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np

import derive

KALMAN = "(z - H x)' R^{-1} (z - H x) + (x - m)' P^{-1} (x - m)"


def by_the_gain(H, z, m, R, P):
    return m + P @ H.T @ np.linalg.inv(H @ P @ H.T + R) @ (z - H @ m)


def by_stacking(H, z, m, R, P):
    noise, prior = np.linalg.cholesky(R), np.linalg.cholesky(P)
    A = np.vstack([np.linalg.solve(noise, H), np.linalg.solve(prior, np.eye(len(m)))])
    Q, T = np.linalg.qr(A)
    return np.linalg.solve(T, Q.T @ np.concatenate([np.linalg.solve(noise, z), np.linalg.solve(prior, m)]))


def ridge_by_stacking(X, y, penalty):
    Q, T = np.linalg.qr(np.vstack([X, np.sqrt(penalty) * np.eye(X.shape[1])]))
    return np.linalg.solve(T, Q[: len(y)].T @ y)


def ridge_by_normal_equations(X, y, penalty):
    return np.linalg.solve(X.T @ X + penalty * np.eye(X.shape[1]), X.T @ y)


def least_times(calls):
    """Interleaved, so that a busy moment falls on all."""
    timers = [(timer, timer.autorange()[0]) for timer in map(timeit.Timer, calls)]
    return np.min([[timer.timeit(count) / count for timer, count in timers] for _ in range(5)], axis=0)


def main():
    rng = np.random.default_rng(0)
    kalman = derive.minimize(KALMAN, "x", ["H: k x p", "z: k", "m: p", "R: k x k", "P: p x p", "R ≻ 0", "P ≻ 0"])
    ridge = derive.minimize("||y - Xw||^2 + lambda ||w||^2", "w", ["X: n x p", "y: n", "lambda > 0"])
    update = [*map(rng.standard_normal, ((2, 4), 2, 4)), np.eye(2) + 0.1, np.eye(4) + 0.1]
    cases = [("Kalman update, 4×2", kalman, update, by_stacking, by_the_gain)]
    for n, p in ((442, 10), (20_000, 100)):
        data = [rng.standard_normal((n, p)), rng.standard_normal(n), 1.0]
        cases.append((f"Ridge, {n:,}×{p}", ridge, data, ridge_by_stacking, ridge_by_normal_equations))
    print("| Case | Portable, µs | ÷ the same method by hand | ÷ the textbook's | ÷ production |\n|---|" + "---:|" * 4)
    for name, fit, data, *by_hand in cases:
        calls = [partial(function, *data) for function in (fit.solver(portable=True), *by_hand, fit.solver())]
        assert all(np.allclose(call(), calls[0]()) for call in calls)
        own, *others = least_times(calls)
        print(f"| {name} | {1e6 * own:,.0f} | {' | '.join(f'{own / other:.2f}' for other in others)} |")


if __name__ == "__main__":
    main()
