"""A matrix that an orthogonal V makes diagonal is inverted entry by entry: (V diag(d) Vᵀ)⁻¹V = V diag(1/d)."""

from derive import operators as ops
from derive.kernel.entries import picked
from derive.kernel.letters import value_of
from derive.kernel.normal_form import Fact, FactKind
from derive.kernel.polynomial import Letter, Polynomial
from derive.kernel.renaming import spare_unit
from derive.kernel.sums import summed
from derive.operators.diagonals import DIAG_TRACE
from derive.operators.inverses import LEFT_INVERSE
from derive.prover.search.inferences import Combined, Row
from derive.prover.tactics.orders import nested
from derive.prover.tactics.structure import sum_over
from derive.prover.tactics.workspace import Workspace
from derive.terms import Op


def _sums_reciprocals(space: Workspace) -> bool:
    """Otherwise the entries of the inverse are not asked for, and would only burden the search."""
    inside = (x for part in nested(space.goal) for x in part.letters if x.op is Op.SUM)
    return any(x.op is ops.pinv and x.shape.is_scalar for total in inside for x in total.args[0].letters)


def invert_by_components(space: Workspace, letter: Letter) -> None:
    (matrix,), algebra = letter.args, space.algebra
    if matrix.is_scalar or not matrix.shape.is_square or not _sums_reciprocals(space):
        return
    reduced = space.reduce(matrix)
    ends = [value_of(x.T) for x in reduced.lead.word[-1:] if x.op is Op.SYMBOL and x.shape.is_square]
    for frame in ends or [Polynomial.identity(matrix.shape.rows)]:
        core = space.reduce(frame.T * reduced * frame)
        if len(core) > 1 and all(x.op is ops.diag for monomial in core.terms for x in monomial.word):
            e = spare_unit(algebra, matrix.shape.rows, core.indices)
            entry, index = space.reduce(picked(algebra, e.T * core * e)), e.letters[0]
            cancelled = sum_over(space, space.use(LEFT_INVERSE, X=entry), index, as_diagonal=True)
            reciprocals = summed(algebra, algebra.pinv(entry) * e * e.T, index)
            if space.learn(cancelled):
                for diagonal in (x for x in reciprocals.letters if x.op is ops.diag):
                    for rest in (Polynomial.identity(matrix.shape.rows), reciprocals):
                        space.learn(space.use(DIAG_TRACE, u=diagonal.args[0], A=rest))
                step = space.show(FactKind.ZERO, matrix * frame * reciprocals - frame)
                for _ in range(2):  # the inverse and its square, each also under a trace
                    space.learn(step := step and space.multiple(step, value_of(letter), Polynomial.scalar()))
                    if step:
                        row = Row(step, right=frame.T, op="trace")
                        space.learn(Combined(Fact(FactKind.ZERO, row.value(algebra)), [row]))
