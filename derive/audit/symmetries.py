"""The changes of units and of order that leave a problem as it is, read off its terms."""

from collections.abc import Sequence

from flint import fmpq, fmpq_mat

from derive import operators as ops
from derive.audit.contracts import Contract
from derive.exact.evaluating.inspection import is_zero, symbols_in
from derive.operators.conditions import position
from derive.operators.eigenvalues import eigenvalues
from derive.operators.singular_values import singular_values
from derive.operators.triangles import tril, triu
from derive.terms import Op, Size, Term
from derive.terms.binding import size_names
from derive.terms.existence import constant_value
from derive.terms.linearity import linear_in
from derive.terms.places import is_place
from numeric.reference.rational import null_space, number

_ALIKE = (Op.ADD, Op.BLOCK, ops.larger)
_ORDERED = (position, triu, tril, eigenvalues, singular_values)


class Units:
    """Dimensional analysis. If each symbol is multiplied by t to its exponent, a term is multiplied by t to its degree.

    A degree is a row of multiples of the exponents. What is added or compared must have equal degrees.
    """

    def __init__(self, contract: Contract) -> None:
        self.contract = contract
        self.symbols = symbols_in([*contract.symbols, *contract.terms])
        self.equations: list[fmpq_mat] = []
        for term in contract.terms:
            self.degree(term)
        for hypothesis in contract.hypotheses:
            self._common(hypothesis.sides)

    def degree(self, term: Term) -> fmpq_mat:
        none = fmpq_mat(1, len(self.symbols))
        if not term.args:
            return fmpq_mat(1, len(self.symbols), [int(symbol == term) for symbol in self.symbols])
        if term.op in _ALIKE:
            return self._common(term.args)
        first, *others = map(self.degree, term.args)
        if term.op in (ops.absolute, *ops.NORMS):
            return first
        if term.op in (Op.DIV, ops.inverse, ops.pinv):
            return first - others[0] if others else -first
        if places := linear_in(term):
            self.equations += [degree for k, degree in enumerate([first, *others]) if k not in places]
            return sum(([first, *others][k] for k in places), none)
        if term.op is ops.power and (exponent := constant_value(term.args[1])) is not None:
            return first * number(exponent)
        # A change of units adds only a constant to the logarithm of a variance, and that moves no optimum.
        if term.op not in (ops.rank, ops.sign) and not (term.op is ops.log and self.contract.objective):
            self.equations += [first, *others]
        return none

    def _common(self, terms: Sequence[Term]) -> fmpq_mat:
        first, *others = [self.degree(term) for term in terms if not is_zero(term)] or [self.degree(terms[0])]
        self.equations += [first - other for other in others]
        return first

    def scalings(self) -> list[tuple[dict[Term, int], list[fmpq]]]:
        """Independent choices of whole exponents for the data, each with the degrees of the results."""
        degrees = [self.degree(result) for result in self.contract.results]
        entries = [entry for equation in self.equations for entry in equation.entries()]
        found = []
        for exponents in null_space(fmpq_mat(len(self.equations), len(self.symbols), entries)).transpose().tolist():
            column = fmpq_mat(len(exponents), 1, exponents)
            column /= max(map(abs, exponents)) / 4
            column *= column.numer_denom()[1]
            data = {
                s: int(e) for s, e in zip(self.symbols, column.entries(), strict=True) if s in self.contract.symbols
            }
            if any(data.values()):
                found.append((data, [(degree * column)[0, 0] for degree in degrees]))
        return found


def reorderable(contract: Contract) -> list[str]:
    """The sizes along which every array may be shuffled together: those never cut, offset or put in order."""
    terms = [*contract.terms, *contract.symbols, *(side for fact in contract.hypotheses for side in fact.sides)]
    nodes = {node for term in terms for node in term.walk()}
    fixed = {name for node in nodes for size in node.shape for name in size.names if size != Size.of(name)}
    ordered = (node.args[0] if node.op is position else node for node in nodes if node.op in _ORDERED or is_place(node))
    fixed |= {name for node in ordered for size in node.shape for name in size.names}
    return [name for name in size_names(contract.symbols) if name not in fixed]
