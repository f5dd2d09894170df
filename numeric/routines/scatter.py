"""The most likely covariance matrix: the scatter of the residuals at the exact least-squares fit, over a count."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from numeric.routines.blocks import Block, block_term
from numeric.routines.cost_terms.residual_gram import ROUGH_BITS, fitted_sizes, residual_chunks, residual_gram
from numeric.routines.cost_terms.side_by_side import SideBySide
from numeric.routines.formulas import as_dense
from numeric.routines.guards import has_positive_pivots, is_definite, is_semidefinite
from numeric.routines.joint import joined_block
from numeric.routines.least_squares import solve_blocks, warn_unless_unique
from numeric.routines.primitives.arrays import OUT_OF_RANGE, Array, row_maxima
from numeric.routines.primitives.multiword import MOST_BITS, power_above, word_count
from numeric.routines.refinement.refine import CHEAP_WORK, EXACT_FIT
from numeric.routines.square import solve_square
from numeric.routines.unrounded import CANCELLED, FAINTEST, Unrounded, from_words, rounded, unrounded, wordwise

TIGHT_FIT = 2.0**-18  # Where the residual is a smaller share of the fit, the rounding of the fit would show in it.
FAINT_CORRELATION = 2.0**-12  # Below this, the quick products may not reach an entry's last digit.


def gaussian_estimate(
    blocks: Sequence[Block],
    count: Any,
    sizes: Sequence[int] = (),
    known: Any = None,
    inverse: bool = False,
    goal: str = "maximum",
) -> tuple[Array, ...]:
    """Fit the mean by least squares, and average the outer products of the residuals in extra precision.

    This gives the coefficients, and Σ = (Σ scale·RᵀWR + known)/count for the blocks' residuals R, or else Σ⁻¹.
    `sizes` are those of the coefficients. A block that holds none of them has only a target.
    """
    blocks = [joined_block(block, sizes) if isinstance(block.matrix, tuple) else block for block in blocks]
    blocks = [with_plain_matrix(block) for block in blocks]
    fitted = [block for block in blocks if block.matrix is not None]
    answer = solve_blocks(fitted, 0.0, None, (), block_term) if fitted else None
    with np.errstate(all="ignore"):  # The result is checked for its range.
        scatter = Scatter(blocks, answer and answer.point, known)
        require_regular(scatter, goal)
        if scatter.is_in_doubt(inverse):
            scatter.sharpen()
        result = inverted_scatter(scatter.value, count) if inverse else rounded(scatter.value / count)
    points = np.split(warn_unless_unique(answer).point, np.cumsum(sizes)[:-1]) if answer else []
    return *points, np.triu(result) + np.triu(result, 1).T + 0.0


def with_plain_matrix(block: Block) -> Block:
    """So that its rows can be taken a chunk at a time."""
    if sparse.issparse(rounded(block.matrix)):
        return block._replace(matrix=wordwise(sparse.csr_array, block.matrix))
    return block._replace(matrix=block.matrix[:]) if isinstance(block.matrix, SideBySide) else block


class Scatter:
    """Σ scale·RᵀWR + known. It is found quickly first, to about 2⁻⁶⁸ of the spreads of each entry's two columns."""

    def __init__(self, blocks: Sequence[Block], point: Any, known: Any) -> None:
        self.blocks, self.point, self.known = blocks, point, known
        self.fits = sum(fitted_sizes(block, point) for block in blocks if block.matrix is not None)
        self.value = self.total(ROUGH_BITS, is_quick=True)
        if known is not None and not is_semidefinite(rounded(known)):  # It may cancel the squares.
            self.sharpen()
        elif (tight := self.spreads < TIGHT_FIT * self.fits).any():
            self.refine_fit(tight, count=1)
            bits = np.log2((self.fits / self.spreads).max()) + 20
            self.value = self.total(bits if word_count(bits) == 2 else MOST_BITS, is_quick=True)

    def total(self, bits: float, is_quick: bool) -> Unrounded:
        parts = [residual_gram(block, self.point, bits, is_quick) for block in self.blocks]
        parts += [] if self.known is None else [unrounded(as_dense(self.known))]
        return sum(parts[1:], parts[0])

    @property
    def spreads(self) -> Array:
        return np.sqrt(np.abs(rounded(self.value).diagonal()))

    @property
    def correlations(self) -> Array:
        return rounded(self.value) / self.spreads / self.spreads[:, None]

    def refine_fit(self, chosen: Any, count: int) -> None:
        """Add to the coefficients of these columns the fit of their residuals, which are kept in `count` words."""
        blocks, move = [], np.zeros(self.point.shape)
        for block in (block for block in self.blocks if block.matrix is not None):
            part = block._replace(target=None if block.target is None else block.target[:, chosen])
            chunks = (words[:count] for _, words in residual_chunks(part, self.point[:, chosen], MOST_BITS))
            blocks.append(part._replace(target=from_words(list(map(np.concatenate, zip(*chunks, strict=True))))))
        move[:, chosen] = solve_blocks(blocks, 0.0, None, (), block_term).point
        self.point = unrounded(self.point) + move

    def is_in_doubt(self, inverse: bool) -> bool:
        """An inverse magnifies errors. And where it costs little, even a faint entry gets digits of its own."""
        if not self.blocks:
            return False
        if inverse and not has_positive_pivots(self.correlations, allowance=-(2.0**-8)):
            return True
        if 8 * sum(block_height(block) for block in self.blocks) * len(self.spreads) ** 2 > CHEAP_WORK:
            return False
        return inverse or bool(np.abs(self.correlations).min() < FAINT_CORRELATION)

    def sharpen(self) -> None:
        if self.point is not None:
            self.refine_fit(slice(None), count=3)
        self.value = self.total(MOST_BITS, is_quick=False)
        if self.known is None:
            self.value = self.value * (np.abs(self.correlations) > CANCELLED)


def block_height(block: Block) -> int:
    return int((block.target if block.matrix is None else block.matrix).shape[0])


def require_regular(scatter: Scatter, goal: str) -> None:
    """Along a direction with no spread, the likelihood grows without end as the variance shrinks."""
    start = f"there is no {goal}: the sample covariance is"
    if (flat := np.flatnonzero(scatter.spreads <= EXACT_FIT * scatter.fits + FAINTEST**0.5)).size:
        targets = [rounded(block.target) for block in scatter.blocks if block.target is not None]
        largest = max((row_maxima(target[:, flat[:1]].T).item() for target in targets), default=0.0)
        if 0 < largest < FAINTEST**0.5 / EXACT_FIT:
            raise ValueError(OUT_OF_RANGE)
        raise ValueError(f"{start} singular to working precision, as column {flat[0]} is constant or fitted exactly")
    if not is_definite(scatter.correlations):
        causes = "there are too few rows, or a column depends on the others"
        raise ValueError(f"{start} singular, or otherwise not positive definite, to working precision; {causes}")


def inverted_scatter(scatter: Unrounded, count: Any) -> Array:
    """count · scatter⁻¹, solved for in units in which the diagonal is near 1."""
    units = 1 / power_above(np.sqrt(rounded(scatter).diagonal()))
    scaled = wordwise(lambda word: units[:, None] * word * units, scatter)
    inverse = solve_square(scaled, unrounded(count) * np.eye(len(units)), "the sample covariance")
    return rounded(unrounded(inverse) * units * units[:, None])
