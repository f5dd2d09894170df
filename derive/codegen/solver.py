"""The body of a solver: the call that the lowering chose, and the variance that follows from it."""

from collections.abc import Iterable, Sequence

from derive import operators as ops
from derive.codegen.blocks import part_code, target_code
from derive.codegen.body import Body, shaped
from derive.codegen.code import Code, call
from derive.codegen.convex import ConvexBody
from derive.codegen.covariance import CovarianceBody
from derive.codegen.lines import Line, code, comment, numbers, quoted
from derive.codegen.lowering import Definite, Stacked, conditions_to_guard, lower
from derive.codegen.parts import Part
from derive.codegen.production import Production
from derive.codegen.two_sided import TwoSidedBody
from derive.notation import unicode
from derive.optimise.algebra.expander import involves, involving
from derive.optimise.convex.steps import ConvexSteps
from derive.optimise.covariance.steps import CovarianceSteps
from derive.optimise.optimisation import Optimisation
from derive.optimise.quadratic.steps import QuadraticSteps
from derive.optimise.two_sided.steps import TwoSidedSteps
from derive.optimise.variance import VarianceSteps
from derive.prover.decide import follows
from derive.prover.products import Scale, Sum
from derive.terms import ONE, SCALAR, Op, Statement, Term, build
from derive.terms.statement import equal, nonnegative


def solver_body(problem: Optimisation, printer: Production) -> Body:
    if isinstance(last := problem.parts[-1], CovarianceSteps) and not last.likelihood.apart:
        return CovarianceBody(problem, printer, last)
    if isinstance(last, ConvexSteps):
        return ConvexBody(problem, printer, last)
    if isinstance(last, TwoSidedSteps):
        return TwoSidedBody(problem, printer, last)
    return SolverBody(problem, printer)


class SolverBody(Body):
    def __init__(self, problem: Optimisation, printer: Production) -> None:
        super().__init__(problem, printer)
        self.quadratic = next((part for part in problem.parts if isinstance(part, QuadraticSteps)), None)
        self.variance = next((part for part in problem.parts if isinstance(part, VarianceSteps)), None)
        last = problem.parts[-1]
        self.covariance = CovarianceBody(problem, printer, last) if isinstance(last, CovarianceSteps) else None
        self.lowered = lower(self.quadratic, problem.convexity) if self.quadratic else None
        self.noise, self.may_be_flat = self._noise_from_minimum(), bool(self.quadratic)

    def lines(self) -> list[Line]:
        lines = self._solve(self.quadratic) if self.quadratic else []
        lines += self._variance(self.variance) if self.variance else []
        lines += self.covariance.lines() if self.covariance else []
        if len(self.problem.unknowns) == 1:
            return lines
        return lines + code("return " + ", ".join(map(self._returned, self.problem.unknowns)), lines[-1].steps)

    @property
    def guarded(self) -> list[Statement]:
        return conditions_to_guard(self.problem)

    @property
    def middles(self) -> Iterable[Term | None]:
        squares = self.quadratic.quadratic.squares if self.quadratic else None
        return [square.middle for square in squares.squares] if squares else []

    @property
    def covariances(self) -> list[Term]:
        if not isinstance(self.lowered, Stacked) or self.variance or self.covariance:
            return []
        inverted = [b.middle.args[0] for b in self.lowered.blocks if b.middle and b.middle.op is ops.inverse]
        targets, others = self._targets_and_others()
        return [s for s in inverted if s.op is Op.SYMBOL and sum(involves(t, [s]) for t in targets + others) == 1]

    @property
    def unscanned(self) -> list[Term]:
        blocks = self.lowered.blocks if isinstance(self.lowered, Stacked) else ()
        return [block.bare_design for block in blocks[:1] if block.bare_design]

    @property
    def right_hand_sides(self) -> list[Term]:
        is_linear = not self.covariance and (self.noise or not self.variance)
        if not (self.quadratic and self.quadratic.quadratic.layout.columns == ONE and is_linear):
            return []
        targets, others = self._targets_and_others()
        sums = [self.printer.algebra.expand(target, lambda term: term.op is Op.ADD).products for target in targets]
        products = [product for each in sums for product in each]
        others += [factor for product in products for factor in product.factors[: -1 if product.word else None]]
        ends = {product.word[-1] for product in products if product.word}
        others += [end for end in ends if end.op is not Op.SYMBOL]
        many = {end for end in ends if end.op is Op.SYMBOL and not any(involves(other, [end]) for other in others)}
        for each in sums * len(sums):  # A target is made wholly of right-hand sides, or else holds none.
            words = [product.word for product in each if [letter.op for letter in product.word] != [Op.ONES]]
            if not all(word and word[-1] in many for word in words):
                many -= {word[-1] for word in words if word}
        return [symbol for _, symbol in self.problem.parameters if symbol in many]

    def _targets_and_others(self) -> tuple[list[Term], list[Term]]:
        assert self.lowered is not None
        parts = list(self.lowered.constraints)
        if isinstance(self.lowered, Stacked):
            parts += self.lowered.blocks
            targets, others = list(self.lowered.tilt), list(self.lowered.damping)
        else:
            targets, others = [self.lowered.target], [self.lowered.matrix]
        targets += [part.target for part in parts]
        others += [term for part in parts for term in (*part.design, part.scale, part.middle)]
        return list(filter(None, targets)), [*filter(None, others), *(self.noise or ())]

    def _solve(self, steps: QuadraticSteps) -> list[Line]:
        stationary, optimal = steps.done["stationary"], steps.done["optimal"]
        marks = numbers([stationary, optimal, steps.done.get("closed form")])
        if isinstance(self.lowered, Stacked):
            how, value = "are the normal equations of these blocks", self._stacked_call(steps, self.lowered)
        else:
            assert self.lowered is not None
            how, value = "is solved by factoring, which also tests its curvature", self._definite_call(self.lowered)
        with_limits = ", with the constraints," if self.problem.constraints else ""
        lines = comment(f"Step {stationary.number}: {stationary.statement}{with_limits} {how}.", (stationary.number,))
        lines += comment(f"Step {optimal.number}: any solution is a global {self.problem.goal}.", (optimal.number,))
        results = ", ".join(map(self.names.of, steps.unknowns))
        if len(self.problem.unknowns) == 1:
            return lines + code(f"return {self._shaped(steps.unknowns[0], value).text}", marks)
        if self.noise:
            results = f"({results})" if len(steps.unknowns) > 1 else results
            results += f", {self.names.of(_MINIMUM)}"
        return lines + code(f"{results} = {value.text}", marks)

    def _stacked_call(self, steps: QuadraticSteps, stacked: Stacked) -> Code:
        printer, layout, joint = self.printer, steps.quadratic.layout, len(steps.unknowns) > 1
        blocks = stacked.blocks
        if not (blocks or stacked.constraints or any(stacked.tilt)):
            z = next(iter(layout.oriented.values()))
            design = (build.identity(z.shape.rows), *[None] * (len(steps.unknowns) - 1))
            blocks = (Part(design, build.zero(z.shape), build.number(0)),)
        arguments = [self._parts(blocks)]
        if joint:
            arguments.append(f"sizes={_grouped(self.names.size(layout.length(u)) for u in steps.unknowns)}")
        if any(stacked.damping):
            arguments.append(f"damping={_grouped(printer.exact(d).text if d else '0.0' for d in stacked.damping)}")
        if any(stacked.tilt):
            arguments.append(f"tilt={_grouped(target_code(printer, t) if t else 'None' for t in stacked.tilt)}")
        if stacked.constraints:
            arguments.append(f"constraints={self._parts(stacked.constraints)}")
        return call(f"{'joint_' * joint}least_squares{'_minimum' if self.noise else ''}", *arguments)

    def _definite_call(self, definite: Definite) -> Code:
        printer, matrix = self.printer, definite.matrix
        scale = printer.algebra.expand(matrix).multiple_of_identity
        length = self.names.size(matrix.shape.rows) if scale else ""
        with printer.exactly(matrix):
            square = printer.code(scale.term()).times("*", call("np.ones", length)) if scale else printer.square(matrix)
        arguments = [square.text, target_code(printer, definite.target)]
        if definite.constraints:
            arguments.append(f"constraints={self._parts(definite.constraints)}")
        solved = call("solve_definite", *arguments, f"name={quoted(unicode(matrix))}")
        assert self.quadratic is not None
        if len(lengths := [self.quadratic.quadratic.layout.length(u) for u in self.quadratic.unknowns]) == 1:
            return solved
        ends = (self.names.size(sum(lengths[1:k], lengths[0])) for k in range(1, len(lengths)))
        return call("np.split", solved, f"[{', '.join(ends)}]")

    def _parts(self, parts: Sequence[Part]) -> str:
        return f"[{', '.join(part_code(self.printer, part) for part in parts)}]"

    def _shaped(self, unknown: Term, solved: Code) -> Code:
        if not self.quadratic or unknown not in self.quadratic.unknowns:
            return solved
        return shaped(self.quadratic.quadratic.layout, unknown, solved)

    def _returned(self, unknown: Term) -> str:
        name = Code(self.names.of(unknown))
        return (name if self.variance and not self.noise else self._shaped(unknown, name)).text

    def _noise_from_minimum(self) -> tuple[Term, Term] | None:
        """The variance as a quotient, with the blocks' minimum and any constant on top. The kernel confirms it."""
        if not (self.variance and self.quadratic and isinstance(self.lowered, Stacked)) or any(self.lowered.tilt):
            return None
        variance, quadratic, algebra = self.variance.variance, self.quadratic.quadratic, self.printer.algebra
        assert quadratic.squares is not None
        share = abs(quadratic.factor) / Scale.of(2) / Scale.of(variance.symbol) ** variance.exponent
        whole = (variance.weight / share).term()
        spread = algebra.expand(whole, involving(quadratic.unknowns)).products
        opened = algebra.expand(whole, lambda term: term.op is Op.ADD and term.is_scalar).products
        constant = (p for p in opened if p in spread and not any(involves(f, quadratic.unknowns) for f in p.factors))
        for rest in (Sum(SCALAR), Sum.of(SCALAR, constant)):
            claim = equal(whole, build.add(quadratic.squares.value(quadratic.layout), rest.term()))
            if follows(claim, algebra.facts):
                return (Sum.letter(_MINIMUM) + rest).term(), (variance.count / share).term()
        return None

    def _variance(self, steps: VarianceSteps) -> list[Line]:
        variance, printer, lines = steps.variance, self.printer, []
        stationary, marks = steps.done["stationary"], numbers(steps.done.get(r) for r in ("stationary", "optimal"))
        number = Scale.of(abs(variance.weight.number))
        total, count = self.noise or ((variance.weight / number).term(), (variance.count / number).term())
        source = ", from the precise residual" if self.noise else ""
        if self.quadratic and self.noise and self.quadratic.quadratic.layout.columns != ONE:
            lines += code(f"{self.names.of(_MINIMUM)} = {self.names.of(_MINIMUM)}.sum()", marks)
        for unknown in self.quadratic.unknowns if self.quadratic and not self.noise else ():
            name = Code(self.names.of(unknown))
            lines += (
                code(f"{name.text} = {self._shaped(unknown, name).text}") if self._shaped(unknown, name) != name else []
            )
        lines += comment(f"Step {stationary.number}: {stationary.statement}{source}.", (stationary.number,))
        if not follows(
            nonnegative(total),
            [*printer.algebra.facts, *(self.quadratic.convexity if self.quadratic else ()), nonnegative(_MINIMUM)],
        ):
            message = f"there is no {self.problem.goal}, as {unicode(variance.weight.term())} is negative"
            lines += code(f"require({printer.exact(total).text} >= 0, {quoted(message)})", marks)
        value = call("noise_variance", printer.exact(total), printer.code(count))
        value = call("np.reciprocal", value) if variance.exponent > 0 else value
        if (k := abs(variance.exponent)) > 1:
            value = call("np.sqrt", value) if k == 2 else call("np.power", value, f"1 / {k}")
        head = f"{self.names.of(variance.symbol)} =" if self.quadratic else "return"
        return lines + code(f"{head} {value.text}", marks)


_MINIMUM = build.symbol("minimum ")  # The space keeps it apart from any symbol of the user's.


def _grouped(items: Iterable[str]) -> str:
    first, *rest = items
    return f"({', '.join([first, *rest])})" if rest else first
