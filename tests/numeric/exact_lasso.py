from derive.exact.evaluating.optima import lasso
from numeric.reference.rational import exact, number


def exact_lasso(X, y, alpha):
    """The least-norm minimiser of ½‖y − Xw‖² + α‖w‖₁."""
    X, y = exact(X), exact(y)
    return lasso(X.transpose() * X, X.transpose() * y, [number(alpha)] * X.ncols())
