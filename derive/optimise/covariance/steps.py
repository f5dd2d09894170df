"""The steps for a covariance or a precision matrix, with the other unknowns held fixed."""

from collections.abc import Sequence

from derive.derivation.step import Step
from derive.notation import describe, unicode
from derive.optimise.algebra.expander import Expander
from derive.optimise.covariance.likelihood import Likelihood
from derive.optimise.covariance.mean import mean_curvature
from derive.optimise.method import MethodSteps, WorkingProblem
from derive.optimise.quadratic.curvature import curvature_of
from derive.optimise.quadratic.steps import QuadraticSteps
from derive.optimise.quadratic.system import Quadratic
from derive.terms import InputError, Statement, Term, build
from derive.terms.statement import equal, positive


def covariance_methods(problem: WorkingProblem, facts: Sequence[Statement], found: Sequence[Term]) -> list[MethodSteps]:
    """The steps for the mean, if it is unknown, and then those for the one covariance among the unknowns."""
    objective, (symbol, *more) = problem.function.args[0], found
    if more:
        names = " and ".join(map(unicode, found))
        raise InputError(f"there is no closed form for two unknown covariances, {names}", objective.span)
    domain = Expander([positive(symbol)])
    if limit := next((each for each in problem.constraints if not domain.holds(each)), None):
        why = f"a likelihood with the unknown covariance {unicode(symbol)} takes no constraints"
        raise InputError(f"there is no closed form subject to {describe(limit)}: {why}", limit.left.span)
    problem, means = problem._replace(constraints=()), [u for u in problem.unknowns if u != symbol]
    likelihood = Likelihood(Expander(facts, means), objective, problem.sign, symbol, means)
    if not means:
        return [CovarianceSteps(problem, likelihood, ())]
    name = problem.derivation.vocabulary.reserve
    if likelihood.apart:
        curvature = curvature_of(Quadratic(likelihood.algebra, objective, problem.sign, means, (), name))
    else:
        curvature = mean_curvature(likelihood, objective, name)
    mean = QuadraticSteps(problem, curvature)
    return [mean, CovarianceSteps(problem, likelihood, mean.convexity)]


class CovarianceSteps(MethodSteps):
    def __init__(self, problem: WorkingProblem, likelihood: Likelihood, weights: Sequence[Statement]) -> None:
        """`weights` are the conditions on the weights of the squares."""
        self.likelihood, self.symbol = likelihood, likelihood.symbol
        super().__init__(problem, likelihood.algebra, [self.symbol], (*weights, *likelihood.needs))
        self.conditions = (positive(likelihood.scatter.term()),)

    def gradient(self, formulas: Sequence[Term] | None, reason: str) -> Step:
        derivative = build.derivative(self.problem.function, self.symbol)
        claims = self.paired([derivative], formulas or [self.likelihood.gradient])
        default = f"Differentiate with respect to {unicode(self.symbol)}: d log det A = tr(A⁻¹dA), and "
        default += "d(A⁻¹) = −A⁻¹(dA)A⁻¹."
        return self.add("gradient", claims, reason or default, self.convexity, found=[claims[0].right])

    def collected(self, gradients: Sequence[Term]) -> Sequence[Statement]:
        self.derivation.check([equal(gradients[0], self.likelihood.gradient)], self.convexity)
        return [equal(*self.likelihood.equation)]

    def stationary(self, claims: Sequence[Statement] | None, reason: str) -> Step:
        default = "Set the gradient to zero"
        default += "." if self.likelihood.is_precision else f", and multiply by {unicode(self.symbol)} on both sides."
        self.vanishing()  # Adds the gradient's step. In the factored form, an example of the hypothesis can be found.
        given = [equal(self.likelihood.gradient, build.zero(self.symbol.shape)), *self.convexity]
        step = self.add("stationary", claims or [equal(*self.likelihood.equation)], reason or default, given)
        if step.claims[0].left == self.symbol and self.symbol not in step.claims[0].right.walk():
            self.assignments = [step.claims[0].sides]
        return step

    def optimal(self, reason: str) -> Step:
        other = build.symbol(self.derivation.vocabulary.unused("T", "V", "U"), *self.symbol.shape)
        domain, excess = [positive(other), *self.convexity], self.likelihood.excess(other)
        claims = [equal(self.problem.change_at({self.symbol: other}), excess), self.never_better(excess)]
        default = f"No other positive definite {unicode(other)} does better, since log det A ≤ tr(A − I) for a "
        default += f"product A of two positive definite matrices. So this is the global {self.problem.goal}"
        default += ": the best value of the rest did not depend on it." if self.likelihood.means else "."
        return self.add("optimal", claims, reason or default, [*self.equations, *domain], {claims[-1]: domain})

    def closed_form(self, formulas: Sequence[Term] | None, reason: str, given: Sequence[Statement]) -> Step:
        claims = self.paired(self.unknowns, formulas or [self.likelihood.solution])
        hypotheses = [*self.equations, *self.convexity, *given]
        default = "Invert both sides." if self.likelihood.is_precision else "Solve the equation."
        step = self.add("closed form", claims, reason or default, hypotheses, found=[claims[0].right])
        self.assignments, self.conditions = [claims[0].sides], (*self.conditions, *given, *step.conditions)
        return step
