"""A solver to audit: ridge as least squares on X stacked over √λ·I."""

import numpy as np
from numpy.typing import NDArray


def fit(X: NDArray[np.float64], y: NDArray[np.float64], lambda_: float) -> NDArray[np.float64]:
    p = X.shape[1]
    return np.linalg.lstsq(np.vstack([X, np.sqrt(lambda_) * np.eye(p)]), np.concatenate([y, np.zeros(p)]))[0]
