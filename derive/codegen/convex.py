"""The body of a convex solver: squares as blocks, each other part as a record, and the routine for their class."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from derive import operators as ops
from derive.codegen.blocks import designs_code, part_code, target_code
from derive.codegen.body import Body, shaped
from derive.codegen.code import Code, call
from derive.codegen.convex_lowering import lower_convex
from derive.codegen.lines import INDENT, Line, code, comment, numbers, quoted
from derive.codegen.names import Names
from derive.codegen.parts import Part, design_of
from derive.codegen.production import Production
from derive.codegen.sharing import shared
from derive.codegen.stability import Stabiliser
from derive.derivation.exports import Parameter
from derive.notation import unicode
from derive.optimise.algebra.expander import Expander
from derive.optimise.convex.kinked import Inequality, Ramped
from derive.optimise.convex.linear import Sided
from derive.optimise.convex.log_sum_exp import RowLogSumExp
from derive.optimise.convex.numbers import T, tidy, with_stand_ins
from derive.optimise.convex.part import ConvexPart
from derive.optimise.convex.smooth import SmoothLoss
from derive.optimise.convex.steps import ConvexSteps
from derive.optimise.optimisation import Optimisation
from derive.prover.products import Scale, Sum
from derive.terms import ONE, SCALAR, Op, Relation, Term, build
from derive.terms.binding import free_symbols, unfold
from derive.terms.statement import positive


class ConvexBody(Body):
    def __init__(self, problem: Optimisation, printer: Production, steps: ConvexSteps) -> None:
        super().__init__(problem, printer)
        self.steps, self.convex, self.layout = steps, steps.convex, steps.convex.layout
        self.stacked = lower_convex(steps, problem.convexity)
        self._callbacks: list[Line] = []

    @property
    def middles(self) -> Iterable[Term | None]:
        return [square.middle for square in self.convex.squares.squares]

    @property
    def unscanned(self) -> list[Term]:
        return [design for part in self.convex.parts[:1] if (design := self._block(part).bare_design)]

    def lines(self) -> list[Line]:
        done, unknowns, parts = self.steps.done, self.problem.unknowns, self.convex.parts
        ramps = [self._ramp(part) for part in parts if isinstance(part, Ramped)]
        losses = [self._loss(part) for part in parts if not isinstance(part, Ramped)]
        arguments = [
            f"[{', '.join(self._blocks(self.stacked.blocks))}]",
            f"sizes={_tuple(self.names.size(self.layout.length(u)) for u in unknowns)}",
        ]
        arguments += [f"{name}=[{', '.join(each)}]" for name, each in (("losses", losses), ("ramps", ramps)) if each]
        arguments += [] if losses or ramps else ["ramps=[]"]
        routine = ["newton_minimum" if losses else "piecewise_minimum"]
        if any(form.layout is not self.layout for form in (*self.convex.designs.values(), *self.convex.limits)):
            routine.insert(0, "over_all_entries")
        solved = call(*routine, *arguments, *self._options())
        optimal, marks = done["optimal"], numbers(done.get(role) for role in ("optimal", "newton"))
        conditions = " and ".join(map(unicode, self.steps.conditions_of_optimum))
        lines = comment(f"Step {optimal.number}: a point with {conditions} is a global {self.problem.goal}.", marks)
        names = [Code(self.names.of(unknown)) for unknown in unknowns]
        lines += code(f"{_targets(name.text for name in names)} = {solved.text}", marks)
        results = (shaped(self.layout, unknown, name).text for unknown, name in zip(unknowns, names, strict=True))
        return self._callbacks + lines + code(f"return {', '.join(results)}", marks)

    def _options(self) -> Iterable[str]:
        printer, stacked = self.printer, self.stacked
        if any(stacked.damping):
            yield f"damping={_tuple(printer.exact(each).text if each else '0.0' for each in stacked.damping)}"
        if any(stacked.tilt):
            yield f"tilt={_tuple(target_code(printer, each) if each else 'None' for each in stacked.tilt)}"
        if stacked.constraints:
            yield f"constraints=[{', '.join(map(self._sided, self.convex.limits, self._blocks(stacked.constraints)))}]"
        if self.layout.columns != ONE:
            yield f"columns={self.names.size(self.layout.columns)}"

    def _blocks(self, blocks: Sequence[Part]) -> list[str]:
        return [part_code(self.printer, block, joint=True) for block in blocks]

    def _block(self, part: ConvexPart) -> Part:
        return Part(design_of(*self.convex.designs[part]))

    def _record(self, kind: str, part: ConvexPart, shift: Sum, *rest: str) -> str:
        """The record's t is the part's z less the shift."""
        block, offset = self._block(part), shift - part.form.offset
        target = part.form.data(offset.term())
        target = build.transpose(target) if self.convex.designs[part].row.turned else target
        name = [f"name={quoted(self.names.of(block.bare_design))}"] if block.bare_design else []
        targets = target_code(self.printer, target) if offset else "None"
        record = call(kind, designs_code(self.printer, block, joint=True), targets, *rest, *name)
        return self._sided(self.convex.designs[part], record.text)

    def _sided(self, form: Sided, record: str) -> str:
        return record if form.layout is self.layout else call("Across", record).text

    def _each(self, part: ConvexPart, entry: Term) -> str:
        """A number for each entry of z, as an array that broadcasts to the routine's t."""
        own = tuple(index for index in part.indices if index in free_symbols(entry))
        array, is_turned = replace(part.form, indices=own).data(entry), self.convex.designs[part].row.turned
        with self.printer.exactly(array):
            if len(own) == 2:
                return self.printer.dense(build.transpose(array) if is_turned else array).text
            is_column = (
                len(part.indices) == 2 and own == (part.indices[is_turned],) and not isinstance(part, RowLogSumExp)
            )
            return (self.printer.two_dimensional if is_column else self.printer.code)(array).text

    def _ramp(self, part: Ramped) -> str:
        ramp = part.ramp
        limits = zip((ramp.lower, ramp.upper), ("-np.inf", "np.inf"), strict=True)
        rest = [far if limit is None else self._each(part, tidy(limit)) for limit, far in limits]
        rest += [self._each(part, tidy(ramp.curvature))] if ramp.curvature else []
        rest += [] if part.form.factor == Scale() else [f"factors={self._each(part, part.form.factor.term())}"]
        rest += [f"meaning={quoted(unicode(part.statement if isinstance(part, Inequality) else part.written))}"]
        return self._record("curved_ramp" if ramp.curvature else "Ramp", part, ramp.knot, *rest)

    def _loss(self, part: ConvexPart) -> str:
        if isinstance(part, RowLogSumExp):
            scale = [] if part.weight == build.number(1) else [f"scale={self._each(part, part.weight)}"]
            return self._record("LogSumExp", part, Sum(SCALAR), *scale)
        assert isinstance(part, SmoothLoss)
        data: dict[Term, Term] = {}
        formulas = {"slope": part.slope, "curvature": part.curvature}
        plain = {name: with_stand_ins(ops.written_out(unfold(each)), data) for name, each in formulas.items()}
        rest = [self._callback(self.names.fresh(name), formula, data, part) for name, formula in plain.items()]
        rest += [f"data={_tuple(self._each(part, entry) for entry in data)}"] if data else []
        for bound in part.domain:
            rest.append(f"{'above' if bound.relation is Relation.GREATER else 'below'}={self._each(part, bound.right)}")
        return self._record("Loss", part, Sum(SCALAR), *rest)

    def _callback(self, function: str, formula: Term, data: dict[Term, Term], part: SmoothLoss) -> str:
        parameters = [Parameter("t", T), *(Parameter(_called(entry), symbol) for entry, symbol in data.items())]
        names, known = Names(parameters, ()), Expander(self.printer.algebra.facts)
        signs = Stabiliser(lambda term: any(term == s and known.holds(positive(e)) for e, s in data.items()))
        text = Production(names, Expander(())).text(signs.stable(formula))
        step = self.steps.calculus_of[part]
        marks, signature = (step.number,), ", ".join(f"{names.of(symbol)}: Any" for _, symbol in parameters)
        if function.startswith("slope"):
            self._callbacks += [Line(""), *comment(f"Step {step.number}: {step.statement}", marks)]
        self._callbacks += code(f"def {function}({signature}) -> Any:", marks)
        for statement in shared([f"return {text}"], lambda _: names.numbered("part")):
            self._callbacks += code(statement, marks, 2 * INDENT)
        self._callbacks.append(Line(""))
        return function


def _called(entry: Term) -> str:
    """The name of a number that a summand reads from the data: y for yᵢ."""
    symbols = [symbol for symbol in free_symbols(entry) if symbol.op is Op.SYMBOL]
    return str(symbols[0].data if len(symbols) == 1 else entry.data or "a")


def _tuple(items: Iterable[str]) -> str:
    first, *rest = items
    return f"({', '.join([first, *rest])})" if rest else f"({first},)"


def _targets(names: Iterable[str]) -> str:
    first, *rest = names
    return ", ".join([first, *rest]) if rest else f"[{first}]"
