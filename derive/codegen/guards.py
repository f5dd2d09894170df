"""Conditions on the arguments, as statements that raise where one is broken."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from derive import operators as ops
from derive.codegen.expressions import CodePrinter
from derive.codegen.lines import quoted
from derive.codegen.stability import Stabiliser
from derive.codegen.tensors import NeedsLoop, Vectoriser
from derive.notation import unicode
from derive.optimise.algebra.expander import Expander
from derive.terms import Op, Relation, Statement, Term, build
from derive.terms.binding import free_symbols
from derive.terms.statement import positive

_OPERATORS = {Relation.GREATER: ">", Relation.AT_LEAST: ">=", Relation.UNEQUAL: "!="}
# The routines find a lack of rank themselves, and nothing can be told about a distribution from one sample.
_UNGUARDED = (ops.rank, Op.NORMAL, Op.EXPECTATION, Op.COVARIANCE, Op.DERIVATIVE, Op.OPTIMUM, ops.density)


class Guards(ABC):
    """`guards` are yet to be tested, and `checked` are tested in some other way."""

    def __init__(self, symbols: Sequence[Term], assumed: Sequence[Statement], printer: CodePrinter) -> None:
        self.symbols, self.printer, self.names = symbols, printer, printer.names
        self.guards = [c.oriented() for c in dict.fromkeys(assumed) if _can_guard(c, symbols)]
        self.checked: list[Statement] = []
        self.stabiliser = Stabiliser(lambda term: positive(term) in self.checked)

    def needed(self) -> Iterator[Statement]:
        """Each guard that does not follow from those before it."""
        known = list(self.checked)
        for guard in self.guards:
            is_plain = _is_of_sign(guard) and self.stabiliser.is_positive(guard.left)
            if not (is_plain or Expander(known).holds(guard)):
                yield guard
            known.append(guard)

    def requirements(self) -> list[str]:
        return [self._requirement(guard, self._stable(guard)) for guard in self.needed()]

    def _stable(self, guard: Statement) -> Statement:
        if _is_of_sign(guard):
            return replace(guard, left=self.stabiliser.sign_of(guard.left))
        return guard.map(self.stabiliser.stable)

    def _requirement(self, guard: Statement, tested: Statement) -> str:
        printer, is_zero = self.printer, guard.right == build.zero(guard.right.shape)
        arguments = (self.names.of(s) for side in guard.sides for s in free_symbols(side) if s.op is Op.SYMBOL)
        message = quoted(f"{', '.join(dict.fromkeys(arguments)) or 'the sizes'} must satisfy {unicode(guard)}")
        indices = list(dict.fromkeys(s for side in tested.sides for s in free_symbols(side) if s.op is Op.UNIT))
        if guard.relation in (Relation.GREATER, Relation.AT_LEAST) and not guard.left.is_scalar:
            shown, difference = (each.left if is_zero else build.sub(*each.sides) for each in (guard, tested))
            return self._definite(shown, difference, guard.relation is Relation.GREATER, indices, message)
        if indices and guard.left.is_scalar:
            with suppress(NeedsLoop):
                arrays = Vectoriser(printer).whole(tested.sides, indices)
                pairs = zip(tested.sides, arrays, strict=True)
                sides = (printer.standing_for(side, array) if free_symbols(side) else side for side, array in pairs)
                test = self._comparison(Statement(next(sides), guard.relation, next(sides)))
                return self._required(self._everywhere(test), [], message)
        return self._required(self._comparison(tested), indices, message)

    @abstractmethod
    def _definite(self, shown: Term, matrix: Term, is_strict: bool, indices: Sequence[Term], message: str) -> str: ...

    def _comparison(self, guard: Statement) -> str:
        return _comparison(self.printer, guard)

    def _everywhere(self, test: str) -> str:
        """From a test of each entry."""
        return test

    def _required(self, test: str, indices: Sequence[Term], message: str) -> str:
        loops = "".join(f" for {self.names.of(i)} in range({self.names.size(i.shape.rows)})" for i in indices)
        return f"require({f'all({test}{loops})' if loops else test}, {message})"


def _is_of_sign(guard: Statement) -> bool:
    return guard.right == build.number(0) and guard.relation is not Relation.EQUAL


def _comparison(printer: CodePrinter, guard: Statement) -> str:
    left, right = guard.sides
    if guard.relation is Relation.EQUAL:
        if right == build.zero(right.shape) and (sized := _magnitude(printer, left)):
            return f"agree({printer.text(left)}, {printer.text(right)}, {sized})"
        return f"agree({printer.text(left)}, {printer.text(right)})"
    if not left.is_scalar:
        return f"largest_entry({printer.text(build.sub(left, right))}) > 0"
    operator = _OPERATORS[guard.relation]
    if not free_symbols(left) and right.op is not Op.NUMBER:
        left, operator, right = right, operator.replace(">", "<"), left
    return f"{printer.text(left)} {operator} {printer.text(right)}"


def _magnitude(printer: CodePrinter, term: Term) -> str:
    """How large the rounding error of a term that should be zero can be, over the rounding unit."""
    if term.op not in (Op.MUL, Op.ADD):
        return ""
    return (" * " if term.op is Op.MUL else " + ").join(f"largest_entry({printer.text(part)})" for part in term.args)


def _can_guard(condition: Statement, symbols: Collection[Term]) -> bool:
    if any(node.op in _UNGUARDED for side in condition.sides for node in side.walk()):
        return False
    sizes = {name for s in symbols for size in ((s.data,) if s.op is Op.SIZE else s.shape) for name in size.names}
    used = {name for side in condition.sides for node in side.walk() if node.op is Op.SIZE for name in node.data.names}
    free = [symbol for side in condition.sides for symbol in free_symbols(side) if symbol.op is not Op.UNIT]
    return used <= sizes and all(symbol in symbols for symbol in free)
