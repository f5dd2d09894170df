"""The entrywise quotient."""

from derive.arithmetic import matrices as ar
from derive.arithmetic.matrices import Matrix
from derive.operators.record import Operator
from derive.operators.written import Infix
from derive.terms.build import div
from derive.terms.entrywise import each, entry_at, spare_indices
from derive.terms.statement import nonzero


def _exact(a: Matrix, b: Matrix) -> Matrix:
    rows, cols = ar.shape(b)
    return ar.hadamard(a, ar.blocks([[ar.inverse(ar.entry(b, i, j)) for j in range(cols)] for i in range(rows)]))


quotient = Operator(
    name="entrywise quotient",
    written=Infix("divide", sign="⊘", commands="oslash"),
    shape="m×n, m×n -> m×n",
    means=lambda A, B: each(div, A, B),
    linear_in=(0,),
    transposes_inside=True,
    exists=lambda A, B: [nonzero(entry_at(B, spare_indices(B.shape, [A, B])))],
    smooth=True,
    differential=None,
    exact=_exact,
    code="{0:dense} / {1:dense}",
    laws=list,
)
