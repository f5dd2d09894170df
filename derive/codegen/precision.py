"""Printing in float64, in three words, or in whichever arithmetic a formula is run in."""

from collections.abc import Iterator
from contextlib import contextmanager

from derive import operators as ops
from derive.codegen.code import Code, call
from derive.codegen.names import Names
from derive.codegen.solving import SolvingPrinter
from derive.optimise.algebra.expander import Expander
from derive.terms import Op, Term
from derive.terms.binding import free_symbols

_MOVES = (Op.TRANSPOSE, Op.NEG, ops.diag, Op.BLOCK)
_LEAVES = (Op.SYMBOL, Op.SIZE, Op.ONES, Op.ZERO, Op.IDENTITY)


class PrecisePrinter(SolvingPrinter):
    def __init__(self, names: Names, algebra: Expander) -> None:
        super().__init__(names, algebra)
        self.diagonals: set[Term] = set()  # the symbols that may arrive as their diagonal
        self.is_exact = False  # whether arithmetic is printed on unrounded arrays
        self.is_carried = False  # whether the code runs in several arithmetics, as `evaluated` has it
        self.is_constant = False  # whether no argument brings its arithmetic into what is being printed

    @contextmanager
    def exactly(self, *terms: Term) -> Iterator[None]:
        """For what goes into a solve: rounding it would change the problem."""
        before, self.is_exact = self.is_exact, any(map(is_computed, terms))
        try:
            yield
        finally:
            self.is_exact = before

    def exact(self, term: Term) -> Code:
        with self.exactly(term):
            return self.code(term)

    def lifted(self, code: Code) -> Code:
        return call("unrounded", code) if self.is_exact else code

    def _constant(self, code: Code) -> Code:
        return call("carried", code) if self.is_carried and not self.is_exact else self.lifted(code)

    def _from_words(self, code: Code) -> Code:
        return code if self.is_exact else call("carried" if self.is_carried else "rounded", code)

    def _version(self, routine: tuple[str, str, str]) -> str:
        return routine[2 if self.is_exact else self.is_carried]

    def symbol(self, term: Term) -> Code:
        code = self.lifted(super().symbol(term))
        return call("as_matrix", code) if term in self.diagonals else code

    def _real(self, scalar: Term) -> Code:
        code = self.code(scalar)
        if code.text.lstrip("-").isdigit():
            return Code(f"{code.text}.0")
        return code if free_symbols(scalar) or self.is_exact or self.is_carried else call("float", code)

    @property
    def _keeps_words(self) -> bool:
        return self.is_exact or self.is_carried

    def square(self, term: Term) -> Code:
        """For a routine that takes a matrix or its diagonal."""
        if term.is_scalar:
            return call("np.atleast_1d", self._real(term))
        if term.op is ops.diag:
            return self.code(term.args[0])
        return self.lifted(super().symbol(term)) if term.op is Op.SYMBOL else self.code(term)


def is_computed(term: Term) -> bool:
    """Whether float64 may round it, given the data."""
    if term.op in (Op.NAMED, Op.ENTRY, Op.ROW):
        return is_computed(term.args[0])
    if term.op is Op.NUMBER:
        return term.data != float(term.data)
    only_moves = term.op in _MOVES or (isinstance(term.op, ops.Operator) and term.op.rearranges)
    return any(map(is_computed, term.args)) if only_moves else term.op not in _LEAVES
