"""The statements of a portable solver, from the same lowerings as the production form."""

from itertools import accumulate, pairwise

from derive.codegen.code import Code
from derive.codegen.covariance_lowering import Scatter
from derive.codegen.expressions import is_matrix
from derive.codegen.lines import numbers
from derive.codegen.lowering import Stacked, lower
from derive.codegen.portable.function import Function
from derive.codegen.portable.minima import definite_minimum, feasible, stacked_minimum
from derive.codegen.portable.printer import by_factor
from derive.codegen.portable.sandwiches import sandwiched_minimum
from derive.codegen.two_sided_lowering import Sandwiches
from derive.notation import unicode
from derive.optimise.covariance.steps import CovarianceSteps
from derive.optimise.method import MethodSteps
from derive.optimise.optimisation import Optimisation
from derive.optimise.quadratic.layout import Layout
from derive.optimise.quadratic.steps import QuadraticSteps
from derive.optimise.two_sided.steps import TwoSidedSteps
from derive.optimise.variance import VarianceSteps
from derive.terms import ONE, Size, Term, build


class Solver:
    def __init__(self, problem: Optimisation, function: Function) -> None:
        self.problem, self.function, self.printer, self.names = problem, function, function.printer, function.names
        self.values: dict[Term, Code] = {}

    def results(self) -> list[Code]:
        first, last = self.problem.parts[0], self.problem.parts[-1]
        if first is last and self.problem.solution and (first.may_have_others or isinstance(first, TwoSidedSteps)):
            return self._closed_form(first)
        for steps in [last] if isinstance(last, CovarianceSteps) and not last.likelihood.apart else self.problem.parts:
            self._keep()
            if isinstance(steps, QuadraticSteps):
                self._quadratic(steps)
            elif isinstance(steps, VarianceSteps):
                self._variance(steps)
            elif isinstance(steps, CovarianceSteps):
                self._covariance(steps)
            else:
                assert isinstance(steps, TwoSidedSteps)
                self._two_sided(steps)
        return [self.values[unknown] for unknown in self.problem.unknowns]

    def _keep(self) -> None:
        """Later statements name the unknowns that have been found."""
        for unknown, value in self.values.items():
            if value != (name := Code(self.names.of(unknown))):
                self.function.add(f"{name.text} = {value.text}")
                self.values[unknown] = name

    def _explain(self, steps: MethodSteps, how: str = "") -> None:
        stationary, optimal = steps.done["stationary"], steps.done["optimal"]
        text = f"Step {stationary.number}: {stationary.statement}{how}. It is optimal by step {optimal.number}."
        self.function.explain(text, numbers([stationary, optimal, steps.done.get("closed form")]))

    def _quadratic(self, steps: QuadraticSteps) -> None:
        function, lowered, layout = self.function, lower(steps, self.problem.convexity), steps.quadratic.layout
        lengths = list(map(layout.length, layout.oriented))
        if isinstance(lowered, Stacked):
            self._explain(steps, ", by QR")
            self._unstack(layout, stacked_minimum(function, lowered, lengths, layout.columns))
            return
        self._explain(steps, ", by Cholesky")
        matrix, target = lowered.matrix, self.printer.flat(lowered.target)
        if within := feasible(function, lowered.constraints, [matrix.shape.rows], layout.columns):
            self._unstack(layout, definite_minimum(function, self.printer.dense(matrix), target, within))
        else:
            self._unstack(layout, by_factor(self.printer.cholesky(matrix), target))

    def _unstack(self, layout: Layout, solved: Code) -> None:
        unknowns = list(layout.oriented)
        whole = self.function.assign("solution", solved) if unknowns[1:] else solved
        ends = pairwise(accumulate(map(layout.length, unknowns), initial=Size()))
        rest = "" if layout.columns == ONE else ", :"
        for unknown, (start, end) in zip(unknowns, ends, strict=True):
            first, last = map(self.names.size, (start, end)) if unknowns[1:] else ("0", "")
            if layout.length(unknown) == ONE:
                self.values[unknown] = whole.attribute(f"[{first}{rest}]")
                continue
            value = whole.attribute(f"[{'' if first == '0' else first}:{last}{rest}]") if unknowns[1:] else whole
            is_turned = layout.is_transposed(unknown) and is_matrix(unknown.shape)
            self.values[unknown] = value.attribute(".T") if is_turned else value

    def _variance(self, steps: VarianceSteps) -> None:
        variance, function = steps.variance, self.function
        self._explain(steps)
        message = f"there is no {self.problem.goal} unless {unicode(variance.residual_condition)}"
        function.require(f"{function.value(variance.residual_condition.left).text} > 0", message)
        self.values[variance.symbol] = function.value(variance.root(variance.best.term()))

    def _covariance(self, steps: CovarianceSteps) -> None:
        function, printer = self.function, self.printer
        scatter = Scatter(self.problem, printer.algebra, steps, takes_sum=printer.is_projection)
        layout, order = scatter.mean and scatter.mean.quadratic.layout, steps.symbol.shape.rows
        lengths = list(map(layout.length, layout.oriented)) if layout else []
        for part in scatter.parts:
            self._explain(part)
        function.steps = numbers(step for part in scatter.parts for step in part.done.values())
        blocks = [*scatter.fitted, *(part._replace(design=(None,) * len(lengths)) for part in scatter.fixed)]
        if scatter.rest or any(part.middle and printer.has_no_root(part.middle) for part in blocks):
            if layout:
                absent = (None,) * len(lengths)
                mean = Stacked(tuple(scatter.fitted), absent, absent, ())
                self._unstack(layout, stacked_minimum(function, mean, lengths, order))
                self._keep()
            factor = printer.cholesky(scatter.term).attribute(".T")
        else:
            # Beside the design, the targets factor into the coefficients and a root of the scatter.
            beside = [part._replace(design=(*part.design, part.target)) for part in blocks]
            singular = f"there is no {self.problem.goal}: a column is constant, or depends on the others"
            _, factor = function.factor(
                "QR", function.assign("A", printer.designs(beside, [*lengths, order])), singular
            )
            if layout:
                k = self.names.size(sum(lengths, Size()))
                self._unstack(layout, Code(f"np.linalg.solve({factor.text}[:{k}, :{k}], {factor.text}[:{k}, {k}:])"))
                factor = function.assign("root", factor.attribute(f"[{k}:, {k}:]"))
        count = printer.code(steps.likelihood.count.term())
        if steps.likelihood.is_precision:
            self.values[steps.symbol] = count.times(
                "*", by_factor(factor.attribute(".T"), printer.code(build.identity(order)))
            )
        else:
            self.values[steps.symbol] = factor.attribute(".T").times("@", factor).times("/", count)

    def _closed_form(self, steps: MethodSteps) -> list[Code]:
        """It holds where the equations are singular, as for a kernel; or it solves from each side in turn."""
        step = steps.done["closed form"]
        self.function.explain(f"Step {step.number}: {step.statement}", numbers([step, steps.done["optimal"]]))
        return list(map(self.function.value, self.problem.solution))

    def _two_sided(self, steps: TwoSidedSteps) -> None:
        function, lowered = self.function, Sandwiches(self.problem, steps)
        self._explain(steps, ", by QR")
        self._unstack(lowered.layout, sandwiched_minimum(function, lowered))
