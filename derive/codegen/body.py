"""What the body of any solver tells the head of its function, and what the bodies share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

from derive.codegen.code import Code
from derive.codegen.expressions import is_matrix
from derive.codegen.lines import Line
from derive.codegen.production import Production
from derive.optimise.optimisation import Optimisation
from derive.optimise.quadratic.layout import Layout
from derive.terms import ONE, Statement, Term
from derive.terms.binding import free_symbols


class Body(ABC):
    def __init__(self, problem: Optimisation, printer: Production) -> None:
        self.problem, self.printer, self.names = problem, printer, printer.names
        self.may_be_flat = False  # whether the solver picks the solution of least norm, and warns

    @abstractmethod
    def lines(self) -> list[Line]: ...

    @property
    def guarded(self) -> list[Statement]:
        """The conditions to test first."""
        return list(self.problem.convexity)

    @property
    def middles(self) -> Iterable[Term | None]:
        """What stands in the middle of each square."""
        return ()

    @property
    def weights(self) -> list[Term]:
        """The square matrices of the data that stand in the middle of a square."""
        middles = filter(None, self.middles)
        return [s for middle in middles for s in free_symbols(middle) if s.shape == middle.shape and not s.is_scalar]

    @property
    def covariances(self) -> list[Term]:
        """The matrices that the code uses only as the covariance of one block."""
        return []

    @property
    def unscanned(self) -> list[Term]:
        """The matrices in which the routine itself finds NaN and inf, at no cost."""
        return []

    @property
    def right_hand_sides(self) -> list[Term]:
        """The vectors that the solution is linear in, so that many can share one factorisation."""
        return []


def shaped(layout: Layout, unknown: Term, solved: Code) -> Code:
    """The routines return each unknown as they took it: transposed if it is multiplied from the right."""
    if layout.length(unknown) == ONE:
        return solved.attribute("[0]")
    return solved.attribute(".T") if layout.is_transposed(unknown) and is_matrix(unknown.shape) else solved
