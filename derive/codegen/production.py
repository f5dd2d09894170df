"""Terms as expressions fit for real data: no inverse or dense identity is built, and sparse matrices stay sparse."""

from collections.abc import Sequence

from derive import operators as ops
from derive.codegen.blocks import Part, part_code
from derive.codegen.code import Code, call
from derive.codegen.expressions import is_matrix
from derive.codegen.lines import quoted
from derive.codegen.precision import PrecisePrinter, is_computed
from derive.codegen.stability import has_stand_in
from derive.notation import unicode
from derive.optimise.algebra.expander import whole_exponent
from derive.optimise.quadratic.squares import gram_terms
from derive.terms import ONE, Op, Term, build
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

    def named(self, term: Term) -> Code:
        code = self.code(term.args[0])
        self.titles[code.text] = term.data
        return code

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
            case Term(ops.trace, [Term(Op.MUL, word)]) if any(factor.op is ops.inverse for factor in word[1:]) and all(
                is_matrix(factor.shape) for factor in word
            ):
                start = next(k for k, factor in enumerate(word) if factor.op is ops.inverse)
                return self.code(build.mul(*word[start:], *word[:start])).attribute(".trace()")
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
            case Term(ops.power) if _as_solves(term) != term:
                return self.code(_as_solves(term))
            case Term(ops.power, [_, exponent]) if counts_steps(exponent):
                pass
            case Term(ops.power, [base, exponent]) if whole_exponent(term) is None and exponent.op is not Op.SIZE:
                return self._from_words(call("unrounded_semidefinite_power", self.exact(base), self.code(exponent)))
            case Term(ops.power, [base, _]) if (times := whole_exponent(term) or 0) < 0:
                return call("np.linalg.matrix_power", self.dense(ops.inverse(base)), str(-times))
            case Term(ops.inverse):
                return self._inverse(term, [])
            case Term(Op.MUL, [*scales, Term(ops.inverse) as last]) if all(scale.is_scalar for scale in scales):
                return self._inverse(last, scales)
        return super().code(term)

    def total(self, term: Term) -> Code:
        """y − c·1 is y - c, which also suits many right-hand sides."""
        spread = [_without_ones(part) for part in term.args]
        shown = term.args if all(part.is_scalar for part in spread) else spread
        return super().total(term.with_args(*shown))

    def factors(self, term: Term) -> list[Term]:
        opened = (f.args[0] if f.op is Op.NAMED and f not in self.arrays else f for f in term.args)
        return super().factors(term.with_args(*map(_as_solves, opened)))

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

    def _square_solve(self, matrix: Term, right: Code) -> Code:
        return call(self._version(_SOLVE), self.exact(matrix), right, _name(matrix))

    def _solved(self, inverse: Term, rest: Sequence[Term]) -> Code:
        """A⁻¹b and A⁺b. For (FᵀF + λI)⁻¹Fᵀb the Gram matrix is not formed."""
        matrix, fit = inverse.args[0], self._version(_FIT)
        if inverse.op is ops.pinv:
            return call(fit, f"[{part_code(self, Part((matrix,), build.mul(*rest)))}]")
        parts, damping = self._grams(matrix)
        for k, part in enumerate(parts):
            if len(rest) > 1 and part.is_plain and part.design == (_transposed(rest[0]),):
                parts[k] = part._replace(target=build.mul(*rest[1:]))
                return call(fit, *self._gram_arguments(parts, damping))
        return self._square_solve(matrix, self.exact(build.mul(*rest)))

    def _inverse(self, inverse: Term, scales: Sequence[Term]) -> Code:
        """The inverse itself is wanted, as for a covariance."""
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

    def _grams(self, matrix: Term) -> tuple[list[Part], Term | None]:
        terms, damping = (None if has_stand_in(matrix) else gram_terms(self.algebra, matrix)) or ([], None)
        return [Part((factor,), None, scale.term(), middle) for scale, factor, middle in terms], damping

    def _gram_arguments(self, parts: Sequence[Part], damping: Term | None) -> list[str]:
        blocks = f"[{', '.join(part_code(self, part) for part in parts)}]"
        return [blocks, f"damping={self.exact(damping).text}"] if damping else [blocks]


def _is_rounded_constant(term: Term) -> bool:
    """Such as log 2, or 1/n. Python would work it out in float64."""
    operations = {node.op for node in term.walk()}
    value = constant_value(term) if term.is_scalar else None
    return Op.SYMBOL not in operations and bool(operations & {*_ROUNDING}) and (value is None or value != float(value))


def _as_solves(term: Term) -> Term:
    """A⁻² is A⁻¹A⁻¹."""
    times = whole_exponent(term) if term.op is ops.power and not term.is_scalar else None
    return build.mul(*[ops.inverse(term.args[0])] * -times) if times and -8 <= times < 0 else term


def _name(term: Term) -> str:
    return f"name={quoted(unicode(term))}"


def _transposed(term: Term) -> Term:
    if term.op is ops.inverse:
        return ops.inverse(_transposed(term.args[0]))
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
