"""The body of a solver for a matrix unknown that is multiplied from both sides, and its textbook form."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from derive.codegen.blocks import middle_code
from derive.codegen.body import Body, shaped
from derive.codegen.code import Code, call
from derive.codegen.expressions import CodePrinter
from derive.codegen.lines import Line, code, comment, numbers
from derive.codegen.lowering import confirm
from derive.codegen.production import Production
from derive.optimise.algebra.factoring import factored
from derive.optimise.optimisation import Optimisation
from derive.optimise.quadratic.layout import joined
from derive.optimise.two_sided.objective import WeightedSquare
from derive.optimise.two_sided.steps import TwoSidedSteps
from derive.prover.decide import follows
from derive.prover.products import Scale, Sum
from derive.terms import ONE, Op, Shape, Term, build
from derive.terms.statement import equal


class SandwichTerms(NamedTuple):
    """scale · tr(RᵀMRN), with R = Σ AZB + Σ (AZB)ᵀ − target: the routine's record, as terms."""

    plain: list[tuple[Term, Term]]
    turned: list[tuple[Term, Term]]
    target: Term | None
    scale: Term
    rows: Term | None
    columns: Term | None

    def pulled_back(self, z: Term) -> Term:
        """Half its gradient."""
        parts = [build.mul(a, z, b) for a, b in self.plain] + [
            build.transpose(build.mul(a, z, b)) for a, b in self.turned
        ]
        residual = build.add(*parts, *([build.neg(self.target)] if self.target else []))
        weighted = build.mul(*filter(None, (self.rows, residual, self.columns)))
        sides = [(pair, weighted) for pair in self.plain] + [(pair, build.transpose(weighted)) for pair in self.turned]
        return build.mul(
            self.scale, build.add(*(build.mul(build.transpose(a), r, build.transpose(b)) for (a, b), r in sides))
        )


class TwoSidedBody(Body):
    def __init__(self, problem: Optimisation, printer: Production, steps: TwoSidedSteps) -> None:
        super().__init__(problem, printer)
        self.steps, self.layout, self.may_be_flat = steps, steps.two_sided.layout, True
        self.sandwiches = list(map(self._sandwich, steps.two_sided.squares))
        self.tilt = joined([[each.term()] for each in steps.two_sided.tilt]) if any(steps.two_sided.tilt) else None
        confirm(self._has_the_equations())

    def _sandwich(self, square: WeightedSquare) -> SandwichTerms:
        """Unknowns with the same right side share a product. In ‖αAZ‖² the scalar moves into the scale."""
        scale, residual, algebra = square.scale, square.residual, self.layout.algebra
        (first, *others) = (product for each in residual.products for product in each.left.products)
        if not others and not residual.target:
            scale, residual = scale * first.scale**2, residual.times(first.scale**-1)
        groups: dict[tuple[Sum, bool], dict[Term, Sum]] = {}
        for left, unknown, right, turned in residual.products:
            groups.setdefault((right, turned), {})[unknown] = left
        pairs: tuple[list[tuple[Term, Term]], ...] = ([], [])
        for (right, turned), lefts in groups.items():
            height = next(iter(lefts.values())).shape.rows
            row = (lefts.get(u, Sum(Shape(height, self.layout.length(u)))) for u in self.layout.oriented)
            pairs[turned].append((joined([[factored(algebra, each).term() for each in row]]), right.term()))
        target = residual.target.term() if residual.target else None
        return SandwichTerms(pairs[0], pairs[1], target, scale.term(), square.rows, square.columns)

    def _has_the_equations(self) -> bool:
        """Whether the routine's equation, which is that half the gradient of its records is 0, is the derived one."""
        two_sided, facts = self.steps.two_sided, [*self.steps.algebra.facts, *self.problem.convexity]
        z = self.layout.stacked({unknown: unknown for unknown in self.layout.oriented})
        slope = build.add(
            *(each.pulled_back(z) for each in self.sandwiches), *([build.neg(self.tilt)] if self.tilt else [])
        )
        rows = joined([[(row.linear_part() - row.target).term()] for row in two_sided.rows])
        own, derived = two_sided.equations, self.steps.equations
        both_ways = ((claim, given) for claims, given in ((own, derived), (derived, own)) for claim in claims)
        return follows(equal(slope, rows), facts) and all(follows(c, [*facts, *given]) for c, given in both_ways)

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
