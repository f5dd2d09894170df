"""Random exact matrices with small entries, of every kind that hypotheses ask for or false claims trip over."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from flint import fmpq, fmpq_mat

from derive.arithmetic.linear import column, diagonal_matrix, identity, reflected

GENERIC = (1, 2, 3, 4, 5, -1, -2, -3, -4, 0)
SPARSE = (0, 0, 1, 1, -1)
TINY = (0, 0, 0, 1, 1, 1, 1, 2, -1)
_SCALES = (fmpq(1, 2), fmpq(1, 3), fmpq(1, 10), fmpq(1, 1000), fmpq(2), fmpq(10), fmpq(1000))


@dataclass(frozen=True)
class Draws:
    """A source of matrices for one trial."""

    random: Random
    entries: tuple[int, ...] = GENERIC
    wildness: float = 0.0  # the chance that a matrix is of a special kind
    wants_squares: bool = False  # keeps roots rational

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def dense(self, rows: int, cols: int) -> fmpq_mat:
        return fmpq_mat(rows, cols, self.random.choices(self.entries, k=rows * cols))

    def matrix(self, rows: int, cols: int) -> fmpq_mat:
        if self.chance(self.wildness):
            return self.rescaled(self.special(rows, cols) if rows * cols > 1 else self.dense(1, 1))
        if self.wants_squares and min(rows, cols) == 1 < max(rows, cols) and self.chance(0.7):
            return self.orthonormal(rows, cols) * self.random.randint(1, 5)
        return self.dense(rows, cols)

    def rescaled(self, matrix: fmpq_mat) -> fmpq_mat:
        return matrix * self.random.choice(_SCALES) if self.chance(0.6 if matrix.nrows() == 1 else 0.25) else matrix

    def positive(self) -> fmpq:
        number = fmpq(abs(self.random.choice(self.entries)) or 2)
        if self.chance(self.wildness):
            number *= self.random.choice(_SCALES)
        return number**2 if self.wants_squares else number

    def symmetric(self, order: int) -> fmpq_mat:
        if self.chance(self.wildness):
            return self.spectral([self.random.choice(SPARSE + self.entries) for _ in range(order)])
        rows = self.dense(order, order).tolist()
        return fmpq_mat([[rows[min(i, j)][max(i, j)] for j in range(order)] for i in range(order)])

    def spectral(self, eigenvalues: Sequence[int | fmpq]) -> fmpq_mat:
        frame = self.orthonormal(len(eigenvalues), len(eigenvalues))
        return frame * diagonal_matrix(eigenvalues) * frame.transpose()

    def semidefinite(self, order: int, rank: int) -> fmpq_mat:
        if order == 1:
            return column([self.positive() * rank])
        if self.chance(self.wildness / 3):
            return self.spectral([self.random.choice((1, 1, 4, 100)) if k < rank else 0 for k in range(order)])
        factor = self.of_rank(order, rank, rank)
        gram = factor * factor.transpose()
        gram = self.rescaled(gram) if self.chance(self.wildness) else gram
        return gram * gram if self.wants_squares else gram

    def of_rank(self, rows: int, cols: int, rank: int) -> fmpq_mat:
        if rank < min(rows, cols):
            return self.of_rank(rows, rank, rank) * self.of_rank(rank, cols, rank)
        matrix = self.dense(rows, cols)
        while matrix.rank() < min(rows, cols):
            for k in range(min(rows, cols)):
                matrix[k, k] += 1
        return matrix

    def low_rank(self, rows: int, cols: int) -> fmpq_mat:
        most = min(rows, cols) - 1
        return self.of_rank(rows, cols, self.random.randint(min(most, 1), most))

    def orthonormal(self, rows: int, cols: int) -> fmpq_mat:
        """Orthonormal columns, or rows if those are fewer: Householder reflections of a signed selection."""
        if rows < cols:
            return self.orthonormal(cols, rows).transpose()
        matrix = fmpq_mat(rows, cols)
        for j, i in enumerate(self.random.sample(range(rows), cols)):
            matrix[i, j] = -1 if self.random.choice(self.entries) < 0 else 1
        for _ in range(self.random.choice((1, 2) if self.entries == GENERIC else (0, 0, 1))):
            matrix = reflected(matrix, column(self.random.choices((0, 1, 1, -1, 2, -2), k=rows)))
        return matrix

    def similar(self, matrix: fmpq_mat, *, orthogonally: bool = False) -> fmpq_mat:
        """The same map in another basis, orthonormal or not."""
        order = matrix.nrows()
        if orthogonally or self.chance(0.5):
            frame = self.orthonormal(order, order)
        else:
            frame = (identity(order) + self.triangle(order)) * (identity(order) + self.triangle(order).transpose())
        return frame * matrix * frame.inv()

    def triangle(self, order: int) -> fmpq_mat:
        return fmpq_mat([[self.random.choice(SPARSE) * (i < j) for j in range(order)] for i in range(order)])

    def with_eigenvalues(self, order: int, first: int, second: int) -> fmpq_mat:
        count = self.random.randint(1, max(order - 1, 1)) if self.chance(0.85) else self.random.choice((0, order))
        return self.similar(diagonal_matrix([first if k < count else second for k in range(order)]))

    def nilpotent(self, order: int) -> fmpq_mat:
        period = self.random.choice((2, 2, 3, order))
        shift = [[int(j == i + 1 and j % period > 0) for j in range(order)] for i in range(order)]
        return self.similar(fmpq_mat(shift))

    def special(self, rows: int, cols: int) -> fmpq_mat:
        choose = self.random.choices
        kinds: list[Callable[[], fmpq_mat]] = [
            lambda: self.low_rank(rows, cols),
            lambda: self.low_rank(rows, cols),
            lambda: self.orthonormal(rows, cols),
            lambda: fmpq_mat(rows, cols, choose(SPARSE, k=rows * cols)),
            lambda: fmpq_mat(rows, cols, choose((0, 1), k=rows * cols)),
            lambda: fmpq_mat(rows, cols, choose((1, -1), k=rows * cols)),
            lambda: fmpq_mat(rows, cols, choose((1, 2, 3), k=rows * cols)),
            lambda: fmpq_mat(rows, cols, choose(SPARSE) * (rows * cols)),
        ]
        if rows == cols:
            kinds += [
                lambda: self.with_eigenvalues(rows, 1, 0),
                lambda: self.with_eigenvalues(rows, 1, -1),
                lambda: self.nilpotent(rows),
                lambda: self.semidefinite(rows, self.random.randint(1, rows)),
                lambda: diagonal_matrix(choose(self.entries, k=rows)),
                lambda: identity(rows) * self.random.choice((1, 1, -1, 2)),
            ]
        return self.random.choice(kinds)()
