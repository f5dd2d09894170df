"""The scatter about a mean, as blocks that the kernel has confirmed."""

from collections.abc import Callable

from derive.codegen.lowering import Stacked, confirm, has_equations
from derive.codegen.parts import Part, part_of, residual
from derive.optimise.algebra.expander import Expander
from derive.optimise.covariance.steps import CovarianceSteps
from derive.optimise.optimisation import Optimisation
from derive.optimise.quadratic.squares import peel
from derive.optimise.quadratic.steps import QuadraticSteps
from derive.prover.decide import follows
from derive.prover.products import Product, Sum
from derive.terms import Op, Term, build
from derive.terms.statement import equal, nonnegative


class Scatter:
    """The sum of cRᵀWR over the blocks, `fitted` with the mean in R and `fixed` without; and the `rest`."""

    def __init__(
        self,
        problem: Optimisation,
        algebra: Expander,
        steps: CovarianceSteps,
        takes_sum: Callable[[Term], bool] = lambda _: False,
    ) -> None:
        """`takes_sum` says whether a block may have this weight, which is a sum."""
        self._takes_sum = takes_sum
        self.steps, self.likelihood = steps, steps.likelihood
        self.parts = [steps] if self.likelihood.apart else problem.parts  # A mean that stands apart is solved apart.
        self.mean = next((part for part in self.parts if isinstance(part, QuadraticSteps)), None)
        self.algebra = Expander([*algebra.facts, *problem.convexity])
        known = {product: self._as_block(product) for product in self.likelihood.known.products}
        self.fitted, self.fixed = self._fitted(), list(filter(None, known.values()))
        rest = Sum(steps.symbol.shape, tuple(product for product, block in known.items() if not block))
        self.rest = self.algebra.expand(rest.term(), _holds_ones)
        confirm(follows(equal(self.term, self.likelihood.scatter.term()), self.algebra.facts) and self._is_the_mean())

    def _fitted(self) -> list[Part]:
        squares = self.mean.quadratic.squares if self.mean else None
        return (
            [part_of(self.mean.quadratic.layout, s.residual, s) for s in squares.squares]
            if self.mean and squares
            else []
        )

    def _as_block(self, product: Product) -> Part | None:
        """cRᵀWR with no unknown in R, unless W is a sum such as I − 11ᵀ/n, which is better not formed."""
        middle, factor = (build.mul(*word) if word else None for word in peel(self.algebra, product.word))
        if factor is None or (
            middle and any(node.op is Op.ADD for node in middle.walk()) and not self._takes_sum(middle)
        ):
            return None
        signs = map(nonnegative, filter(None, (product.scale.term(), middle)))
        return Part((None,), factor, product.scale.term(), middle) if all(map(self.algebra.holds, signs)) else None

    @property
    def term(self) -> Term:
        values = list(self.mean.quadratic.layout.oriented.values()) if self.mean else []
        pairs = [(p, residual(p, values)) for p in self.fitted] + [(p, p.target) for p in self.fixed]
        grams = (build.mul(p.scale, build.transpose(r), *filter(None, [p.middle]), r) for p, r in pairs if r)
        return build.add(*grams, self.rest.term())

    def _is_the_mean(self) -> bool:
        absent = (None,) * len(self.likelihood.means)
        stacked = Stacked(tuple(self.fitted), absent, absent, ())
        return self.mean is None or has_equations(self.mean, self.algebra.facts, stacked)


def _holds_ones(term: Term) -> bool:
    """Multiplied out, a centring matrix is never formed."""
    return any(node.op is Op.ONES for node in term.walk())
