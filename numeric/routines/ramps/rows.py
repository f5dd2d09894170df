"""The matrix of all the ramps and equalities: general rows first, then rows that each pick one unknown."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from numeric.routines.primitives.arrays import Array, Integers, Matrix, column_squares, with_entries
from numeric.routines.primitives.multiword import Words, add_up
from numeric.routines.primitives.precise_products import precise_product, precise_transposed_product


def in_column(words: Words) -> Words:
    return [word[:, None] for word in words]


def scaled_table(matrix: Matrix, rows: Any, columns: Any) -> Matrix:
    """Times a factor for each row and for each column. Either may be None. What is sparse comes back as CSR."""
    if not sparse.issparse(matrix):
        matrix = matrix if columns is None else matrix * columns
        return matrix if rows is None else np.multiply(matrix, rows[:, None], out=None if columns is None else matrix)
    matrix = matrix.tocsr()
    entries = matrix.data if columns is None else matrix.data * columns[matrix.indices]
    return with_entries(matrix, entries if rows is None else entries * np.repeat(rows, np.diff(matrix.indptr)))


class RampRows:
    """Products in float64 and in words. Vectors are 1-D."""

    def __init__(self, words: list[Matrix], picks: Integers) -> None:
        self.words, self.general, self.picks = words, words[0], picks
        self.split, self.width = self.general.shape
        self.height = self.split + len(picks)

    def only(self, marks: Any) -> "RampRows":
        if marks[: self.split].all():
            return RampRows(self.words, self.picks[marks[self.split :]])
        chosen = np.flatnonzero(marks[: self.split])
        return RampRows([word[chosen] for word in self.words], self.picks[marks[self.split :]])

    def times(self, z: Array) -> Array:
        return np.concatenate([self.general @ z, z[self.picks]]) if self.picks.size else self.general @ z

    def back(self, u: Array) -> Array:
        """Aᵀu."""
        return self.general.T @ u[: self.split] + np.bincount(self.picks, u[self.split :], self.width)

    @cached_property
    def norms(self) -> Array:
        return np.sqrt(column_squares(self.general))

    def gross(self, z: Array) -> Array:
        """The size to which the rounding of Az is relative. No entry of A exceeds 1."""
        return np.concatenate(
            [np.full(self.split, np.abs(z).max(where=self.norms > 0, initial=0)), np.abs(z[self.picks])]
        )

    def gross_back(self, u: Array) -> Array:
        picked_sum = np.bincount(self.picks, np.abs(u[self.split :]), self.width)
        return self.norms * np.abs(u[: self.split]).max(initial=0) * self.split**0.5 + picked_sum

    def terms(self, z: Array) -> Array:
        """|A||z|."""
        return np.concatenate([abs(self.general) @ np.abs(z), np.abs(z[self.picks])])

    def terms_back(self, u: Array) -> Array:
        """|A|ᵀ|u|."""
        return RampRows([abs(self.general)], self.picks).back(np.abs(u))

    def precise_times(self, z: Words, bits: float) -> Words:
        top: Words = []
        for k, word in enumerate(self.words if self.split else []):
            top += precise_product(word, in_column(z), max(bits - 52 * k, 1))
        top = [word[:, 0] for word in add_up(top)] if top else []
        count = max(len(top), len(z))
        top, z = top + [np.zeros(self.split)] * (count - len(top)), z + [np.zeros(self.width)] * (count - len(z))
        return [np.concatenate([part, word[self.picks]]) for part, word in zip(top, z, strict=True)]

    def precise_back(self, u: Words, bits: float) -> Words:
        """Pieces of Aᵀu."""
        pieces, top = list[Any](), [word[: self.split, None] for word in u]
        for k, word in enumerate(self.words if self.split else []):
            found = precise_transposed_product(word, top, max(bits - 52 * k, 1), self.norms * 2.0 ** (-52 * k))
            pieces += [part[:, 0] for part in found]
        for layer in self.layers:
            pieces += [np.bincount(self.picks[layer], word[self.split + layer], self.width) for word in u]
        return pieces

    @cached_property
    def layers(self) -> list[Integers]:
        """The picking rows, in groups that pick no unknown twice."""
        layers, rest = list[Integers](), np.arange(len(self.picks))
        while rest.size:
            first = np.unique(self.picks[rest], return_index=True)[1]
            layers.append(rest[first])
            rest = np.delete(rest, first)
        return layers

    @property
    def is_sparse(self) -> bool:
        return bool(sparse.issparse(self.general))
