"""The entry points of the shipped solvers, which also take Dask arrays that are chunked by rows.

The solver asks a term only for sums over its rows, so each chunk answers as a term of its own and the answers are
added in a tree, on whichever scheduler is current. Nothing larger than a Gram matrix leaves a worker.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from numeric.chunk_passes import Reply, digest_of, is_chunked, one_pass
from numeric.chunked_losses import newton_minimum
from numeric.routines import alignment, checks, covariance
from numeric.routines import least_squares as in_memory
from numeric.routines.blocks import Block, block_term
from numeric.routines.cost_terms.cost_term import CostTerm, Moments
from numeric.routines.factorisations.qr import qr_triangle
from numeric.routines.primitives.arrays import Array, dense
from numeric.routines.primitives.multiword import Words, add_up
from numeric.routines.representations.conversion import real_matrix, require_real
from numeric.routines.unrounded import Unrounded, from_words, rounded, words_of

__all__ = [
    "aligned",
    "inverse_gram",
    "least_squares",
    "least_squares_minimum",
    "matrix",
    "newton_minimum",
    "signed_labels",
    "vector",
]

Question = Callable[[CostTerm], Any]


def can_stream(values: list[Any]) -> bool:
    """The first is the matrix. Anything else that is lazy must be an array that goes with its rows."""
    first, *rest = map(alignment.unlabelled, values)
    return is_chunked(first) and all(is_chunked(value) and value.ndim for value in filter(alignment.is_lazy, rest))


def with_known_shape(name: str, array: Any) -> Any:
    require_real(name, array.dtype)
    return array.copy().compute_chunk_sizes() if np.isnan(array.shape).any() else array


def checked_chunk(chunk: Any, argument: str, scan: bool) -> Any:
    if 0 not in chunk.shape:
        array = real_matrix(argument, chunk)
        if scan:
            checks.require_finite(argument, array)
    return chunk


def checked_lazily(name: str, array: Any, scan: bool) -> Any:
    array = array.map_blocks(checked_chunk, name, scan, meta=array._meta)
    return array.rechunk({1: -1}) if array.ndim == 2 else array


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


def labelled_chunk(chunk: Any, argument: str) -> Any:
    if len(chunk):
        checks.signed_labels(argument, chunk)
    return chunk


def signed_labels(name: str, value: Any) -> Any:
    if not is_chunked(value):
        return checks.signed_labels(name, value)
    array = checks.vector_shaped(name, with_known_shape(name, value), many=False)
    return array.map_blocks(labelled_chunk, name, meta=array._meta)


def ask_chunk(question: Question, block: Block, part: Any, *targets: Any) -> Reply:
    matrix = real_matrix(block.name, part)
    words = [word for target in targets for word in words_of(real_matrix("the target", target))]
    shape = (matrix.shape[1], words[0].shape[1] if words else 1)
    term = block_term(block._replace(matrix=matrix, target=from_words(words) if words else None), shape)
    return question(term), digest_of([rounded(matrix), *words[:1]]), isinstance(matrix, Unrounded)


def dense_moments(term: CostTerm) -> Moments:
    gram, pull, value = term.moments()
    return Moments(dense(gram), pull, value)


def merged_moments(answers: list[Moments]) -> Moments:
    return Moments(*map(sum, zip(*answers, strict=True)))


def merged_descents(answers: list[tuple[Words, Array]]) -> tuple[Words, Any]:
    return add_up([word for words, _ in answers for word in words]), sum(value for _, value in answers)


def faintest_entries(term: CostTerm) -> Array:
    """The least size in each column, but for 0."""
    parts = (np.abs(dense(part)) for part, _, _ in term.chunks(term.step(1)))
    return np.min([part.min(axis=0, where=part > 0, initial=np.inf) for part in parts], axis=0)


def merged_roots(answers: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    roots, faintest = zip(*answers, strict=True)
    return qr_triangle(list(roots), len(faintest[0])), np.min(faintest, axis=0)


def merged_exponents(answers: list[tuple[Array, Array]]) -> tuple[Array, ...]:
    return tuple(np.max(exponents, axis=0) for exponents in zip(*answers, strict=True))


class ChunkedTerm(CostTerm):
    """Its matrix and the words of its target are Dask arrays with the same row chunks.

    Each question costs one pass over them, and every pass must find the same rows.
    """

    resident = False

    def __init__(self, block: Block, targets: list[Any]) -> None:
        super().__init__(block.matrix, targets[0] if targets else None, float(block.scale), name=block.name)
        self.block, self.targets = block, targets
        self.found = dict[str, Any]()  # What the first pass found is shared with copies.
        self.faintest = np.zeros(self.width)  # A floor under each column's entries, but for 0.
        self.rescaling: Question = lambda term: term

    def gather(self, question: Question, merge: Callable[[list[Any]], Any]) -> Any:
        rescaling, has_target = self.rescaling, self.target is not None

        def asked(term: CostTerm) -> Any:
            return question(rescaling(term) if has_target else rescaling(term).untargeted())

        ask = partial(ask_chunk, asked, Block(None, scale=self.scale, name=self.name))
        return one_pass(ask, merge, [self.matrix, *self.targets], self.name, self.found)

    @property
    def is_finer_than_float(self) -> bool:
        return self.found["finer"]

    def moments(self) -> Moments:
        gram, pull, value = self.gather(dense_moments, merged_moments)
        self.norms = np.sqrt(gram.diagonal() / self.scale)
        return Moments(gram.copy(), pull, value)  # What comes over the network may be read-only.

    @cached_property
    def root(self) -> Array:
        root, self.faintest = self.gather(lambda term: (term.root, faintest_entries(term)), merged_roots)
        return root

    def descent(self, x: Words, bits: float) -> tuple[Words, Array]:
        return self.gather(lambda term: term.descent(x, bits), merged_descents)

    def exponents(self) -> tuple[Array, Array]:
        return self.gather(lambda term: term.exponents(), merged_exponents)

    def rescaled(self, columns: Array, targets: Array, lift: float) -> CostTerm:
        term = ChunkedTerm(self.block, self.targets)
        term.found, term.lift, term.rescaling = self.found, lift, lambda part: part.rescaled(columns, targets, lift)
        return term

    def tiers(self) -> list[CostTerm]:
        return [self]

    def may_have_entries_below(self, share: float) -> bool:
        return bool((self.faintest < share * self.norms).any())

    def parted(self, marks: Question) -> list[CostTerm]:
        def squares(term: CostTerm) -> Array:
            marked = marks(term)
            return np.array([term.only(rows).norms ** 2 for rows in (~marked, marked)])

        def part(is_marked: bool, norms: Array) -> CostTerm:
            term = ChunkedTerm(self.block, self.targets)
            term.found, term.lift, term.norms = self.found, self.lift, norms
            term.rescaling = lambda chunk: (whole := rescaling(chunk)).only(marks(whole) == is_marked)
            return term

        rescaling, norms = self.rescaling, np.sqrt(self.gather(squares, sum))
        if not norms[1].any():
            return []
        return [part(False, norms[0]), part(True, norms[1])] if norms[0].any() else [self]


def chunked_term(block: Block, shape: tuple[int, int]) -> CostTerm:
    part: Any = block.matrix
    target: Any = block.target
    if not is_chunked(part):
        return block_term(block, shape)
    if block.weight is not None or block.covariance is not None or not block.scale > 0:
        raise TypeError(f"{block.name} is a Dask array, which takes only a positive scale for a weight")
    from dask.array import asarray

    words = () if target is None else (asarray(dense(word)) for word in words_of(target))
    targets = [(word[:, None] if word.ndim == 1 else word).rechunk((part.chunks[0], -1)) for word in words]
    return ChunkedTerm(block, targets)


aligned = partial(alignment.aligned, streamed=can_stream)
least_squares = partial(in_memory.least_squares, make_term=chunked_term)
least_squares_minimum = partial(in_memory.least_squares_minimum, make_term=chunked_term)
inverse_gram = partial(covariance.inverse_gram, make_term=chunked_term)
