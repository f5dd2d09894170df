"""Any solver of X and y as a scikit-learn estimator, whose parameters are the solver's other arguments."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, Self, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "numeric.estimators needs scikit-learn 1.6 or later: pip install 'matrix-derive[sklearn]'"
    ) from error

Array = NDArray[np.floating]


class _Fit(NamedTuple):
    weights: Array
    intercept: Any
    result: Any


class _LinearModel(BaseEstimator):
    def __init__(self, solver: Callable[..., Any], **arguments: Any) -> None:
        self._arguments = arguments
        self.solver = solver

    # The solver's arguments are attributes too. They are kept apart, as `lambda_` would look like a fitted one.
    def __getattr__(self, name: str) -> Any:
        if name in vars(self).get("_arguments", ()):
            return self._arguments[name]
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self).get("_arguments", ()):
            self._arguments = self._arguments | {name: value}
        else:
            super().__setattr__(name, value)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep=False) | self._arguments

    def set_params(self, **parameters: Any) -> Self:
        """One that the solver does not take is refused by `fit`."""
        own = self._get_param_names()
        self._arguments = self._arguments | {name: value for name, value in parameters.items() if name not in own}
        for name in parameters.keys() & own:
            setattr(self, name, parameters[name])
        return self

    def __sklearn_tags__(self) -> Any:
        tags, parameters = super().__sklearn_tags__(), inspect.signature(self.solver).parameters.values()
        tags.input_tags.sparse = any(parameter.annotation == ArrayLike for parameter in parameters)
        return tags

    def _validated(self, *data: Any, **options: Any) -> Any:
        formats = ("csr", "csc") if self.__sklearn_tags__().input_tags.sparse else False
        return validate_data(self, *data, accept_sparse=formats, dtype=np.float64, **options)

    def _data_names(self) -> list[str]:
        """What the solver calls X and y. A capital is the matrix, and otherwise the first is."""
        parameters = inspect.signature(self.solver).parameters
        takes = f"the solver takes {', '.join(parameters)}"
        if unknown := [name for name in self._arguments if name not in parameters]:
            raise ValueError(f"there is no parameter {unknown[0]}: {takes}")
        names = [
            name for name, each in parameters.items() if name not in self._arguments and each.default is each.empty
        ]
        if len(names) != 2:
            raise ValueError(f"{takes}; give a value to each but the samples and the targets")
        return sorted(names, key=lambda name: (name.lower() == "y", not name[0].isupper()))

    def _solved(self, X: Any, y: Array) -> _Fit:
        result = self.solver(**dict(zip(self._data_names(), (X, y), strict=True)), **self._arguments)
        parts = list(map(np.asarray, result if isinstance(result, tuple) else [result]))
        # A generated solver marks a variance, which would otherwise pass for an intercept.
        marks = get_args(inspect.signature(self.solver).return_annotation) if parts[1:] else ()
        spreads = [k for k, mark in enumerate(marks) if "spread" in get_args(mark)]
        weights, *rest = sorted((p for k, p in enumerate(parts) if k not in spreads), key=lambda part: -part.ndim)
        shape = (X.shape[1], *y.shape[1:])
        if weights.shape != shape or [part.shape for part in rest] not in ([], [shape[1:]]):
            found = " and ".join(str(part.shape) for part in parts)
            raise ValueError(
                f"the solver must return weights of shape {shape}, with or without an intercept, not {found}"
            )
        return _Fit(weights, rest[0][()] if rest else 0.0, result)

    def _keep(self, fit: _Fit) -> Self:
        self.coef_, self.intercept_, self.result_ = fit.weights.T, fit.intercept, fit.result
        return self

    def _scores(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        return self._validated(X, reset=False) @ self.coef_.T + self.intercept_


class Regressor(RegressorMixin, _LinearModel):
    """`Regressor(intercept.solve_ridge, lambda_=1.0)` predicts Xw + b."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        is_table = y is not None and np.asarray(y).shape[1:] > (1,)
        X, targets = self._validated(X, y, y_numeric=True, multi_output=is_table)
        return self._keep(self._solved(X, targets))

    def predict(self, X: ArrayLike) -> Array:
        return self._scores(X)


class Classifier(ClassifierMixin, _LinearModel):
    """`Classifier(logistic.solve, lambda_=1.0)` predicts the second of two classes where Xw + b > 0.

    `labels` are the numbers that the solver takes for the two classes. If they are left out, they are found by trial.
    """

    def __init__(self, solver: Callable[..., Any], labels: tuple[float, float] | None = None, **arguments: Any) -> None:
        super().__init__(solver, **arguments)
        self.labels = labels

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        X, y = self._validated(X, y)
        check_classification_targets(y)
        classes, places = np.unique(y, return_inverse=True)
        if len(classes) != 2:
            found = "one class" if len(classes) == 1 else f"{len(classes)} classes; use OneVsRestClassifier"
            raise ValueError(f"Only binary classification is supported. Here y has {found}.")
        fit = self._solved(X, np.array(self.labels, float)[places]) if self.labels else self._by_trial(X, places)
        self.classes_ = classes
        return self._keep(fit)

    def _by_trial(self, X: Any, places: NDArray[np.intp]) -> _Fit:
        """With the labels that a loss is written for, exchanging the classes only changes the sign of the scores."""
        signs, fit = 2.0 * places - 1, None
        with suppress(ValueError):
            fit = self._solved(X, places * 1.0)
        if fit is None:  # The solver refuses 0 and 1.
            return self._solved(X, signs)
        if _are_opposite(X, fit, self._solved(X, 1.0 - places)):
            return fit
        if _are_opposite(X, fit := self._solved(X, signs), self._solved(X, -signs)):
            return fit
        raise ValueError("the solver treats the two classes differently; say which numbers it takes, as labels=(0, 1)")

    def decision_function(self, X: ArrayLike) -> Array:
        return self._scores(X)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        is_second = self._scores(X) > 0
        return self.classes_[is_second.astype(int)]


def _are_opposite(X: Any, *fits: _Fit) -> bool:
    first, second = (X @ fit.weights + fit.intercept for fit in fits)
    return bool(np.abs(first + second).max() <= 1e-4 * np.abs(first).max() + 1e-12)
