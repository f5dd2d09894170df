"""The body of a solver for an unknown covariance: one call finds the mean, and the scatter about it."""

from collections.abc import Iterable

from derive.codegen.blocks import part_code
from derive.codegen.body import Body, shaped
from derive.codegen.code import Code, call
from derive.codegen.lines import Line, code, comment, numbers, quoted
from derive.codegen.lowering import Stacked, confirm, has_equations
from derive.codegen.parts import Part, part_of, residual
from derive.codegen.production import Production
from derive.optimise.algebra.expander import Expander
from derive.optimise.covariance.steps import CovarianceSteps
from derive.optimise.optimisation import Optimisation
from derive.optimise.quadratic.squares import peel
from derive.optimise.quadratic.steps import QuadraticSteps
from derive.prover.decide import follows
from derive.prover.products import Product, Sum
from derive.terms import Op, Term, build
from derive.terms.statement import equal, nonnegative


class CovarianceBody(Body):
    def __init__(self, problem: Optimisation, printer: Production, steps: CovarianceSteps) -> None:
        super().__init__(problem, printer)
        self.steps, self.likelihood = steps, steps.likelihood
        self.parts = [steps] if self.likelihood.apart else problem.parts  # A mean that stands apart is solved apart.
        self.mean = next((part for part in self.parts if isinstance(part, QuadraticSteps)), None)
        self.may_be_flat = bool(self.mean and self.mean.conditions)
        self.algebra = Expander([*printer.algebra.facts, *problem.convexity])
        known = {product: self._as_block(product) for product in self.likelihood.known.products}
        self.fitted, self.fixed = self._fitted(), list(filter(None, known.values()))
        rest = Sum(steps.symbol.shape, tuple(product for product, block in known.items() if not block))
        self.rest = self.algebra.expand(rest.term(), _holds_ones)
        confirm(self._is_the_scatter() and self._is_the_mean())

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
        if factor is None or (middle and any(node.op is Op.ADD for node in middle.walk())):
            return None
        signs = map(nonnegative, filter(None, (product.scale.term(), middle)))
        return Part((None,), factor, product.scale.term(), middle) if all(map(self.algebra.holds, signs)) else None

    def _is_the_scatter(self) -> bool:
        values = list(self.mean.quadratic.layout.oriented.values()) if self.mean else []
        pairs = [(p, residual(p, values)) for p in self.fitted] + [(p, p.target) for p in self.fixed]
        grams = (build.mul(p.scale, build.transpose(r), *filter(None, [p.middle]), r) for p, r in pairs if r)
        return follows(equal(build.add(*grams, self.rest.term()), self.likelihood.scatter.term()), self.algebra.facts)

    def _is_the_mean(self) -> bool:
        absent = (None,) * len(self.likelihood.means)
        stacked = Stacked(tuple(self.fitted), absent, absent, ())
        return self.mean is None or has_equations(self.mean, self.algebra.facts, stacked)

    @property
    def middles(self) -> Iterable[Term | None]:
        return (part.middle for part in (*self.fitted, *self.fixed))

    def lines(self) -> list[Line]:
        lines, names, optimal = [], self.names, self.steps.done["optimal"]
        for stationary in (part.done["stationary"] for part in self.parts):
            lines += comment(f"Step {stationary.number}: {stationary.statement}.", (stationary.number,))
        lines += comment(f"Step {optimal.number}: this is the global {self.problem.goal}.", (optimal.number,))
        marks = numbers(s for p in self.parts for role, s in p.done.items() if role not in ("gradient", "unique"))
        if not self.mean:
            head = f"{names.of(self.steps.symbol)} =" if self.likelihood.apart else "return"
            return lines + code(f"{head} {self._call().attribute('[0]').text}", marks)
        results = ", ".join(map(names.of, (*self.mean.unknowns, self.steps.symbol)))
        lines += code(f"{results} = {self._call().text}", marks)
        values = {u: shaped(self.mean.quadratic.layout, u, Code(names.of(u))).text for u in self.mean.unknowns}
        return lines + code(f"return {', '.join(values.get(u, names.of(u)) for u in self.problem.unknowns)}", marks)

    def _call(self) -> Code:
        printer = self.printer
        fitted = [part._replace(design=tuple(map(_explicit, part.design))) for part in self.fitted]
        blocks = ", ".join(part_code(printer, part) for part in (*fitted, *self.fixed))
        arguments = [f"[{blocks}]", f"count={printer.exact(self.likelihood.count.term()).text}"]
        if self.mean:
            sizes = (self.names.size(self.mean.quadratic.layout.length(u)) for u in self.mean.unknowns)
            arguments.append(f"sizes=[{', '.join(sizes)}]")
        arguments += [f"known={printer.exact(self.rest.term()).text}"] if self.rest else []
        arguments += ["inverse=True"] if self.likelihood.is_precision else []
        arguments += [f"goal={quoted(self.problem.goal)}"] if self.problem.sense == "min" else []
        return call("gaussian_estimate", *arguments)


def _holds_ones(term: Term) -> bool:
    """Multiplied out, a centring matrix is never formed."""
    return any(node.op is Op.ONES for node in term.walk())


def _explicit(design: Term | None) -> Term | None:
    """A block without a matrix holds no unknown here, so the identity is printed."""
    return build.named("I", design) if design and design.op is Op.IDENTITY else design
