"""A matrix unknown that is multiplied from both sides, as weighted squares that the kernel has confirmed."""

from typing import NamedTuple

from derive.codegen.lowering import confirm
from derive.optimise.algebra.factoring import factored
from derive.optimise.optimisation import Optimisation
from derive.optimise.quadratic.layout import joined
from derive.optimise.two_sided.objective import WeightedSquare
from derive.optimise.two_sided.steps import TwoSidedSteps
from derive.prover.decide import follows
from derive.prover.products import Sum
from derive.terms import Shape, Term, build
from derive.terms.statement import equal


class SandwichTerms(NamedTuple):
    """scale · tr(RᵀMRN), with R = Σ AZB + Σ (AZB)ᵀ − target: the routine's record, as terms."""

    plain: list[tuple[Term, Term]]
    turned: list[tuple[Term, Term]]
    target: Term | None
    scale: Term
    rows: Term | None
    columns: Term | None

    @property
    def shape(self) -> Shape:
        """Of R."""
        a, b = (self.plain or self.turned)[0]
        return Shape(a.shape.rows, b.shape.cols) if self.plain else Shape(b.shape.cols, a.shape.rows)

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


class Sandwiches:
    """Minimise Σ sandwiches − 2 tr(tiltᵀZ), for the unknowns stacked in Z."""

    def __init__(self, problem: Optimisation, steps: TwoSidedSteps) -> None:
        self.problem, self.steps, self.layout = problem, steps, steps.two_sided.layout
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
