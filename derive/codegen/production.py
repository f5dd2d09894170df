"""Terms as expressions fit for real data: no inverse or dense identity is built, and sparse matrices stay sparse."""

from collections.abc import Sequence

from derive import operators as ops
from derive.codegen.blocks import part_code
from derive.codegen.code import Code, call
from derive.codegen.expressions import is_matrix
from derive.codegen.lines import quoted
from derive.codegen.parts import Part
from derive.codegen.precision import PrecisePrinter, is_computed
from derive.notation import unicode
from derive.optimise.algebra.expander import whole_exponent
from derive.terms import Op, Term, build
from derive.terms.existence import constant_value
from derive.terms.places import counts_steps

_ROUNDING = (ops.exp, ops.log, Op.DIV, ops.inverse, ops.power)
# Each routine in float64, in the arithmetic of a running formula, and in three words.
_SOLVE = ("solve_square", "carried_solve", "unrounded_solve")
_FIT = ("least_squares", "carried_least_squares", "unrounded_least_squares")
_DETERMINANT = ("split_determinant", "carried_determinant", "unrounded_determinant")


class Production(PrecisePrinter):
    def divisor(self, term: Term) -> Code:
        is_plain = term.op is Op.NUMBER and not (self.is_constant or is_computed(term))
        return self.lifted(self.code(term)) if is_plain else self.code(term)

    def block(self, rows: Sequence[str]) -> Code:
        return call("block_matrix", f"[{', '.join(f'[{row}]' for row in rows)}]")

    def densified(self, array: Code) -> Code:
        return call("as_dense", array)

    def dense(self, term: Term) -> Code:
        if term.op is Op.IDENTITY:
            return super().matrix_operation(term)
        return self.densified(self.code(term)) if is_matrix(term.shape) else self.two_dimensional(term)

    def two_dimensional(self, term: Term) -> Code:
        return call("np.atleast_2d", self._real(term)) if term.is_scalar else super().two_dimensional(term)

    def code(self, term: Term) -> Code:
        match term:
            case Term(Op.NUMBER, _, value) if (self.is_constant or value != float(value)) and self._keeps_words:
                whole = self._constant(Code(str(value.numerator)))
                return whole if value.denominator == 1 else whole.times("/", Code(str(value.denominator)))
            case Term(Op.PI) if self._keeps_words:
                return self._from_words(Code("UNROUNDED_PI"))
            case Term(Op.SIZE):
                return (self._constant if self.is_constant else self.lifted)(super().code(term))
            case _ if self._keeps_words and not self.is_constant and _is_rounded_constant(term):
                self.is_constant = True
                code = self.code(term)
                self.is_constant = False
                return code
            case Term(ops.log, [Term(ops.det, [square])], None) if not square.is_scalar:
                split = [f"split={self._version(_DETERMINANT)}"] if self._keeps_words else []
                return call("log_determinant", self.exact(square), _name(square), *split)
            case Term(ops.det, [square], "sign" | "logarithm" as part):
                return call(self._version(_DETERMINANT), self.exact(square), _name(square)).attribute(f".{part}")
            case Term(ops.pinv | ops.rank, [matrix]):
                with self.exactly(matrix):
                    whole = self.two_dimensional(matrix)
                if term.op is ops.rank:
                    return call("scaled_rank", whole)
                return self.flattened(self._from_words(call("pseudoinverse", whole)), term.shape)
            case Term(ops.norm, [array]) if not array.is_scalar:
                return call("np.sqrt", self.code(ops.squared_norm(array)))
            case _ if term.is_scalar:
                return super().code(term)
            case Term(Op.IDENTITY):
                return call("sparse.eye_array", self.names.size(term.shape.rows))
            case Term(Op.ZERO) if is_matrix(term.shape):
                return call("sparse.csr_array", self.dimensions(term.shape))
            case Term(ops.diag, [vector]):
                return call("as_matrix", self.code(vector))
            case Term(ops.power, [_, exponent]) if counts_steps(exponent):
                pass
            case Term(ops.power, [base, exponent]) if whole_exponent(term) is None and exponent.op is not Op.SIZE:
                return self._from_words(call("unrounded_semidefinite_power", self.exact(base), self.code(exponent)))
        return super().code(term)

    def _square_solve(self, matrix: Term, right: Code) -> Code:
        return call(self._version(_SOLVE), self.exact(matrix), right, _name(matrix))

    def _fitted(self, parts: Sequence[Part], damping: Term | None, matrix: Term) -> Code:
        return call(self._version(_FIT), *self._gram_arguments(parts, damping))

    def _pseudoinverse_times(self, matrix: Term, right: Term) -> Code:
        return self._fitted([Part((matrix,), right)], None, matrix)

    def _operand(self, term: Term) -> Code:
        return self.exact(term)

    def _inverse(self, inverse: Term, scales: Sequence[Term]) -> Code:
        matrix = inverse.args[0]
        scale = [build.mul(*scales)] if scales else []
        if not self.is_exact and (found := self._grams(matrix))[0]:
            routine = "carried_inverse_gram" if self.is_carried else "inverse_gram"
            return call(routine, *self._gram_arguments(*found), *(f"scale={self.exact(each).text}" for each in scale))
        if matrix.op is ops.diag:
            result = call("as_matrix", Code("1").times("/", self.code(matrix.args[0])))
        else:
            result = self._square_solve(matrix, call("np.eye", self.names.size(matrix.shape.rows)))
        return self.code(scale[0]).times("*", result) if scale else result

    def _gram_arguments(self, parts: Sequence[Part], damping: Term | None) -> list[str]:
        blocks = f"[{', '.join(part_code(self, part) for part in parts)}]"
        return [blocks, f"damping={self.exact(damping).text}"] if damping else [blocks]


def _is_rounded_constant(term: Term) -> bool:
    """Such as log 2, or 1/n. Python would work it out in float64."""
    operations = {node.op for node in term.walk()}
    value = constant_value(term) if term.is_scalar else None
    return Op.SYMBOL not in operations and bool(operations & {*_ROUNDING}) and (value is None or value != float(value))


def _name(term: Term) -> str:
    return f"name={quoted(unicode(term))}"
