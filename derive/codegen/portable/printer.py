"""Terms as dense arrays, with each solve by QR or Cholesky, and no Gram matrix formed where its factor is at hand."""

from collections.abc import Sequence

from derive import operators as ops
from derive.codegen.code import Code, call
from derive.codegen.expressions import is_matrix
from derive.codegen.lines import quoted
from derive.codegen.names import Names
from derive.codegen.parts import Part
from derive.codegen.solving import SolvingPrinter
from derive.notation import unicode
from derive.optimise.algebra.expander import Expander
from derive.optimise.quadratic.layout import joined
from derive.optimise.quadratic.squares import is_diagonal
from derive.terms import ONE, Op, Shape, Size, Statement, Term, build
from derive.terms.statement import equal, nonnegative, positive, symmetric


class PortablePrinter(SolvingPrinter):
    def __init__(self, names: Names, algebra: Expander) -> None:
        super().__init__(names, algebra)
        self.tested: list[Statement] = []  # what the printed factorisations test on the way

    def code(self, term: Term) -> Code:
        match term:
            case Term(ops.det, [square], "sign" | "logarithm" as part):
                return call("np.linalg.slogdet", self.dense(square)).attribute(f"[{int(part == 'logarithm')}]")
            case Term(ops.pinv | ops.rank, [matrix]):
                doubt = quoted(f"the rank of {unicode(matrix)} depends on its units; rescale it")
                if term.op is ops.rank:
                    return call("plain_rank", self.dense(matrix), doubt)
                return self.flattened(call("pseudoinverse", self.dense(matrix), doubt), term.shape)
            case Term(ops.inverse, [number]) if term.is_scalar:
                return Code("1").times("/", self.code(number))
            case Term(Op.BLOCK) if not is_matrix(term.shape):
                return concatenated(list(map(self.flat, term.args)))
            case Term(Op.BLOCK):
                rows = build.block_rows(term)
                return concatenated([concatenated(list(map(self.dense, row)), axis=1) for row in rows])
        return super().code(term)

    def indexed(self, term: Term) -> Code:
        match term:
            case Term(Op.UNIT):
                return call("np.eye", "1", self.names.size(term.shape.rows), f"k={self.names.of(term)}").attribute(
                    "[0, :]"
                )
            case Term(Op.ROW, [whole, index]):
                return self.dense(whole).attribute(f"[{self.names.of(index)}, :]")
        return super().indexed(term)

    def two_dimensional(self, term: Term) -> Code:
        return self.code(term).attribute(".reshape(1, 1)") if term.is_scalar else super().two_dimensional(term)

    def matrix_product(self, word: Sequence[Term]) -> Code:
        """A diagonal matrix scales rows or columns, and is not formed."""
        first, *rest = word
        if rest and first.op is ops.diag:
            return _by_rows(self.code(first.args[0]), "*", self.matrix_product(rest), word[-1].shape.cols == ONE)
        if rest and rest[-1].op is ops.diag:
            return self.matrix_product(word[:-1]).times("*", self.code(rest[-1].args[0]))
        if rest[1:] and rest[0].op is ops.inverse and self._grams(rest[0].args[0]) == ([Part((first,))], None):
            basis = call("qr", self.dense(first), _invertible(rest[0].args[0])).attribute("[0]")
            if rest[1] == build.transpose(first) or first == build.transpose(rest[1]):  # F(FᵀF)⁻¹Fᵀ is QQᵀ.
                self.titles[basis.text], turned = "Q", basis.attribute(".T")
                return basis.times("@", turned.times("@", self.matrix_product(rest[2:])) if rest[2:] else turned)
        return super().matrix_product(word)

    def cholesky(self, matrix: Term, may_be_singular: bool = False) -> Code:
        self.tested += [symmetric(matrix), nonnegative(matrix), *([] if may_be_singular else [positive(matrix)])]
        message = quoted(f"{_short(matrix)} must be symmetric and positive {'semi' * may_be_singular}definite")
        factor = call("cholesky", self.dense(matrix), message, *["singular=True"] * may_be_singular)
        stem = "scales" if may_be_singular else "L"
        self.titles[factor.text] = f"{stem}_{matrix.data}" if matrix.op in (Op.SYMBOL, Op.NAMED) else stem
        return factor

    def has_no_root(self, middle: Term) -> bool:
        """Whether this weight may be singular. A root of it would have no derivative, so it is applied as it is."""
        if middle.is_scalar or middle.op is ops.inverse or _diagonal_of(middle) or self.is_projection(middle):
            return False
        return not self.algebra.holds(positive(middle))

    def whitened(self, middle: Term | None, array: Code, is_flat: bool = False) -> Code:
        """S times the array, where SᵀS is the middle. One that has no root gives only its scales."""
        if middle is None:
            return array
        if middle.is_scalar:
            return self.scaled(middle, array)
        if factors := _diagonal_of(middle):
            entries = Code("1")
            for operator, vector in factors:
                is_first = entries.text == "1" and operator == "*"
                entries = self.code(vector) if is_first else entries.times(operator, self.code(vector))
            return _by_rows(call("np.sqrt", entries), "*", array, is_flat)
        if middle.op is ops.inverse:
            return call("np.linalg.solve", self._lower_factor(middle.args[0]), array)
        if self.has_no_root(middle):
            return self.cholesky(middle, may_be_singular=True).attribute("[:, 0]" * is_flat).times("*", array)
        root = self.dense(middle) if self.is_projection(middle) else self.cholesky(middle).attribute(".T")
        return root.times("@", array)

    def unit_weight(self, weight: Term) -> Code:
        """What is left of a weight that has no root, once the rows have taken its scales."""
        scales = self.cholesky(weight, may_be_singular=True)
        return self.dense(weight).times("/", scales).times("/", scales.attribute(".T"))

    def scaled(self, scale: Term, array: Code) -> Code:
        return array if scale == build.number(1) else call("np.sqrt", self.code(scale)).times("*", array)

    def rows(self, part: Part, array: Term, is_flat: bool = False) -> Code:
        """The array, weighted as the block weights its residual. A vector is 1-D if `is_flat`."""
        is_flat = is_flat and array.shape.cols == ONE
        shaped = self.flat if is_flat else self.dense
        if array == build.zero(array.shape):
            rows, columns = map(self.names.size, array.shape)
            return call("np.zeros", rows if is_flat else f"({rows}, {columns})")
        if part.middle and self.is_projection(part.middle):
            # The second pass takes out what rounding left of the first.
            once = build.mul(part.middle, array)
            once = self.standing_for(once, self.code(once), once.shape)
            return self.scaled(part.scale, shaped(build.mul(part.middle, once)))
        return self.scaled(part.scale, self.whitened(part.middle, shaped(array), is_flat))

    def is_projection(self, middle: Term) -> bool:
        """Such as I − 11ᵀ/n, which is its own root."""
        is_sum = not middle.is_scalar and any(node.op is Op.ADD for node in middle.walk())
        return is_sum and self.algebra.holds(equal(build.mul(build.transpose(middle), middle), middle))

    def flat(self, vector: Term) -> Code:
        return self.code(vector).attribute(".ravel()") if vector.is_scalar else self.code(vector)

    def designs(self, parts: Sequence[Part], lengths: Sequence[Size]) -> Code:
        return concatenated([self.rows(part, design_matrix(part, lengths)) for part in parts])

    def targets(self, parts: Sequence[Part], columns: Size) -> Code:
        targets = (part.target or build.zero(Shape(height_of(part), columns)) for part in parts)
        return concatenated([self.rows(part, target, True) for part, target in zip(parts, targets, strict=True)])

    def _grams(self, matrix: Term) -> tuple[list[Part], Term | None]:
        """None where there is no factor to keep, or where a weight has no sure root."""
        parts, damping = super()._grams(matrix)
        has_factor = any(factor and factor.op is not Op.IDENTITY for part in parts for factor in part.design)
        is_sure = not any(part.middle and self.has_no_root(part.middle) for part in parts)
        return (parts, damping) if has_factor and is_sure else ([], None)

    def _lower_factor(self, matrix: Term) -> Code:
        parts, damping = self._grams(matrix)
        if not parts:
            return self.cholesky(matrix)
        design = self.designs([*parts, *damping_blocks([damping], [matrix.shape.rows])], [matrix.shape.rows])
        factor = call("qr", design, _invertible(matrix)).attribute("[1]")
        self.titles[factor.text] = "R"
        return factor.attribute(".T")

    def _square_solve(self, matrix: Term, right: Code) -> Code:
        if not (self._grams(matrix)[0] or self.algebra.holds(positive(matrix))):
            return call("solve_square", self.dense(matrix), right, _invertible(matrix))
        return by_factor(self._lower_factor(matrix), right)

    def _fitted(self, parts: Sequence[Part], damping: Term | None, matrix: Term) -> Code:
        lengths, columns = [matrix.shape.rows], next(part.target.shape.cols for part in parts if part.target)
        parts = [*parts, *damping_blocks([damping], lengths)]
        return call("least_squares", self.designs(parts, lengths), self.targets(parts, columns), _invertible(matrix))

    def _solved(self, inverse: Term, rest: Sequence[Term]) -> Code:
        if inverse.op is ops.inverse and inverse.args[0].op is ops.diag:
            diagonal = inverse.args[0].args[0]
            return _by_rows(self.code(diagonal), "/", self.matrix_product(rest), rest[-1].shape.cols == ONE)
        return super()._solved(inverse, rest)

    def _pseudoinverse_times(self, matrix: Term, right: Term) -> Code:
        return self.code(ops.pinv(matrix)).times("@", self.code(right))

    def _inverse(self, inverse: Term, scales: Sequence[Term]) -> Code:
        matrix = inverse.args[0]
        result = self._square_solve(matrix, self.code(build.identity(matrix.shape.rows)))
        return self.code(build.mul(*scales)).times("*", result) if scales else result


def by_factor(lower: Code, right: Code) -> Code:
    """(LLᵀ)⁻¹ times an array."""
    upper = Code(lower.text.removesuffix(".T")) if lower.text.endswith(".T") else lower.attribute(".T")
    return call("np.linalg.solve", upper, call("np.linalg.solve", lower, right))


def concatenated(arrays: Sequence[Code], axis: int = 0) -> Code:
    items = f"[{', '.join(array.text for array in arrays)}]"
    return call("np.concat", items, *["axis=1"] * axis) if arrays[1:] else arrays[0]


def damping_blocks(damping: Sequence[Term | None], lengths: Sequence[Size]) -> list[Part]:
    """λ‖z‖² as a block, for each unknown that has one."""
    designs = (
        [build.identity(length) if j == k else None for j in range(len(lengths))] for k, length in enumerate(lengths)
    )
    return [Part(tuple(design), None, scale) for design, scale in zip(designs, damping, strict=True) if scale]


def height_of(part: Part) -> Size:
    return next(filter(None, (*part.design, part.target))).shape.rows


def design_matrix(part: Part, lengths: Sequence[Size]) -> Term:
    pairs = zip(part.design, lengths, strict=True)
    return joined([[factor or build.zero(Shape(height_of(part), length)) for factor, length in pairs]])


def _by_rows(numbers: Code, operator: str, array: Code, is_flat: bool) -> Code:
    numbers = numbers if is_flat else numbers.attribute("[:, None]")
    return array.times("/", numbers) if operator == "/" else numbers.times("*", array)


def _diagonal_of(middle: Term) -> list[tuple[str, Term]]:
    """The vectors whose product it is, each with whether it multiplies or divides. None unless it is diagonal."""
    factors = middle.args if middle.op is Op.MUL else (middle,)
    if not all(map(is_diagonal, factors)):
        return []
    return [("/", f.args[0].args[0]) if f.op is ops.inverse else ("*", f.args[0]) for f in factors]


def _invertible(matrix: Term) -> str:
    return quoted(f"{_short(matrix)} must be invertible beyond rounding")


def _short(matrix: Term) -> str:
    return text if len(text := unicode(matrix)) < 45 else "the matrix that is factored"
