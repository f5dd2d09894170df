"""What a script starts from: a derivation that can state problems, or one call that solves one."""

from collections.abc import Callable
from typing import Any

import derive
from derive import operators as ops
from derive.derivation.exports import Export, Parameter, Routine
from derive.derivation.ledger import Formulas, Ledger
from derive.derivation.vocabulary import expression, listed
from derive.notation import Formula, Scope, read, to_sympy, unicode
from derive.optimise.optimisation import Optimisation
from derive.optimise.proposals import differentiated, expanded, simplified
from derive.report.account import DerivationAccount
from derive.terms import InputError, Op, Statement, Term, build
from derive.terms.binding import transform, unfold
from derive.terms.statement import equal


class Derivation(Ledger):
    """`given` declares symbols and states what holds throughout. Its order is the order of a solver's parameters."""

    def __init__(self, title: str, about: str = "", given: Formulas = ()) -> None:
        super().__init__(title, about, given)
        self.problems: list[Optimisation] = []

    def minimize(self, objective: Formula, over: Formulas, subject_to: Formulas = (), **options: Any) -> Optimisation:
        """State a problem. The result's methods add the steps; `options` are `name`, `function` and `parameters`."""
        self.problems.append(Optimisation(self, "min", objective, over, listed(subject_to), **options))
        return self.problems[-1]

    def maximize(self, objective: Formula, over: Formulas, subject_to: Formulas = (), **options: Any) -> Optimisation:
        self.problems.append(Optimisation(self, "max", objective, over, listed(subject_to), **options))
        return self.problems[-1]

    def diff(self, formula: Formula, by: Formula) -> Any:
        """The gradient or the Jacobian, in SymPy. Like `expand` and `simplify` it only proposes: a step checks it."""
        reading = self.vocabulary.read([formula, by])
        function, variable = map(expression, reading.items)
        return to_sympy(differentiated(function, variable, reading.scope), reading.scope)

    def expand(self, formula: Formula) -> Any:
        return self._rewritten(formula, expanded)

    def simplify(self, formula: Formula) -> Any:
        return self._rewritten(formula, simplified)

    def _rewritten(self, formula: Formula, change: Callable[[Term, Scope], Term]) -> Any:
        """An expression, or both sides of a relation."""
        reading = self.vocabulary.read([formula])
        (item,), scope = reading.items, reading.scope
        if isinstance(item, Term):
            return to_sympy(change(item, scope), scope)
        if len(item) > 1:
            raise InputError("give one expression or one relation, not a chain")
        return to_sympy(item[0].map(lambda side: change(side, scope)), scope)

    def solver(self, name: str = "solve", *, textbook: bool = False, portable: bool = False) -> Any:
        """A generated function, ready to call and to pickle. Its `source` is its standalone module."""
        return derive.generated_function(self, name, textbook, portable)

    @property
    def functions(self) -> list[str]:
        return [*(problem.function for problem in self.problems if problem.function), *super().functions]

    @property
    def problem(self) -> Optimisation | None:
        """The problem that `solve` solves."""
        return min(self.problems, key=lambda problem: problem.function != "solve", default=None)

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """The parameters of `solve`."""
        functions: list[Routine | Export] = [*self.routines, *self.exports]
        if solve := next((function for function in functions if function.name == "solve"), None):
            return solve.parameters
        return self.problem.parameters if self.problem else ()

    @property
    def solution(self) -> Any:
        """The closed form as a SymPy expression, or a tuple of them for several unknowns. None where there is none."""
        if self.problem is None or not self.problem.solution:
            return None
        values = tuple(to_sympy(transform(unfold(value), _as_trace), self.scope) for value in self.problem.solution)
        return values if len(values) > 1 else values[0]

    @property
    def conditions(self) -> tuple[Statement, ...]:
        """What must hold for the solution, and is not ensured by what is given."""
        if self.problem:
            return self.problem.conditions
        return tuple(dict.fromkeys(condition for step in self.steps for condition in step.conditions))

    @property
    def account(self) -> DerivationAccount:
        values = list(map(equal, self.problem.unknowns, self.problem.solution)) if self.problem else []
        problems = [problem.account for problem in self.problems]
        return super().account._replace(problems=problems, solution=values, conditions=self.conditions)


def minimize(objective: Formula, over: Formulas, given: Formulas = (), subject_to: Formulas = ()) -> Derivation:
    """Derive the minimiser of a quadratic, or of a negative Gaussian log-likelihood, and check each step."""
    derivation = Derivation("Minimisation", given=given)
    derivation.minimize(objective, over, subject_to).solve()
    return derivation


def maximize(objective: Formula, over: Formulas, given: Formulas = (), subject_to: Formulas = ()) -> Derivation:
    """Derive the maximiser of a concave quadratic, or of a Gaussian likelihood, and check each step."""
    derivation = Derivation("Maximisation", given=given)
    derivation.maximize(objective, over, subject_to).solve()
    return derivation


def written(formula: Formula) -> str:
    """The formula as the steps print it, for a sentence that must follow the objective."""
    return unicode(expression(read([formula]).items[0]))


def _as_trace(term: Term) -> Term:
    """‖r‖² as tr(rᵀr), which SymPy can evaluate."""
    match term:
        case Term(ops.power, [Term(ops.norm, [inside]), Term(Op.NUMBER, _, 2)]):
            return ops.trace(build.mul(build.transpose(inside), inside))
    return term
