"""One summand of a least-squares objective, as a generated solver states it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from numeric.routines.checks import require_finite
from numeric.routines.cost_terms.cost_term import CostTerm
from numeric.routines.cost_terms.sparse_term import IdentityTerm, term_class
from numeric.routines.cost_terms.weights import DiagonalWeight, InverseWeight, Weight, balanced_weight, root_factors
from numeric.routines.guards import definite, symmetric
from numeric.routines.primitives.arrays import Array, Matrix, dense, row_maxima, scaled_rows, stacked_rows
from numeric.routines.primitives.multiword import power_above
from numeric.routines.unrounded import from_words, rounded, words_of, wordwise


class Block(NamedTuple):
    """scale · (Fw − b)ᵀW(Fw − b), or as a constraint, Fw = b."""

    matrix: Matrix  # F. None is the identity.
    target: Matrix = None  # b, with a column for each right-hand side. None is 0.
    scale: Any = 1.0
    weight: Matrix = None  # W, semidefinite, or its diagonal.
    covariance: Matrix = None  # W⁻¹, definite, or its diagonal.
    name: str = "the matrix"  # What to call F if it holds NaN or inf.


class FactoredCovariance(NamedTuple):
    """A covariance that is ready to weight a block."""

    weight: Weight
    factors: Array
    shape: tuple[int, ...]
    ndim: int = 2


def factored_definite(name: str, value: Any, diagonal: bool = False) -> Any:
    """As `definite`, for a matrix that is only a block's covariance. One factorisation then checks it and solves."""
    array = symmetric(name, value, diagonal)
    if array.ndim == 2 and isinstance(array, np.ndarray) and (array.diagonal() > 0).all():
        with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
            weight, factors = balanced_weight(array, inverted=True)
            if isinstance(weight, InverseWeight) and weight.is_mild:
                return FactoredCovariance(weight, factors, array.shape)
    return definite(name, array, diagonal)


MakeTerm = Callable[[Block, tuple[int, int]], CostTerm]  # The way in for data that are held elsewhere.


def as_columns(array: Matrix, sides: int) -> Matrix:
    def columns(word: Matrix) -> Array:
        table = np.asarray(dense(word), float).reshape(array.shape[0], -1)
        return table if table.shape[1] == sides else np.broadcast_to(table, (len(table), sides))

    return wordwise(columns, array)


def block_term(block: Block, shape: tuple[int, int]) -> CostTerm:
    """The block, ready for an unknown of this shape."""
    matrix, words = block.matrix, list(map(np.float64, words_of(block.scale)))
    scale = words[0]
    if not 0 <= scale < np.inf:
        raise ValueError(f"the factor on the term in {block.name} must be finite and not negative: it is {scale}")
    height = shape[0] if matrix is None else matrix.shape[0]
    target = None if block.target is None else as_columns(block.target, shape[1])
    middle = block.weight if block.covariance is None else block.covariance
    weight: Any
    factors: Any
    if isinstance(middle, FactoredCovariance):
        weight, factors = middle.weight, middle.factors
    else:
        weight, factors = (None, None) if middle is None else balanced_weight(middle, block.covariance is not None)
    if not 2.0**-100 < scale < 2.0**100:
        half = root_factors(scale) if scale else 0.0
        factors = half * (np.ones((height, 1)) if factors is None else factors)
        words = [scale and word / half / half for word in words]
    scale = from_words(words)
    matrix = from_words(words_of(matrix))
    if sparse.issparse(rounded(matrix)):  # Here a weight of 0 would hide NaN from the Gram matrix.
        require_finite(block.name, matrix := wordwise(sparse.csr_array, matrix))
    if is_identity(matrix) and (weight is None or isinstance(weight, DiagonalWeight)):
        return IdentityTerm(height, target, scale, weight, factors)
    matrix = sparse.eye_array(height, format="csr") if matrix is None else matrix
    return term_class(matrix)(matrix, target, scale, weight, factors, block.name)


def is_identity(matrix: Matrix) -> bool:
    if not sparse.issparse(matrix) or not matrix.nnz == matrix.shape[0] == matrix.shape[1]:
        return matrix is None
    return bool((matrix.diagonal() == 1).all())


def damping_term(damping: Any, shape: tuple[int, int]) -> CostTerm:
    uniform = all(word.min() == word.max() for word in words_of(damping))
    return block_term(Block(None, scale=damping[0]) if uniform else Block(None, weight=damping), shape)


def constraint_term(constraints: Sequence[Block], shape: tuple[int, int]) -> CostTerm:
    """All the constraints as one term, with rows of like size."""
    terms = [block_term(block, shape) for block in constraints]
    for term in terms:
        require_finite(term.name, term.matrix[:])
    matrix = wordwise(lambda *parts: stacked_rows(list(parts)), *(term.whole_matrix[:] for term in terms))
    target = np.concatenate(
        [np.zeros((term.height, shape[1])) if term.target is None else term.whole_target for term in terms]
    )
    factors = 1 / power_above(row_maxima(rounded(matrix)))
    return term_class(matrix)(*(wordwise(lambda word: scaled_rows(word, factors), part) for part in (matrix, target)))
