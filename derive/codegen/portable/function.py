"""One portable function: its arguments, its guards, and its statements with what they share computed once."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from derive.codegen.code import Code, call
from derive.codegen.guards import Guards
from derive.codegen.heads import symbols_of
from derive.codegen.inline import routine_homes
from derive.codegen.lines import WIDTH, Line, code, comment, docstring, quoted
from derive.codegen.names import Names
from derive.codegen.portable.dialect import in_array_api
from derive.codegen.portable.printer import PortablePrinter
from derive.codegen.precision import is_computed
from derive.codegen.sharing import shared
from derive.codegen.sizes import size_statements
from derive.codegen.stability import Stabiliser
from derive.derivation.exports import Parameter
from derive.notation import describe
from derive.operators import written_out
from derive.optimise.algebra.expander import Expander
from derive.terms import ONE, Op, Relation, Statement, Term, build
from derive.terms.statement import positive

_NOTHING_OR_NAN = "0 * "


class _Statement(NamedTuple):
    text: str
    steps: tuple[int, ...]
    comments: Sequence[Line] = ()


class _Guards(Guards):
    def __init__(self, symbols: Sequence[Term], assumed: Sequence[Statement], printer: PortablePrinter) -> None:
        super().__init__(symbols, assumed, printer)
        self.guards = [g for g in self.guards if g.relation is not Relation.AT_LEAST or _strict(g) not in self.guards]
        self.factoring, self.checked = printer, [guard for guard in self.guards if guard in printer.tested]

    def _definite(self, shown: Term, matrix: Term, is_strict: bool, indices: Sequence[Term], message: str) -> str:
        corner = f"{self.factoring.cholesky(matrix, not is_strict).text}[0, 0]"
        return self._required(f"{corner} > 0", indices, message) if indices else f"{_NOTHING_OR_NAN}{corner}"

    def _comparison(self, guard: Statement) -> str:
        """A point that was scaled to meet a bound may miss it by rounding."""
        if (
            guard.relation is Relation.AT_LEAST
            and any(map(is_computed, guard.sides))
            and build.number(0) not in guard.sides
        ):
            return call("at_least", *map(self.printer.code, guard.sides)).text
        return super()._comparison(guard)

    def _everywhere(self, test: str) -> str:
        return f"np.all({test})"


def _strict(bound: Statement) -> Statement:
    return replace(bound, relation=Relation.GREATER)


class Function:
    """Add statements, in the printers' NumPy, and then ask for the lines."""

    def __init__(
        self, parameters: Sequence[Parameter], functions: Collection[str], assumed: Sequence[Statement]
    ) -> None:
        self.names = Names(parameters, [*functions, *routine_homes(portable=True), "xp", "like", "valid"])
        self.symbols, self.assumed = symbols_of(parameters), assumed
        self.printer = PortablePrinter(self.names, Expander(assumed))
        self._stabiliser = Stabiliser(lambda term: positive(term) in assumed)
        self._statements: list[_Statement] = []
        self._comments: list[Line] = []
        self.steps: tuple[int, ...] = ()  # those that justify what is added now

    def value(self, term: Term) -> Code:
        return self.printer.code(self.stable(term))

    def stable(self, term: Term) -> Term:
        return self._stabiliser.stable(written_out(term))

    @property
    def needs(self) -> str:
        """What is assumed of the arguments, and is tested. Ask before anything is printed."""
        needed = list(map(describe, _Guards(self.symbols, self.assumed, self.printer).needed()))
        return f"It needs: {'; '.join(needed)}." if needed else ""

    def explain(self, text: str, steps: tuple[int, ...]) -> None:
        self._comments += comment(text, steps)
        self.steps = steps

    def add(self, text: str) -> None:
        self._statements.append(_Statement(text, self.steps, self._comments))
        self._comments = []

    def assign(self, name: str, value: Code) -> Code:
        """To a new variable, unless the value is one."""
        if not value.text.isidentifier():
            self.add(f"{(name := self.names.fresh(name))} = {value.text}")
        return value if value.text.isidentifier() else Code(name)

    def factor(self, names: str, matrix: Code, message: str) -> tuple[Code, Code]:
        """Q and R."""
        q, r = map(self.names.fresh, names)
        self.add(f"{q}, {r} = {call('qr', matrix, quoted(message)).text}")
        return Code(q), Code(r)

    def require(self, test: str, message: str) -> None:
        self.add(f"require({test}, {quoted(message)})")

    def lines(
        self, name: str, about: Sequence[str], results: Sequence[Code], guarded_by: tuple[int, ...], returns: str = ""
    ) -> list[Line]:
        guards = _Guards(self.symbols, self.assumed, self.printer).requirements()
        self._statements[:0] = [_Statement(text, guarded_by) for text in guards]
        is_guarded = self._keep_validity()
        if is_guarded and len(results) == 1 and len(results[0].text) > WIDTH - 25:
            results = [self.assign("result", results[0])]
        self.add("return " + ", ".join((Code("valid").times("*", r) if is_guarded else r).text for r in results))
        sizes = size_statements(self.symbols, self.names, tested=True, compared=False)
        read = [text.split(" = ") for text in sizes if not text.startswith("require(")]
        together = [" = ".join(map(", ".join, zip(*read, strict=True)))] if read else []
        self._statements[:0] = [_Statement(text, ()) for text in (*together, *sizes[len(read) :])]
        return (
            code(f"def {name}({', '.join(map(self.names.of, self.symbols))}){returns and f' -> {returns}'}:", indent="")
            + docstring([" ".join(about)])
            + self._conversion()
            + self._body()
        )

    def _keep_validity(self) -> bool:
        """The product of the guards' factors goes into the result."""
        places = [k for k, each in enumerate(self._statements) if each.text.startswith(("require(", _NOTHING_OR_NAN))]
        for k in places:
            text, before = self._statements[k].text, "1" if k == places[0] else "valid"
            value = (
                f"{before} + {text}" if text.startswith(_NOTHING_OR_NAN) else f"{before} * {text}".removeprefix("1 * ")
            )
            self._statements[k] = self._statements[k]._replace(text=f"valid = {value}")
        return bool(places)

    def _conversion(self) -> list[Line]:
        arrays = {self.names.of(s): s.shape for s in self.symbols if s.op is not Op.SIZE}
        axes = {name: [quoted(str(size)) for size in shape if size != ONE] for name, shape in arrays.items()}
        given = (f"{name}=[{', '.join([name, *sizes])}]" for name, sizes in axes.items())
        return code(f"{', '.join(['xp', 'like', *arrays])} = {call('as_arrays', *given).text}")

    def _body(self) -> list[Line]:
        numbers, made = self.names.whole_numbers, set[str]()
        titles = {in_array_api(text, numbers): title for text, title in self.printer.titles.items()}

        def name_for(text: str) -> str:
            made.add(name := self.names.fresh(titles[text]) if text in titles else self.names.numbered("part"))
            return name

        lines, pending = list[Line](), self._statements[::-1]
        cheap = {"xp", "like", *numbers, *(self.names.of(symbol) for symbol in self.symbols if symbol.is_scalar)}
        for text in shared([in_array_api(each.text, numbers) for each in self._statements], name_for, cheap):
            lines += [*pending[-1].comments, *code(text, pending[-1].steps)]
            pending[-1:] = [pending[-1]._replace(comments=())] * (text.partition(" = ")[0] in made)
        return lines
