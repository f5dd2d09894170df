"""Other forms in which a generated solver takes an argument. Any function may refuse them, but not get them wrong."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse


class Form(NamedTuple):
    """`given` makes the argument from the plain array, as the Python in `code` does. `answer` undoes its effect."""

    given: Callable[[Any], Any]
    code: str
    answer: Callable[[Any], Any] = lambda returned: returned


# More columns than a case has rows or features, so that broadcasting fails in a function that expects a vector.
_TARGETS = 41


def _last_column(returned: Any) -> Any:
    return returned[:, -1] if isinstance(returned, np.ndarray) and returned.shape[1:] == (_TARGETS,) else None


DIAGONAL, SPARSE, COLUMNS = "a diagonal as a vector", "a sparse matrix", "many right-hand sides"
FORMS = {
    DIAGONAL: Form(lambda matrix: matrix.diagonal().copy(), "{0} = {0}.diagonal().copy()"),
    SPARSE: Form(sparse.csr_array, "from scipy import sparse; {0} = sparse.csr_array({0})"),
    COLUMNS: Form(
        lambda vector: np.add.outer(vector, np.arange(_TARGETS)[::-1]),
        f"{{0}} = np.add.outer({{0}}, np.arange({_TARGETS})[::-1])  # The answers below are for the last column.",
        _last_column,
    ),
}
