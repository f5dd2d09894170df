"""An order in which to set the symbols. Each hypothesis falls to the last of its symbols, which is built to meet it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat
from operator import itemgetter
from random import Random

from derive import operators as ops
from derive.arithmetic.limits import Budget
from derive.exact.evaluating.inspection import both_ways, degree, difference, free, uses
from derive.exact.sampling.constraints import Constraints
from derive.exact.sampling.requirements import Requirements, step_for
from derive.terms import Op, Relation, Statement, Term
from derive.terms.chance import MOMENTS

_MOST_JOINED = 12  # equations; solving them together costs their cube


class Planner:
    """Plans for some symbols, and for the hypotheses that they must meet."""

    def __init__(self, problem: Constraints, symbols: Sequence[Term], hypotheses: Sequence[Statement]) -> None:
        self.symbols, self.parameters = symbols, problem.model.parameters
        self.needs = {hypothesis: frozenset(problem.needs_of(hypothesis)) for hypothesis in hypotheses}
        shared = (each for each, needs in self.needs.items() if len(needs) > 1 and each.relation is Relation.EQUAL)
        self._equations = {each: _bands(each) for each in shared if each.left.op is not ops.rank}

    def plan(self, random: Random, noise: float, budget: Budget) -> list[Requirements]:
        steps = self._in_order(random, noise, budget)
        # Two equations often yield one at a time, so only the second plan joins those.
        is_crowded = noise < 2 and any(sum(map(self._equations.get, step.checks, repeat(0))) > 1 for step in steps)
        if unknowns := self._system_unknowns(3 - noise) if is_crowded else []:
            steps = self._in_order(random, noise, budget, unknowns)
        if unknowns or (noise and random.random() < 0.6):
            return [_looking_ahead(step, steps[k + 1 :]) for k, step in enumerate(steps)]
        return steps

    def _in_order(self, random: Random, noise: float, budget: Budget, last: Sequence[Term] = ()) -> list[Requirements]:
        """From the end backwards, take the symbol that can most easily meet all that is still asked of it."""
        left, pending, steps = list(self.symbols), dict(self.needs), []
        guides: list[Statement] = []
        jitter = {symbol: noise * random.random() - place / 1000 for place, symbol in enumerate(left)}
        options: dict[Term, tuple[float, Requirements]] = {}
        while left:
            for symbol in (symbol for symbol in left if symbol not in options):
                option = self._option(symbol, pending, guides)
                budget.spend(6 * max(len(option.checks) - 3, 0))
                options[symbol] = self._difficulty(option, guides) + jitter[symbol], option
            _, step = min(map(options.__getitem__, [s for s in left if s in last] or left), key=itemgetter(0))
            left.remove(step.symbol)
            for symbol in frozenset().union(*(self.needs[each] for each in (*guides, *step.checks))):
                options.pop(symbol, None)
            guides = [g for g in (*guides, *step.checks) if any(part in left for part in _optimal_parts(g))]
            for check in step.checks:
                del pending[check]
            steps.append(step)
        return steps[::-1]

    def _system_unknowns(self, fewest: float) -> list[Term]:
        """Symbols in which several equations are jointly linear, and which must be solved for together."""
        equations = self._equations
        is_system = fewest <= sum(equations.values()) <= _MOST_JOINED
        if not is_system or any(uses(each.sides, Op.TUPLE, *MOMENTS) for each in equations):
            return []
        bound = {symbol for each, needs in self.needs.items() if each not in equations for symbol in needs}
        counts = {s: sum(k for each, k in equations.items() if s in self.needs[each]) for s in self.symbols}
        unknowns: list[Term] = []
        for symbol in sorted((s for s in self.symbols if s not in bound), key=lambda s: -counts[s]):
            degrees = dict.fromkeys((*unknowns, symbol), 1)
            unknowns += [symbol] * all(degree(difference(each), degrees) in (0, 1) for each in equations)
        return unknowns if sum(counts[unknown] > 1 for unknown in unknowns) >= fewest else []

    def _option(self, symbol: Term, pending: dict[Statement, frozenset[Term]], guides: list[Statement]) -> Requirements:
        checks = tuple(hypothesis for hypothesis, needs in pending.items() if symbol in needs)
        return self._step(symbol, checks, [guide for guide in guides if symbol in _optimal_parts(guide)])

    def _step(self, symbol: Term, checks: tuple[Statement, ...], guides: Sequence[Statement] = ()) -> Requirements:
        """A moment depends on the parameters of the noise unseen, so it cannot be solved for one of them."""
        solvable = (check for check in checks if symbol not in self.parameters or not uses(check.sides, *MOMENTS))
        return step_for(symbol, checks, (*solvable, *guides))

    def _difficulty(self, step: Requirements, guides: list[Statement]) -> float:
        """Only what involves other symbols counts, since the rest must be met in any order."""
        shared = self._step(step.symbol, tuple(check for check in step.checks if len(self.needs[check]) > 1))
        equations = [c for c in shared.checks if c.relation is Relation.EQUAL and c.left.op is not ops.rank]
        is_root = step.symbol.is_scalar and len(equations) == 1 and equations[0].left.is_scalar
        cost = (0.0 if is_root else 6.0) * len(shared.curved) + 2 * len(shared.grams) + 0.2 * len(shared.bounds)
        cost += sum(0.3 for c in shared.checks if c.relation is Relation.DISTRIBUTED and c.left != step.symbol)
        cost += sum(9 for g in guides if step.symbol in self.needs[g] and step.symbol not in _optimal_parts(g))
        if equations:
            is_curved = len(step.curved) + len(step.grams) > len(shared.curved) + len(shared.grams)
            cost += 4 * is_curved + 1.5 * (len(equations) - 1) + (0 if shared.definitions or step.optimum else 0.7)
            cost += 0.8 * bool(step.sign) + 0.4 * step.is_symmetric + 2 * step.is_diagonal + 0.5 * bool(step.rank)
            cost += sum(3 for e in equations if _freedom(e.left) > _freedom(step.symbol))
        return cost


def _looking_ahead(step: Requirements, later: Sequence[Requirements]) -> Requirements:
    """The step, asked also to keep solvable the later equations that are jointly linear in it and the later symbols."""
    unknowns = dict.fromkeys((step.symbol, *(other.symbol for other in later)), 1)
    pending = [residual for other in later for residual in other.linear if degree(residual, unknowns) == 1]
    joined = [step.symbol]
    ahead: list[Term] = []
    while linked := [
        residual for residual in pending if residual not in ahead and not free(residual).isdisjoint(joined)
    ]:
        ahead += linked
        joined = [unknown for unknown in unknowns if any(unknown in free(residual) for residual in ahead)]
    return replace(step, linear=[*step.linear, *ahead], partners=joined[1:]) if ahead else step


def _bands(equation: Statement) -> int:
    """How many equations it stacks."""
    blocks = (node for node in equation.walk() if node.op is Op.BLOCK)
    return max((len(node.args) // node.data for node in blocks), default=1)


def _freedom(term: Term) -> int:
    """0 for a scalar, 1 for a vector and 2 for a matrix."""
    return sum(bool(size.names) or size.constant > 1 for size in term.shape)


def _optimal_parts(hypothesis: Statement) -> tuple[Term, ...]:
    """The unknowns in (a, b) = argmin f. Each is set from the optimum, so all come after the symbols of f."""
    for side, other in both_ways(hypothesis):
        if side.op is Op.TUPLE and other.op is Op.OPTIMUM:
            return side.args
    return ()
