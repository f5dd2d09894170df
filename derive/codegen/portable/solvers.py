"""The statements of a portable solver, from the same lowerings as the production form."""

from collections.abc import Sequence
from functools import reduce
from itertools import accumulate, pairwise

from derive.codegen.code import Binding, Code, call, joined
from derive.codegen.covariance_lowering import Scatter
from derive.codegen.expressions import is_matrix
from derive.codegen.lines import numbers, quoted
from derive.codegen.lowering import Definite, Stacked, lower
from derive.codegen.parts import Part
from derive.codegen.portable.function import Function
from derive.codegen.portable.printer import by_factor, concatenated, damping_blocks, design_matrix
from derive.codegen.two_sided_lowering import Sandwiches, SandwichTerms
from derive.notation import unicode
from derive.optimise.covariance.steps import CovarianceSteps
from derive.optimise.method import MethodSteps
from derive.optimise.optimisation import Optimisation
from derive.optimise.quadratic import layout as layouts
from derive.optimise.quadratic.layout import Layout
from derive.optimise.quadratic.steps import QuadraticSteps
from derive.optimise.two_sided.steps import TwoSidedSteps
from derive.optimise.variance import VarianceSteps
from derive.terms import ONE, Op, Shape, Size, Term, build

# With a column for each entry of a matrix unknown, the work grows as the cube of their number.
MOST_ENTRIES = 2500


class Solver:
    def __init__(self, problem: Optimisation, function: Function) -> None:
        self.problem, self.function, self.printer, self.names = problem, function, function.printer, function.names
        self.values: dict[Term, Code] = {}
        self.not_unique = f"the {problem.goal} is not unique, to within rounding"

    def results(self) -> list[Code]:
        last = self.problem.parts[-1]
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
        text = f"Step {stationary.number}: {stationary.statement}{how}. By step {optimal.number} that is optimal."
        self.function.explain(text, numbers([stationary, optimal, steps.done.get("closed form")]))

    def _quadratic(self, steps: QuadraticSteps) -> None:
        lowered, layout = lower(steps, self.problem.convexity), steps.quadratic.layout
        if isinstance(lowered, Stacked):
            self._explain(steps, ", by QR of the stacked squares")
            self._unstack(layout, self._stacked(lowered, layout, bool(steps.conditions)))
        else:
            self._explain(steps, ", by Cholesky")
            self._unstack(layout, self._definite(lowered, layout))

    def _feasible(self, constraints: Sequence[Part], lengths: Sequence[Size], columns: Size) -> tuple[Code, Code, Code]:
        """A basis of the constraints' rows, a point that meets them, and the projection on the moves that keep them."""
        function, printer = self.function, self.printer
        rows = printer.designs(constraints, lengths).attribute(".T")
        u, t = function.factor("UT", rows, "the constraints must be independent")
        start = u.times("@", call("np.linalg.solve", t.attribute(".T"), printer.targets(constraints, columns)))
        free = f"{printer.dense(build.identity(sum(lengths, Size()))).text} - {u.text} @ {u.text}.T"
        return u, function.assign("start", start), function.assign("free", Code(free, Binding.SUM))

    def _stacked(self, stacked: Stacked, layout: Layout, may_be_flat: bool) -> Code:
        function, printer, columns = self.function, self.printer, layout.columns
        lengths = list(map(layout.length, layout.oriented))
        blocks = [*stacked.blocks, *damping_blocks(stacked.damping, lengths)]
        blocks = blocks or [Part((None,) * len(lengths), build.zero(Shape(ONE, columns)))]
        a, b = function.assign("A", printer.designs(blocks, lengths)), printer.targets(blocks, columns)
        b, free, tilt = function.assign("b", b) if blocks[1:] else b, None, None
        if any(stacked.tilt):
            tilts = (t or build.zero(Shape(length, columns)) for t, length in zip(stacked.tilt, lengths, strict=True))
            tilt = printer.flat(layouts.joined([[each] for each in tilts]))
        if stacked.constraints:
            # The rows of U take up the directions that the constraints settle.
            u, start, free = self._feasible(stacked.constraints, lengths, columns)
            q, r = function.factor(
                "QR", concatenated([a.times("@", free), _as_large_as(a, f"{u.text}.T")]), self.not_unique
            )
            q, b = q.attribute(f"[: {a.text}.shape[0], :]"), joined([(False, b), (True, a.times("@", start))])
            tilt = tilt and free.times("@", tilt)
        else:
            q, r = function.factor("QR", a, self.not_unique)
        for block in blocks if may_be_flat else ():
            self._require_own_curvature(block, lengths, r, free)
        right = q.attribute(".T").times("@", b)
        if tilt:
            right = joined([(False, right), (False, call("np.linalg.solve", r.attribute(".T"), tilt))])
        solved = call("np.linalg.solve", r, right)
        return joined([(False, start), (False, free.times("@", solved))]) if free else solved

    def _require_own_curvature(self, block: Part, lengths: Sequence[Size], r: Code, free: Code | None) -> None:
        """A singular weight is raised by its rounding. Where the curvature is 1, that must give little of it."""
        printer, middle = self.printer, block.middle
        if middle is None or not printer.is_only_semidefinite(middle) or printer.is_projection(middle):
            return
        design = printer.scaled(block.scale, printer.dense(design_matrix(block, lengths)))
        turned = (design.times("@", free) if free else design).attribute(".T")
        moves = self.function.assign("moves", call("np.linalg.solve", r.attribute(".T"), turned).attribute(".T"))
        raised, own = printer.whitened(middle, moves), moves.times("*", printer.dense(middle).times("@", moves))
        self.function.require(f"(({raised.text}) ** 2 - {own.text}).sum() < 0.25", self.not_unique)

    def _definite(self, definite: Definite, layout: Layout) -> Code:
        function, printer = self.function, self.printer
        if not definite.constraints:
            return by_factor(printer.cholesky(definite.matrix), printer.flat(definite.target))
        a = function.assign("A", printer.dense(definite.matrix))
        u, start, free = self._feasible(definite.constraints, [definite.matrix.shape.rows], layout.columns)
        along = f"{free.text} @ {a.text} @ {free.text} + {_as_large_as(a, u.text).text} @ {u.text}.T"
        factor = function.assign(
            "L", call("cholesky", along, quoted(f"there is no one {self.problem.goal} within the constraints"))
        )
        right = free.times("@", joined([(False, printer.flat(definite.target)), (True, a.times("@", start))]))
        return joined([(False, start), (False, free.times("@", by_factor(factor, right)))])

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
        function, printer, scatter = self.function, self.printer, Scatter(self.problem, self.printer.algebra, steps)
        layout, order = scatter.mean and scatter.mean.quadratic.layout, steps.symbol.shape.rows
        lengths = list(map(layout.length, layout.oriented)) if layout else []
        for part in scatter.parts:
            self._explain(part)
        function.steps = numbers(step for part in scatter.parts for step in part.done.values())
        blocks = [*scatter.fitted, *(part._replace(design=(None,) * len(lengths)) for part in scatter.fixed)]
        if scatter.rest:
            if layout:
                absent = (None,) * len(lengths)
                self._unstack(layout, self._stacked(Stacked(tuple(scatter.fitted), absent, absent, ()), layout, True))
                self._keep()
            factor = printer.cholesky(scatter.term).attribute(".T")
        else:
            # Beside the design, the targets factor into the coefficients and a root of the scatter.
            beside = [part._replace(design=(*part.design, part.target)) for part in blocks]
            singular = f"there is no one {self.problem.goal}: a column is constant, or depends on the others"
            _, factor = function.factor(
                "QR", function.assign("A", printer.designs(beside, [*lengths, order])), singular
            )
            for block in beside:
                self._require_own_curvature(block, [*lengths, order], factor, None)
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

    def _two_sided(self, steps: TwoSidedSteps) -> None:
        function, printer, lowered = self.function, self.printer, Sandwiches(self.problem, steps)
        if self.problem.solution:
            step = steps.done["closed form"]
            function.explain(f"Step {step.number}: {step.statement}", numbers([step, steps.done["optimal"]]))
            self.values |= dict(zip(self.problem.unknowns, map(function.value, self.problem.solution), strict=True))
            return
        self._explain(steps, ", by QR with a column for each entry")
        layout = lowered.layout
        shape = [sum(map(layout.length, layout.oriented), Size()), layout.columns]
        count, sizes = self.names.size(shape[0] * shape[1]), ", ".join(map(self.names.size, shape))
        function.require(
            f"{count} <= {MOST_ENTRIES}", f"the portable form takes at most {MOST_ENTRIES} unknown entries"
        )
        units = function.assign("units", Code(f"np.eye({count}).reshape(-1, {sizes})"))
        images = [self._weighted(each, self._image(each, units)) for each in lowered.sandwiches]
        q, r = function.factor(
            "QR", concatenated([i.attribute(f".reshape({count}, -1).T") for i in images]), self.not_unique
        )
        targets = [
            self._weighted(each, printer.dense(each.target or build.zero(each.shape))) for each in lowered.sandwiches
        ]
        right = q.attribute(".T").times("@", concatenated([target.attribute(".ravel()") for target in targets]))
        if lowered.tilt:
            tilt = printer.code(lowered.tilt).attribute(".ravel()")
            right = joined([(False, right), (False, call("np.linalg.solve", r.attribute(".T"), tilt))])
        solved = call("np.linalg.solve", r, right)
        self._unstack(layout, solved if layout.columns == ONE else solved.attribute(f".reshape({sizes})"))

    def _image(self, sandwich: SandwichTerms, units: Code) -> Code:
        def product(a: Term, b: Term) -> Code:
            left, right = ([] if side.op is Op.IDENTITY else [self.printer.dense(side)] for side in (a, b))
            return reduce(lambda x, y: x.times("@", y), [*left, units, *right])

        terms = [product(*pair) for pair in sandwich.plain] + [product(*p).attribute(".mT") for p in sandwich.turned]
        return joined([(False, term) for term in terms]) if terms[1:] else terms[0]

    def _weighted(self, sandwich: SandwichTerms, array: Code) -> Code:
        """Transposed if its columns have a weight, which changes only the order of the entries."""
        printer = self.printer
        array = printer.whitened(sandwich.rows, array, definite=True)
        if sandwich.columns:
            array = printer.whitened(sandwich.columns, array.attribute(".mT"), definite=True)
        return printer.scaled(sandwich.scale, array)


def _as_large_as(matrix: Code, array: str) -> Code:
    return Code(f"np.max(abs({matrix.text})) * {array}", Binding.PRODUCT)
