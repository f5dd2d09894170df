"""The body of a solver for an unknown covariance: one call finds the mean, and the scatter about it."""

from collections.abc import Iterable

from derive.codegen.blocks import part_code
from derive.codegen.body import Body, shaped
from derive.codegen.code import Code, call
from derive.codegen.covariance_lowering import Scatter
from derive.codegen.lines import Line, code, comment, numbers, quoted
from derive.codegen.production import Production
from derive.optimise.covariance.steps import CovarianceSteps
from derive.optimise.optimisation import Optimisation
from derive.terms import Op, Term, build


class CovarianceBody(Body):
    def __init__(self, problem: Optimisation, printer: Production, steps: CovarianceSteps) -> None:
        super().__init__(problem, printer)
        self.steps, self.likelihood, self.scatter = steps, steps.likelihood, Scatter(problem, printer.algebra, steps)
        self.parts, self.mean = self.scatter.parts, self.scatter.mean
        self.may_be_flat = bool(self.mean and self.mean.conditions)

    @property
    def middles(self) -> Iterable[Term | None]:
        return (part.middle for part in (*self.scatter.fitted, *self.scatter.fixed))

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
        fitted = [part._replace(design=tuple(map(_explicit, part.design))) for part in self.scatter.fitted]
        blocks = ", ".join(part_code(printer, part) for part in (*fitted, *self.scatter.fixed))
        arguments = [f"[{blocks}]", f"count={printer.exact(self.likelihood.count.term()).text}"]
        if self.mean:
            sizes = (self.names.size(self.mean.quadratic.layout.length(u)) for u in self.mean.unknowns)
            arguments.append(f"sizes=[{', '.join(sizes)}]")
        arguments += [f"known={printer.exact(self.scatter.rest.term()).text}"] if self.scatter.rest else []
        arguments += ["inverse=True"] if self.likelihood.is_precision else []
        arguments += [f"goal={quoted(self.problem.goal)}"] if self.problem.sense == "min" else []
        return call("gaussian_estimate", *arguments)


def _explicit(design: Term | None) -> Term | None:
    """A block without a matrix holds no unknown here, so the identity is printed."""
    return build.named("I", design) if design and design.op is Op.IDENTITY else design
