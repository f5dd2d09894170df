"""The head of a generated function: each argument is checked, sizes are read off, and conditions become guards."""

from collections.abc import Collection, Sequence

from derive import operators as ops
from derive.codegen.code import call
from derive.codegen.expressions import is_matrix
from derive.codegen.guards import Guards
from derive.codegen.lines import Line, code, quoted
from derive.codegen.production import Production
from derive.codegen.sizes import size_lines
from derive.notation import unicode
from derive.terms import ONE, Op, Relation, Statement, Term, build
from derive.terms.binding import free_symbols
from derive.terms.existence import indices_in
from derive.terms.statement import equal, nonnegative, positive, symmetric


class Inputs(Guards):
    def __init__(self, symbols: Sequence[Term], assumed: Sequence[Statement], printer: Production) -> None:
        super().__init__(symbols, assumed, printer)
        self.diagonals = printer.diagonals
        given, self.in_memory = list(self.guards), False  # whether the function cannot stream lazy arrays
        self.checks = {symbol: self._check(symbol) for symbol in symbols}
        self.checked = [guard for guard in given if guard not in self.guards]
        self.diagonals |= {s for s, check in self.checks.items() if check in ("symmetric", "semidefinite", "definite")}

    def _definite(self, shown: Term, matrix: Term, is_strict: bool, indices: Sequence[Term], message: str) -> str:
        test = f"{'definite' if is_strict else 'semidefinite'}({quoted(unicode(shown))}, {self.printer.text(matrix)})"
        return self._required(f"{test} is not None", indices, message) if indices else test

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
            option = ", diagonal=True" if symbol in self.diagonals else ", many=True" if symbol in many else ""
            option = ", scan=False" if check == "matrix" and symbol in unscanned else option
            assumes = check.endswith(("positive", "nonnegative", "definite", "symmetric"))
            lines += code(f"{name} = {check}({quoted(name)}, {name}{option})", marks if assumes else ())
        if len(many) > 1:
            names = list(map(self.names.of, many))
            lines += code(f"{', '.join(names)} = same_columns({', '.join(f'{name}={name}' for name in names)})")
        return lines + size_lines(self.symbols, self.names, checked=True, square=self.diagonals)

    def _pairing(self) -> list[Line]:
        arrays = {self.names.of(s): [size for size in s.shape if size != ONE] for s in self.symbols if not s.is_scalar}
        if not arrays:
            return []
        arguments = [f"({', '.join([quoted(n), n, *(quoted(str(s)) for s in sizes)])})" for n, sizes in arrays.items()]
        results = ", ".join(arrays) if len(arrays) > 1 else f"[{next(iter(arrays))}]"
        return code(f"{results} = {call('aligned', *arguments, *['streamed=None'] * self.in_memory).text}")


def _is_plus_or_minus_one(guard: Statement, vector: Term) -> bool:
    match guard.left:
        case Term(ops.power, [Term(Op.ENTRY, [whole, _]), Term(Op.NUMBER, _, 2)]) | Term(
            ops.absolute, [Term(Op.ENTRY, [whole, _])]
        ):
            return whole == vector and bool(indices_in(guard)) and guard == equal(guard.left, build.number(1))
    return False
