"""Products in the order that costs least, in which an inverse is applied by a solve and is not formed."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from derive import operators as ops
from derive.codegen.code import Code, call
from derive.codegen.expressions import CodePrinter, is_matrix
from derive.codegen.names import Names
from derive.codegen.parts import Part
from derive.codegen.stability import has_stand_in
from derive.optimise.algebra.expander import Expander, whole_exponent
from derive.optimise.quadratic.squares import gram_terms
from derive.terms import ONE, Op, Term, build


class SolvingPrinter(CodePrinter, ABC):
    def __init__(self, names: Names, algebra: Expander) -> None:
        super().__init__(names)
        self.algebra = algebra
        self.titles: dict[str, str] = {}  # the name that the derivation has for the text of an expression

    @abstractmethod
    def _square_solve(self, matrix: Term, right: Code) -> Code: ...

    @abstractmethod
    def _fitted(self, parts: Sequence[Part], damping: Term | None, matrix: Term) -> Code:
        """The least-squares solution of blocks whose Gram matrix, with the damping, is `matrix`."""

    @abstractmethod
    def _pseudoinverse_times(self, matrix: Term, right: Term) -> Code: ...

    @abstractmethod
    def _inverse(self, inverse: Term, scales: Sequence[Term]) -> Code:
        """The inverse itself is wanted, as for a covariance."""

    def _operand(self, term: Term) -> Code:
        """What goes into a solve."""
        return self.code(term)

    def code(self, term: Term) -> Code:
        match term:
            case Term(ops.trace, [Term(Op.MUL, word)]) if any(factor.op is ops.inverse for factor in word[1:]) and all(
                is_matrix(factor.shape) for factor in word
            ):
                start = next(k for k, factor in enumerate(word) if factor.op is ops.inverse)
                return self.code(build.mul(*word[start:], *word[:start])).attribute(".trace()")
            case _ if term.is_scalar:
                pass
            case Term(ops.power) if _as_solves(term) != term:
                return self.code(_as_solves(term))
            case Term(ops.power, [base, _]) if (times := whole_exponent(term) or 0) < 0:
                return call("np.linalg.matrix_power", self.dense(ops.inverse(base)), str(-times))
            case Term(ops.inverse):
                return self._inverse(term, [])
            case Term(Op.MUL, [*scales, Term(ops.inverse) as last]) if all(scale.is_scalar for scale in scales):
                return self._inverse(last, scales)
        return super().code(term)

    def named(self, term: Term) -> Code:
        code = self.code(term.args[0])
        self.titles[code.text] = term.data
        return code

    def total(self, term: Term) -> Code:
        """y − c·1 is y - c, which also suits many right-hand sides."""
        spread = [_without_ones(part) for part in term.args]
        shown = term.args if all(part.is_scalar for part in spread) else spread
        return super().total(term.with_args(*shown))

    def factors(self, term: Term) -> list[Term]:
        opened = (f.args[0] if f.op is Op.NAMED and f not in self.arrays else f for f in term.args)
        return super().factors(term.with_args(*map(_as_solves, map(_undivided, opened))))

    def matrix_product(self, word: Sequence[Term]) -> Code:
        """From the right, so that a vector is never multiplied by a product of matrices."""
        word = [factor for factor in word if factor.op is not Op.IDENTITY] or word[:1]
        first, *rest = word
        if not rest:
            return self.code(first)
        ends_in_vector = word[-1].shape.cols == ONE
        if not ends_in_vector and (first.shape.rows == ONE or word[-1].op is ops.inverse):
            flipped = [_transposed(factor) for factor in reversed(word)]
            if flipped[-1].op is not ops.inverse:
                result = self.matrix_product(flipped)
                return result if first.shape.rows == ONE else result.attribute(".T")
        if first.op in (ops.inverse, ops.pinv) and is_matrix(first.shape):
            return self._solved(first, rest)
        if first.op is Op.ADD and any(node.op is Op.ONES for node in first.walk()):
            signed = [(part.op is Op.NEG, part.args[0] if part.op is Op.NEG else part) for part in first.args]
            products = ((negative, build.mul(part, *rest)) for negative, part in signed)
            return self.code(
                build.add(*(build.neg(product) if negative else product for negative, product in products))
            )
        return self.matrix_times(self.code(first), self.matrix_product(rest))

    def applied(self, inverse: Term, operand: Code, turned: bool) -> Code:
        return self._square_solve((_transposed(inverse) if turned else inverse).args[0], operand)

    def _solved(self, inverse: Term, rest: Sequence[Term]) -> Code:
        """A⁻¹b and A⁺b. For (FᵀF + λI)⁻¹Fᵀb the Gram matrix is not formed."""
        matrix = inverse.args[0]
        if inverse.op is ops.pinv:
            return self._pseudoinverse_times(matrix, build.mul(*rest))
        parts, damping = self._grams(matrix)
        for k, part in enumerate(parts):
            if len(rest) > 1 and part.is_plain and part.design == (_transposed(rest[0]),):
                parts[k] = part._replace(target=build.mul(*rest[1:]))
                return self._fitted(parts, damping, matrix)
        return self._square_solve(matrix, self._operand(build.mul(*rest)))

    def _grams(self, matrix: Term) -> tuple[list[Part], Term | None]:
        terms, damping = (None if has_stand_in(matrix) else gram_terms(self.algebra, matrix)) or ([], None)
        return [Part((factor,), None, scale.term(), middle) for scale, factor, middle in terms], damping


def _undivided(term: Term) -> Term:
    """11ᵀ/n as a product, so that it is never formed."""
    if term.op is Op.DIV and is_matrix(term.shape) and any(node.op is Op.ONES for node in term.args[0].walk()):
        return build.mul(build.div(build.number(1), term.args[1]), term.args[0])
    return term


def _as_solves(term: Term) -> Term:
    """A⁻² is A⁻¹A⁻¹."""
    times = whole_exponent(term) if term.op is ops.power and not term.is_scalar else None
    return build.mul(*[ops.inverse(term.args[0])] * -times) if times and -8 <= times < 0 else term


def _transposed(term: Term) -> Term:
    if term.op is ops.diag:
        return term
    if term.op is ops.inverse:
        return ops.inverse(_transposed(term.args[0]))
    if term.op is Op.MUL and term.args == tuple(map(_transposed, reversed(term.args))):
        return term
    return term.args[0] if term.op is Op.TRANSPOSE else build.transpose(term)


def _without_ones(part: Term) -> Term:
    match part:
        case Term(Op.NEG, [inner]):
            return build.neg(_without_ones(inner))
        case Term(Op.ONES) if part.shape.cols == ONE:
            return build.number(1)
        case Term(Op.MUL, [*scales, Term(Op.ONES)]) if part.shape.cols == ONE and all(s.is_scalar for s in scales):
            return build.mul(*scales)
    return part
