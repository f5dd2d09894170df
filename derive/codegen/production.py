"""Terms as expressions fit for real data: no inverse or dense identity is built, and sparse matrices stay sparse."""

from collections.abc import Sequence

from derive.codegen.blocks import Part, grams, part_code
from derive.codegen.expressions import Code, Printer, call, is_matrix, joined
from derive.codegen.lines import quoted
from derive.codegen.names import Names
from derive.notation import unicode
from derive.proof.propose.algebra import Algebra
from derive.terms import ONE, Op, Term, build


class Production(Printer):
    def __init__(self, names: Names, algebra: Algebra) -> None:
        super().__init__(names)
        self.algebra = algebra
        self.diagonals: set[Term] = set()  # the symbols that may arrive as their diagonal

    def symbol(self, term: Term) -> Code:
        return call("as_matrix", self.names.of(term)) if term in self.diagonals else super().symbol(term)

    def named(self, term: Term) -> Code:
        return self.code(term.args[0])

    def block(self, rows: Sequence[str]) -> Code:
        return call("block_matrix", f"[{', '.join(f'[{row}]' for row in rows)}]")

    def dense(self, term: Term) -> Code:
        if term.op is Op.IDENTITY:
            return super().matrix_operation(term)
        return call("as_dense", self.code(term)) if is_matrix(term.shape) else self.two_dimensional(term)

    def code(self, term: Term) -> Code:
        match term:
            case Term(Op.LOG, [Term(Op.DET, [square])]) if not square.is_scalar:
                return call("log_determinant", self.code(square), _name(square))
            case _ if term.is_scalar:
                return super().code(term)
            case Term(Op.IDENTITY):
                return call("sparse.eye_array", self.names.size(term.shape.rows))
            case Term(Op.ZERO) if is_matrix(term.shape):
                return call("sparse.csr_array", self.dimensions(term.shape))
            case Term(Op.DIAG, [vector]):
                return call("as_matrix", self.code(vector))
            case Term(Op.INVERSE):
                return self._inverse(term, [])
            case Term(Op.MUL, [*scales, Term(Op.INVERSE) as last]) if all(scale.is_scalar for scale in scales):
                return self._inverse(last, scales)
        return super().code(term)

    def square(self, term: Term) -> Code:
        """For a routine that takes a matrix or its diagonal."""
        if term.is_scalar:
            return call("np.array", f"[{self.text(term)}]", "dtype=float")
        if term.op is Op.DIAG:
            return self.code(term.args[0])
        return super().symbol(term) if term.op is Op.SYMBOL else self.code(term)

    def total(self, parts: Sequence[Term]) -> Code:
        """y − c·1 is y - c, which also suits many right-hand sides."""
        spread = [_without_ones(part) for part in parts]
        return super().total(parts if all(part.is_scalar for part in spread) else spread)

    def factors(self, term: Term) -> list[Term]:
        opened = (factor.args[0] if factor.op is Op.NAMED else factor for factor in term.args)
        return super().factors(term.with_args(*opened))

    def matrix_product(self, word: Sequence[Term]) -> Code:
        """From the right, so that a vector is never multiplied by a product of matrices."""
        word = [factor for factor in word if factor.op is not Op.IDENTITY] or word[:1]
        first, *rest = word
        if not rest:
            return self.code(first)
        ends_in_vector = word[-1].shape.cols == ONE
        if not ends_in_vector and (first.shape.rows == ONE or word[-1].op is Op.INVERSE):
            flipped = [_transposed(factor) for factor in reversed(word)]
            if flipped[-1].op is not Op.INVERSE:
                result = self.matrix_product(flipped)
                return result if first.shape.rows == ONE else result.attribute(".T")
        if first.op in (Op.INVERSE, Op.PINV) and is_matrix(first.shape):
            return self._solved(first, rest)
        if first.op is Op.ADD and any(node.op is Op.ONES for node in first.walk()):
            signed = [(part.op is Op.NEG, part.args[0] if part.op is Op.NEG else part) for part in first.args]
            return joined([(negative, self.code(build.mul(part, *rest))) for negative, part in signed])
        return self.code(first).times("@", self.matrix_product(rest))

    def _solved(self, inverse: Term, rest: Sequence[Term]) -> Code:
        """A⁻¹b and A⁺b. For (FᵀF + λI)⁻¹Fᵀb the Gram matrix is not formed."""
        matrix = inverse.args[0]
        if inverse.op is Op.PINV:
            return call("least_squares", f"[{part_code(self, Part((matrix,), build.mul(*rest)))}]")
        parts, damping = grams(self.algebra, matrix) or ([], None)
        for k, part in enumerate(parts):
            if len(rest) > 1 and part.is_plain and part.design == (_transposed(rest[0]),):
                parts[k] = part._replace(target=build.mul(*rest[1:]))
                return call("least_squares", *self._gram_arguments(parts, damping))
        right = self.matrix_product(rest)
        right = right if rest[-1].shape.cols == ONE else call("as_dense", right)
        return call("solve_square", self.code(matrix), right, _name(matrix))

    def _inverse(self, inverse: Term, scales: Sequence[Term]) -> Code:
        """The inverse itself is wanted, as for a covariance."""
        matrix = inverse.args[0]
        scale = [self.code(build.mul(*scales))] if scales else []
        if (found := grams(self.algebra, matrix)) and found[0]:
            return call("inverse_gram", *self._gram_arguments(*found), *(f"scale={each.text}" for each in scale))
        if matrix.op is Op.DIAG:
            result = call("as_matrix", Code("1").times("/", self.code(matrix.args[0])))
        else:
            identity = call("np.eye", self.names.size(matrix.shape.rows))
            result = call("solve_square", self.code(matrix), identity, _name(matrix))
        return scale[0].times("*", result) if scale else result

    def _gram_arguments(self, parts: Sequence[Part], damping: Term | None) -> list[str]:
        blocks = f"[{', '.join(part_code(self, part) for part in parts)}]"
        return [blocks, f"damping={self.text(damping)}"] if damping else [blocks]


def _name(term: Term) -> str:
    return f"name={quoted(unicode(term))}"


def _transposed(term: Term) -> Term:
    if term.op is Op.INVERSE:
        return build.inverse(_transposed(term.args[0]))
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
