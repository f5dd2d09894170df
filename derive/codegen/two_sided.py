"""The body of a solver for a matrix unknown that is multiplied from both sides, and its textbook form."""

from collections.abc import Iterable, Sequence
from itertools import accumulate

from derive.codegen.blocks import middle_code
from derive.codegen.body import Body, shaped
from derive.codegen.code import Code, call
from derive.codegen.expressions import CodePrinter
from derive.codegen.lines import Line, code, comment, numbers
from derive.codegen.production import Production
from derive.codegen.two_sided_lowering import Sandwiches, SandwichTerms
from derive.optimise.optimisation import Optimisation
from derive.optimise.two_sided.steps import TwoSidedSteps
from derive.prover.products import Scale
from derive.terms import ONE, Op, Term


class TwoSidedBody(Body):
    def __init__(self, problem: Optimisation, printer: Production, steps: TwoSidedSteps) -> None:
        super().__init__(problem, printer)
        self.steps, self.layout, self.may_be_flat = steps, steps.two_sided.layout, True
        lowered = Sandwiches(problem, steps)
        self.sandwiches, self.tilt = lowered.sandwiches, lowered.tilt

    @property
    def middles(self) -> Iterable[Term | None]:
        return (weight for each in self.sandwiches for weight in (each.rows, each.columns))

    def lines(self) -> list[Line]:
        stationary, optimal = self.steps.done["stationary"], self.steps.done["optimal"]
        how = "is solved by diagonalising both sides, and refined against these terms"
        lines = comment(f"Step {stationary.number}: {stationary.statement} {how}.", (stationary.number,))
        lines += comment(f"Step {optimal.number}: any solution is a global {self.problem.goal}.", (optimal.number,))
        lengths = list(accumulate(map(self.layout.length, self.layout.oriented)))
        arguments = [f"[{', '.join(map(self._record, self.sandwiches))}]"]
        arguments.append(f"shape=({self.names.size(lengths[-1])}, {self.names.size(self.layout.columns)})")
        arguments += [f"tilt={self._matrix(self.tilt)}"] if self.tilt else []
        solved, marks = call("two_sided_least_squares", *arguments), numbers([stationary, optimal])
        if len(lengths) == 1:
            return lines + code(f"return {shaped(self.layout, self.steps.unknowns[0], solved).text}", marks)
        names, ends = list(map(self.names.of, self.steps.unknowns)), ", ".join(map(self.names.size, lengths[:-1]))
        lines += code(f"{', '.join(names)} = {call('np.split', solved, f'[{ends}]').text}", marks)
        values = (shaped(self.layout, u, Code(name)).text for u, name in zip(self.steps.unknowns, names, strict=True))
        return lines + code(f"return {', '.join(values)}", marks)

    def _record(self, sandwich: SandwichTerms) -> str:
        arguments = [self._pairs(sandwich.plain), *([self._matrix(sandwich.target)] if sandwich.target else [])]
        arguments += [f"scale={self.printer.exact(sandwich.scale).text}"] if sandwich.scale != Scale().term() else []
        for side, weight in (("row", sandwich.rows), ("column", sandwich.columns)):
            arguments += [f"{side}_{middle_code(self.printer, weight)}"] if weight else []
        arguments += [f"turned={self._pairs(sandwich.turned)}"] if sandwich.turned else []
        return call("Sandwich", *arguments).text

    def _pairs(self, pairs: Sequence[tuple[Term, Term]]) -> str:
        sides = ((("None" if side.op is Op.IDENTITY else self._matrix(side)) for side in pair) for pair in pairs)
        return f"[{', '.join(f'({a}, {b})' for a, b in sides)}]"

    def _matrix(self, term: Term) -> str:
        with self.printer.exactly(term):
            return self.printer.two_dimensional(term).text


def unstacked(steps: TwoSidedSteps, printer: CodePrinter, vector: str, marks: tuple[int, ...]) -> list[Line]:
    """Return the unknowns, from the vector that lists the columns of each."""
    layout, size, values = steps.two_sided.layout, printer.names.size, []
    ends = list(accumulate(layout.length(u) * layout.columns for u in steps.unknowns))
    for unknown, start, end in zip(steps.unknowns, ["", *map(size, ends)], [*map(size, ends[:-1]), ""], strict=False):
        value = f"{vector}[{start}:{end}]" if start or end else vector
        order = "" if layout.is_transposed(unknown) else ', order="F"'
        values.append(value if ONE in unknown.shape else f"{value}.reshape({printer.dimensions(unknown.shape)}{order})")
    return code(f"return {', '.join(values)}", marks)
