"""The head of a generated function: each argument is checked, sizes are read off, and conditions become guards."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from derive import operators as ops
from derive.codegen.code import call
from derive.codegen.expressions import CodePrinter, is_matrix
from derive.codegen.lines import Line, code, quoted
from derive.codegen.names import Names
from derive.codegen.production import Production
from derive.codegen.stability import Stabiliser
from derive.codegen.tensors import NeedsLoop, Vectoriser
from derive.notation import unicode
from derive.optimise.algebra.expander import Expander
from derive.terms import ONE, Op, Relation, Size, Statement, Term, build
from derive.terms.binding import free_symbols
from derive.terms.existence import indices_in
from derive.terms.statement import equal, nonnegative, positive, symmetric

_OPERATORS = {Relation.GREATER: ">", Relation.AT_LEAST: ">=", Relation.UNEQUAL: "!="}
# The routines find a lack of rank themselves, and nothing can be told about a distribution from one sample.
_UNGUARDED = (ops.rank, Op.NORMAL, Op.EXPECTATION, Op.COVARIANCE, Op.DERIVATIVE, Op.OPTIMUM, ops.density)

Axis = tuple[Term, int]


class Inputs:
    def __init__(self, symbols: Sequence[Term], assumed: Sequence[Statement], printer: Production) -> None:
        self.symbols, self.printer, self.names = symbols, printer, printer.names
        self.guards = [c.oriented() for c in dict.fromkeys(assumed) if _can_guard(c, symbols)]
        given, self.in_memory = list(self.guards), False  # whether the function cannot stream lazy arrays
        self.checks = {symbol: self._check(symbol) for symbol in symbols}
        self.checked = [guard for guard in given if guard not in self.guards]
        self.stabiliser = Stabiliser(lambda term: positive(term) in self.checked)
        printer.diagonals = {
            s for s, check in self.checks.items() if check in ("symmetric", "semidefinite", "definite")
        }

    def _check(self, symbol: Term) -> str:
        """The strongest check that the guards ask of this argument. It takes their place."""
        if symbol.op is Op.SIZE:
            return "whole_number"
        if signs := [guard for guard in self.guards if _is_plus_or_minus_one(guard, symbol)]:
            self.guards = [guard for guard in self.guards if guard not in signs]
            return "signed_labels"
        if not symbol.shape.is_square:
            return "matrix" if is_matrix(symbol.shape) else "vector"
        mirrored = Statement(build.transpose(symbol), Relation.EQUAL, symbol)
        own = [positive(symbol), nonnegative(symbol), symmetric(symbol), mirrored]
        checks = (
            ["positive", "nonnegative"] if symbol.is_scalar else ["definite", "semidefinite", "symmetric", "symmetric"]
        )
        found = next((check for check, guard in zip(checks, own, strict=False) if guard in self.guards), None)
        self.guards = [guard for guard in self.guards if guard not in own]
        return found or ("scalar" if symbol.is_scalar else "matrix")

    def factor_once(self, covariances: Sequence[Term]) -> None:
        """The check of a covariance hands its factor to the solve, unless a guard needs the matrix itself."""
        guarded = {s for guard in self.guards for side in guard.sides for s in free_symbols(side)}
        unguarded = (s for s in covariances if s not in guarded)
        self.checks |= {s: "factored_definite" for s in unguarded if self.checks.get(s) == "definite"}

    def lines(self, marks: tuple[int, ...], many: Sequence[Term] = (), unscanned: Collection[Term] = ()) -> list[Line]:
        """Call this once the body is printed, so that it is known which sizes are needed."""
        guards = [line for guard in self.requirements() for line in code(guard, marks)]
        return self.conversions(marks, many, unscanned) + guards

    def conversions(
        self, marks: tuple[int, ...], many: Sequence[Term] = (), unscanned: Collection[Term] = ()
    ) -> list[Line]:
        lines = self._pairing()
        for symbol, check in self.checks.items():
            name = self.names.of(symbol)
            option = ", diagonal=True" if symbol in self.printer.diagonals else ", many=True" if symbol in many else ""
            option = ", scan=False" if check == "matrix" and symbol in unscanned else option
            assumes = check.endswith(("positive", "nonnegative", "definite", "symmetric"))
            lines += code(f"{name} = {check}({quoted(name)}, {name}{option})", marks if assumes else ())
        if len(many) > 1:
            names = list(map(self.names.of, many))
            lines += code(f"{', '.join(names)} = same_columns({', '.join(f'{name}={name}' for name in names)})")
        return lines + size_lines(self.symbols, self.names, checked=True, square=self.printer.diagonals)

    def _pairing(self) -> list[Line]:
        arrays = {self.names.of(s): [size for size in s.shape if size != ONE] for s in self.symbols if not s.is_scalar}
        if not arrays:
            return []
        arguments = [f"({', '.join([quoted(n), n, *(quoted(str(s)) for s in sizes)])})" for n, sizes in arrays.items()]
        results = ", ".join(arrays) if len(arrays) > 1 else f"[{next(iter(arrays))}]"
        return code(f"{results} = {call('aligned', *arguments, *['streamed=None'] * self.in_memory).text}")

    def requirements(self) -> list[str]:
        """A statement for each guard that does not follow from those before it."""
        known, statements = list(self.checked), []
        for guard in self.guards:
            is_sign = guard.right == build.number(0) and guard.relation is not Relation.EQUAL
            if not (is_sign and self.stabiliser.is_positive(guard.left)) and not Expander(known).holds(guard):
                tested = replace(guard, left=self.stabiliser.sign_of(guard.left)) if is_sign else guard
                statements.append(self._requirement(guard, tested if is_sign else guard.map(self.stabiliser.stable)))
            known.append(guard)
        return statements

    def _requirement(self, guard: Statement, tested: Statement) -> str:
        printer, is_zero = self.printer, guard.right == build.zero(guard.right.shape)
        arguments = (self.names.of(s) for side in guard.sides for s in free_symbols(side) if s.op is Op.SYMBOL)
        message = quoted(f"{', '.join(dict.fromkeys(arguments)) or 'the sizes'} must satisfy {unicode(guard)}")
        indices = list(dict.fromkeys(s for side in tested.sides for s in free_symbols(side) if s.op is Op.UNIT))
        if guard.relation in (Relation.GREATER, Relation.AT_LEAST) and not guard.left.is_scalar:
            shown, difference = (each.left if is_zero else build.sub(*each.sides) for each in (guard, tested))
            check = "definite" if guard.relation is Relation.GREATER else "semidefinite"
            test = f"{check}({quoted(unicode(shown))}, {printer.text(difference)})"
            if not indices:
                return test
            test += " is not None"
        else:
            if indices and guard.left.is_scalar:
                with suppress(NeedsLoop):
                    arrays = Vectoriser(printer).whole(tested.sides, indices)
                    pairs = zip(tested.sides, arrays, strict=True)
                    sides = (printer.standing_for(side, array) if free_symbols(side) else side for side, array in pairs)
                    tested, indices = Statement(next(sides), guard.relation, next(sides)), []
            test = _comparison(printer, tested)
        loops = "".join(f" for {self.names.of(i)} in range({self.names.size(i.shape.rows)})" for i in indices)
        return f"require({f'all({test}{loops})' if loops else test}, {message})"


def _is_plus_or_minus_one(guard: Statement, vector: Term) -> bool:
    match guard.left:
        case Term(ops.power, [Term(Op.ENTRY, [whole, _]), Term(Op.NUMBER, _, 2)]) | Term(
            ops.absolute, [Term(Op.ENTRY, [whole, _])]
        ):
            return whole == vector and bool(indices_in(guard)) and guard == equal(guard.left, build.number(1))
    return False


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


def size_lines(symbols: Sequence[Term], names: Names, checked: bool, square: Collection[Term] = ()) -> list[Line]:
    """Read the sizes that the code uses from the arrays and, if `checked`, see that all arrays agree on them."""
    axes: dict[Size, list[Axis]] = {}
    for symbol in symbols:
        sizes = [size for size in symbol.shape if size != ONE]
        for axis, size in enumerate(sizes[:1] if symbol in square else sizes):
            axes.setdefault(size, []).append((symbol, axis))
    known = {str(symbol.data) for symbol in symbols if symbol.op is Op.SIZE}
    sources: dict[Size, str] = {}
    for size in sorted(axes, key=lambda size: not size.name):
        if len(size.names) == 1 and not size.is_product and size.names[0] not in known:
            known.add(size.names[0])
            sources[size] = size.names[0]
    derived = [size for size in axes if size not in sources and checked and set(size.names) <= known]
    tests = [line for size in derived for line in _size_tests(size, axes[size], names)]
    lines = []
    for size, places in axes.items():
        read = _read(places, names, checked and len(places) > 1)
        if sources.get(size) in names.sizes_used:
            lines += code(f"{names.size_name(sources[size])} = {_solved(size, read)}")
        elif checked and len(places) > 1 and size not in derived:
            lines += code(read)
    return lines + tests


def _read(places: Sequence[Axis], names: Names, compare: bool) -> str:
    if compare:
        return f"same_size({', '.join(f'({quoted(names.of(s))}, {names.of(s)}, {axis})' for s, axis in places)})"
    symbol, axis = places[0]
    return f"{names.of(symbol)}.shape[{axis}]"


def _solved(size: Size, read: str) -> str:
    """n, from an axis whose length is kn + c."""
    shifted = f"{read} {'-' if size.constant > 0 else '+'} {abs(size.constant)}" if size.constant else read
    multiple = size.multiples[0][1]
    return shifted if multiple == 1 else f"({shifted}) // {multiple}"


def _size_tests(size: Size, places: Sequence[Axis], names: Names) -> Iterator[Line]:
    for symbol, axis in places:
        name = names.of(symbol)
        what = ("rows", "columns")[axis] if is_matrix(symbol.shape) else "entries"
        index = -1 if axis else 0
        yield from code(
            f"require({name}.shape[{index}] == {names.size(size)}, {quoted(f'{name} must have {size} {what}')})"
        )
