"""The entry points of the shipped solvers, which also take Dask arrays that are chunked by rows.

The solver asks a term only for sums over its rows, so each chunk answers as a term of its own and the answers are
added in a tree, on whichever scheduler is current. Nothing larger than a Gram matrix leaves a worker.
"""

import sys
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from numeric.routines import checks, covariance
from numeric.routines import least_squares as in_memory
from numeric.routines.arrays import dense
from numeric.routines.blocks import Block, block_term
from numeric.routines.checks import Array
from numeric.routines.qr import qr_triangle
from numeric.routines.sparse_term import term_class
from numeric.routines.terms import Moments, Term
from numeric.routines.words import Words, add_up

__all__ = ["inverse_gram", "least_squares", "least_squares_minimum", "matrix", "vector"]

FAN_IN = 8


def is_chunked(value: Any) -> bool:
    """Whoever holds a Dask array has imported Dask, so nobody else pays for that import."""
    return "dask.array" in sys.modules and isinstance(value, sys.modules["dask.array"].Array)


def with_known_shape(name: str, array: Any) -> Any:
    checks.require_real(name, array.dtype)
    return array.copy().compute_chunk_sizes() if np.isnan(array.shape).any() else array


def checked_chunk(chunk: Any, argument: str, scan: bool) -> Any:
    if 0 in chunk.shape:
        return chunk
    return checks.vector(argument, chunk) if chunk.ndim == 1 else checks.matrix(argument, chunk, scan)


def checked_lazily(name: str, array: Any, scan: bool) -> Any:
    array = array.rechunk({1: -1}) if array.ndim == 2 else array
    return array.map_blocks(checked_chunk, name, scan, meta=np.empty((0,) * array.ndim))


def matrix(name: str, value: Any, scan: bool = True) -> Any:
    if not is_chunked(value):
        return checks.matrix(name, value, scan)
    array = with_known_shape(name, value)
    checks.require_matrix_shape(name, array.shape)
    return checked_lazily(name, array, scan)


def vector(name: str, value: Any, many: bool = False) -> Any:
    if not is_chunked(value):
        return checks.vector(name, value, many)
    return checked_lazily(name, checks.vector_shaped(name, with_known_shape(name, value), many), scan=True)


def ask_chunk(question: Callable[[Term], Any], part: Any, target: Any, scale: float, name: str) -> Any:
    with np.errstate(all="ignore"):
        return question(term_class(part)(part, target, scale, name=name))


def dense_moments(term: Term) -> Moments:
    gram, pull, value = term.moments()
    return Moments(dense(gram), pull, value)


def merged_moments(answers: list[Moments]) -> Moments:
    with np.errstate(all="ignore"):
        return Moments(*map(sum, zip(*answers, strict=True)))


def merged_descents(answers: list[tuple[Words, Array]]) -> tuple[Words, Any]:
    return add_up([word for words, _ in answers for word in words]), sum(value for _, value in answers)


def merged_exponents(answers: list[tuple[Array, Array]]) -> tuple[Array, ...]:
    return tuple(np.max(exponents, axis=0) for exponents in zip(*answers, strict=True))


class ChunkedTerm(Term):
    """Its matrix and target are Dask arrays with the same row chunks. Each question costs one pass over them."""

    resident = False

    def gather(self, question: Callable[[Term], Any], merge: Callable[[list[Any]], Any]) -> Any:
        from dask import delayed

        # Optimising the two graphs apart would make a chunk twice where the target is computed from it.
        parts = self.matrix.to_delayed(optimize_graph=False).ravel()
        targets = [None] * len(parts) if self.target is None else self.target.to_delayed(optimize_graph=False).ravel()
        ask = delayed(partial(ask_chunk, question))
        answers = [
            ask(part, target, self.scale, self.name)
            for part, target, rows in zip(parts, targets, self.matrix.chunks[0], strict=True)
            if rows
        ]
        while len(answers) > 1:
            answers = [delayed(merge)(answers[i : i + FAN_IN]) for i in range(0, len(answers), FAN_IN)]
        return answers[0].compute()

    def moments(self) -> Moments:
        gram, pull, value = self.gather(dense_moments, merged_moments)
        self.norms = np.sqrt(gram.diagonal() / self.scale)
        return Moments(gram.copy(), pull, value)  # What comes over the network may be read-only.

    @cached_property
    def root(self) -> Array:
        return self.gather(lambda term: term.root, partial(qr_triangle, width=self.width))

    def descent(self, x: Words, bits: float) -> tuple[Words, Array]:
        return self.gather(lambda term: term.descent(x, bits), merged_descents)

    def exponents(self) -> tuple[Array, Array]:
        return self.gather(lambda term: term.exponents(), merged_exponents)

    def rescaled(self, columns: Array, targets: Array, lift: float) -> Term:
        part = np.ldexp(self.matrix, (lift - columns).astype(np.int32))
        target = None if self.target is None else np.ldexp(self.target, (lift - targets).astype(np.int32))
        return self.like(part, target, self.scale, None, None)

    def tiers(self) -> list[Term]:
        return [self]


def chunked_term(block: Block, shape: tuple[int, int]) -> Term:
    part: Any = block.matrix
    target: Any = block.target
    if not is_chunked(part):
        return block_term(block._replace(target=target.compute()) if is_chunked(target) else block, shape)
    if block.weight is not None or block.covariance is not None or not block.scale > 0:
        raise TypeError(f"{block.name} is a Dask array, which takes only a positive scale for a weight")
    if target is not None:
        from dask.array import asarray

        target = asarray(target[:, None] if target.ndim == 1 else target).rechunk((part.chunks[0], -1))
    return ChunkedTerm(part, target, block.scale, name=block.name)


least_squares = partial(in_memory.least_squares, make_term=chunked_term)
least_squares_minimum = partial(in_memory.least_squares_minimum, make_term=chunked_term)
inverse_gram = partial(covariance.inverse_gram, make_term=chunked_term)
