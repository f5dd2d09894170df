"""Terms as NumPy expressions, as directly as NumPy allows. A row and a column are both 1-D arrays."""

import ast
import re
from collections.abc import Sequence

from derive import operators as ops
from derive.codegen.code import Binding, Code, call, joined
from derive.codegen.names import Names
from derive.codegen.tensors import NeedsLoop, Vectoriser
from derive.notation import unicode
from derive.optimise.algebra.expander import whole_exponent
from derive.terms import ONE, SCALAR, InputError, Op, Shape, Term, build
from derive.terms.binding import free_symbols
from derive.terms.existence import constant_value
from derive.terms.places import counts_steps

_PLACE = re.compile(r"\{(\w+)(:dense)?\}")


def is_matrix(shape: Shape) -> bool:
    return ONE not in shape


class CodePrinter:
    """The textbook form: inverses and identities are built, and a defined name becomes a variable."""

    def __init__(self, names: Names) -> None:
        self.names = names
        self.definitions: dict[str, str] = {}  # the variables that the printed expressions need, in order
        self.arrays: dict[Term, Code] = {}  # see `standing_for`

    def text(self, term: Term) -> str:
        return self.code(term).text

    def code(self, term: Term) -> Code:
        match term:
            case Term(Op.NUMBER, _, value):
                binding = Binding.PRODUCT if value.denominator > 1 else Binding.SIGN if value < 0 else Binding.ATOM
                return Code(str(value).replace("/", " / "), binding)
            case Term(Op.PI):
                return Code("np.pi")
            case Term(Op.SYMBOL):
                return self.symbol(term)
            case Term(Op.SIZE, _, size):
                text = self.names.size(size)
                return Code(text, Binding.ATOM if text.isidentifier() else Binding.SUM)
            case Term(Op.NAMED) if term in self.arrays:
                return self.arrays[term]
            case Term(Op.NAMED, [body, *arguments]):
                has_index = any(symbol.op is Op.UNIT for symbol in free_symbols(body))
                return self.code(body) if arguments or has_index else self.named(term)
            case Term(Op.ADD):
                return self.total(term)
            case Term(Op.NEG, [argument]):
                inner = self.code(argument)
                return Code(f"-{inner.within(Binding.PRODUCT)}", min(max(inner.binding, Binding.PRODUCT), Binding.SIGN))
            case Term(Op.MUL):
                return self.product(term)
            case Term(Op.DIV, [above, below]):
                return self.code(above).times("/", self.divisor(below))
            case Term(Op.TRANSPOSE, [argument]):
                return self.code(argument).attribute(".T") if is_matrix(term.shape) else self.code(argument)
            case Term(ops.power):
                return self.power(term)
            case Term(ops.Operator(), arguments, str(stand_in)):
                return call(stand_in, *map(self.code, arguments))
            case Term(Op.ENTRY | Op.ROW | Op.UNIT | Op.SUM | Op.PRODUCT):
                return self.indexed(term)
        return self.matrix_operation(term)

    def matrix_operation(self, term: Term) -> Code:
        match term:
            case Term(Op.IDENTITY | Op.ONES) if term.is_scalar:
                return Code("1")
            case Term(Op.IDENTITY):
                return call("np.eye", self.names.size(term.shape.rows))
            case Term(Op.ZERO | Op.ONES):
                return call("np.zeros" if term.op is Op.ZERO else "np.ones", self.dimensions(term.shape))
            case Term(ops.Operator(code=str(template)) as operator, arguments):
                if meaning := operator.of_a_number(arguments):
                    return self.code(meaning)
                return self._filled_in(operator, template, term)
            case Term(ops.Operator(code=formula)) if formula:
                return self.code(ops.written_out(term))
            case Term(Op.BLOCK) if not is_matrix(term.shape):
                return call("np.hstack", f"[{', '.join(map(self.text, term.args))}]")
            case Term(Op.BLOCK):
                return self.block(
                    [", ".join(self.two_dimensional(b).text for b in row) for row in build.block_rows(term)]
                )
        raise InputError(f"{unicode(term)} cannot be printed as code; export the side that is worked out", term.span)

    def _filled_in(self, operator: ops.Operator, template: str, term: Term) -> Code:
        def filling(place: re.Match[str]) -> str:
            if place[1].isdigit():
                value = (self.dense if place[2] else self.code)(term.args[int(place[1])])
            else:
                size = operator.sizes(term.args)[place[1]]
                value = Code(self.names.size(size), Binding.ATOM if size.name or not size.names else Binding.SUM)
            is_argument = template[: place.start()].endswith(("(", ", ")) and template[place.end()] in "),"
            return value.text if is_argument else value.within(Binding.ATOM)

        top = ast.parse(_PLACE.sub("x", template), mode="eval").body
        is_product = isinstance(top, ast.BinOp) and isinstance(top.op, ast.Mult | ast.Div | ast.MatMult)
        binding = (
            Binding.PRODUCT if is_product else Binding.SUM if isinstance(top, ast.BinOp | ast.UnaryOp) else Binding.ATOM
        )
        code = Code(_PLACE.sub(filling, template), binding)
        is_too_deep = all(operator.gives) or (any(operator.gives) and term.is_scalar)
        return self.flattened(code, term.shape) if ":dense" in template and is_too_deep else code

    def symbol(self, term: Term) -> Code:
        return Code(self.names.of(term))

    def divisor(self, term: Term) -> Code:
        return self.code(term)

    def named(self, term: Term) -> Code:
        self.definitions.setdefault(self.names.of(term), self.text(term.args[0]))
        return Code(self.names.of(term))

    def block(self, rows: Sequence[str]) -> Code:
        return call("np.block", f"[{', '.join(f'[{row}]' for row in rows)}]")

    def dense(self, term: Term) -> Code:
        return self.two_dimensional(term)

    def dimensions(self, shape: Shape) -> str:
        sizes = [self.names.size(size) for size in shape if size != ONE]
        return sizes[0] if len(sizes) == 1 else f"({', '.join(sizes)})"

    def two_dimensional(self, term: Term) -> Code:
        if term.is_scalar:
            return call("np.array", f"[[{self.text(term)}]]", "dtype=float")
        suffix = "" if is_matrix(term.shape) else "[:, None]" if term.shape.cols == ONE else "[None, :]"
        return self.code(term).attribute(suffix) if suffix else self.code(term)

    def flattened(self, array: Code, shape: Shape) -> Code:
        """The value of a term, from its 2-D array."""
        return array if is_matrix(shape) else array.attribute(".item()" if shape.is_scalar else ".ravel()")

    def total(self, term: Term) -> Code:
        return joined(
            [(part.op is Op.NEG, self.code(part.args[0] if part.op is Op.NEG else part)) for part in term.args]
        )

    def product(self, term: Term) -> Code:
        factors = build.group_scalars(self.factors(term))
        scalars, word = [f for f in factors if f.is_scalar], [f for f in factors if not f.is_scalar]
        above = [f.args[0] if f.op is Op.DIV else f for f in scalars]
        codes = [self.code(f) for f in above if constant_value(f) != 1] + ([self.chain(word)] if word else [])
        result = codes[0] if codes else Code("1")
        for factor in codes[1:]:
            result = result.times("*", factor)
        for fraction in (f for f in scalars if f.op is Op.DIV):
            result = result.times("/", self.divisor(fraction.args[1]))
        return result

    def factors(self, term: Term) -> list[Term]:
        nested = (
            self.factors(f) if f.op is Op.MUL and not f.is_scalar else [f] for f in build.group_scalars(term.args)
        )
        return [factor for group in nested for factor in group]

    def chain(self, word: Sequence[Term]) -> Code:
        """A product of matrices and vectors. Where a column meets a row, it is an outer product."""
        if cut := next((k for k in range(1, len(word)) if word[k].shape.rows == ONE), 0):
            return call("np.outer", self.chain(word[:cut]), self.chain(word[cut:]))
        return self.matrix_product(word)

    def matrix_product(self, word: Sequence[Term]) -> Code:
        result = self.code(word[0])
        for factor in word[1:]:
            result = result.times("@", self.code(factor))
        return result

    def power(self, term: Term) -> Code:
        base, exponent = term.args
        whole = whole_exponent(term)
        if whole == 2 and base.op is ops.norm and not base.args[0].is_scalar:
            return self.raised(self.code(base.args[0]), Code("2")).attribute(".sum()")
        if term.is_scalar:
            is_root = constant_value(exponent) == 0.5
            return call("np.sqrt", self.code(base)) if is_root else self.raised(self.code(base), self.code(exponent))
        if whole is not None or exponent.op is Op.SIZE:
            return self.matrix_operation(term)
        if counts_steps(exponent):
            return call("np.linalg.matrix_power", self.dense(base), call("int", self.code(exponent)))
        return call("semidefinite_power", self.dense(base), self.code(exponent))

    def raised(self, base: Code, exponent: Code) -> Code:
        simple = all(side.text.replace(".", "_").isidentifier() or side.text.isdigit() for side in (base, exponent))
        return Code(
            ("**" if simple else " ** ").join([base.within(Binding.ATOM), exponent.within(Binding.SIGN)]), Binding.POWER
        )

    def indexed(self, term: Term) -> Code:
        if term.op is Op.UNIT:
            return call("np.eye", "1", self.names.size(term.shape.rows), self.names.of(term)).attribute("[0]")
        inside, index = term.args
        if term.op in (Op.ENTRY, Op.ROW):
            whole = self.code(inside) if term.op is Op.ENTRY else self.dense(inside)
            return whole.attribute(f"[{self.names.of(index)}]")
        try:
            return Vectoriser(self).whole([term])[0]
        except NeedsLoop:
            loop = f"{self.text(inside)} for {self.names.of(index)} in range({self.names.size(index.shape.rows)})"
            function = term.data or ("sum" if term.op is Op.SUM else "np.prod")
            return call(function, loop if function == "sum" else f"[{loop}]")

    def standing_for(self, term: Term, code: Code, shape: Shape = SCALAR) -> Term:
        """A term of this shape that is printed as this code, which holds all the values of the term."""
        stand_in = build.named("array", build.symbol(f"array {len(self.arrays)}", *shape), term)
        self.arrays[stand_in] = code
        return stand_in

    def matrix_times(self, left: Code, right: Code) -> Code:
        return left.times("@", right)

    def densified(self, array: Code) -> Code:
        return array

    def applied(self, inverse: Term, operand: Code, turned: bool) -> Code:
        """The inverse or, turned, its transpose, times an array."""
        return self.code(build.transpose(inverse) if turned else inverse).times("@", operand)
