"""Points that meet the hypotheses, built symbol by symbol."""

from collections.abc import Sequence
from contextlib import suppress
from random import Random

from flint import fmpq_mat

from derive.arithmetic.limits import Budget, NoValue
from derive.exact.evaluating.judge import is_true
from derive.exact.evaluating.point import Point
from derive.exact.sampling.constraints import Assignment, Constraints, Settings, Sizes
from derive.exact.sampling.draws import Draws
from derive.exact.sampling.plan import Planner
from derive.exact.sampling.proposals import Builder
from derive.exact.sampling.requirements import Requirements
from derive.exact.sampling.sizing import Sizing
from derive.terms import Relation, Statement, Term
from derive.terms.binding import size_names

_MOST_PLANS = 12


class Group:
    """Symbols that hypotheses tie together, with the plans tried for them and how well each has done."""

    def __init__(self, problem: Constraints, symbols: list[Term], hypotheses: list[Statement]) -> None:
        self.symbols, self.hypotheses = symbols, hypotheses
        self.size_names = size_names([*symbols, *(side for hypothesis in hypotheses for side in hypothesis.sides)])
        self.planner = Planner(problem, symbols, hypotheses)
        self.has_choice = len(symbols) > 1 and any(h.relation is not Relation.UNEQUAL for h in hypotheses)
        self.plans: list[list[Requirements]] = []
        self.scores: list[float] = []
        self.spare: dict[tuple[int, ...], Settings] = {}  # examples to use again, by sizes

    def choose(self, random: Random, budget: Budget) -> int:
        """Mostly a plan that has worked; a new one at times, and more often while none works well."""
        is_open = self.has_choice and len(self.plans) < _MOST_PLANS
        if not self.plans or (is_open and random.random() < 0.05 + (1 - max(self.scores)) ** 2):
            self.plans.append(self.planner.plan(random, min(len(self.plans), 7), budget))
            self.scores.append(0.6)
            return len(self.plans) - 1
        return random.choices(range(len(self.plans)), [0.01 + score**2 for score in self.scores])[0]

    def plan_behind(self, settings: Settings) -> list[Requirements]:
        """The plan that set the symbols in this order."""
        order = [symbol for symbol in settings if symbol in self.symbols]
        return next(plan for plan in self.plans if [step.symbol for step in plan] == order)

    def sample(self, start: Point, draws: Draws) -> tuple[Point, Settings] | None:
        chosen = self.choose(draws.random, start.budget)
        found = follow(self.plans[chosen], start, draws, {})
        # Zero meets many hypotheses, and tests few claims.
        reward = 0 if found is None else 1 if all(found[1].values()) else 0.4
        self.scores[chosen] += (reward - self.scores[chosen]) / 3
        return found


def follow(plan: Sequence[Requirements], point: Point, draws: Draws, old: Settings) -> tuple[Point, Settings] | None:
    """Set each symbol in turn. Old values are kept as far as the hypotheses allow."""
    settings: Settings = {}
    for step in plan:
        found = _take(step, point, draws, list(settings), old.get(step.symbol))
        if found is None:
            return None
        point, settings[step.symbol] = found
    return point, settings


def _take(
    step: Requirements, point: Point, draws: Draws, earlier: list[Term], old: fmpq_mat | Term | None
) -> tuple[Point, fmpq_mat | Term] | None:
    with suppress(NoValue):
        for move in Builder(step, point, draws, earlier).moves(old):
            with suppress(NoValue):
                point.budget.spend(4)
                setting = move()
                candidate = point.with_symbol(step.symbol, setting)
                if all(is_true(candidate, check) for check in step.checks):
                    return candidate, setting
    return None


class Sampler:
    def __init__(self, problem: Constraints, budget: Budget) -> None:
        self.problem, self.budget, self.random = problem, budget, Random(0)
        self.sizing = Sizing(problem, budget)
        self.groups = _groups(problem)
        involved = set(problem.needs([*problem.terms, *problem.model.parameters]))
        self.active = [group for group in self.groups if not involved.isdisjoint(group.symbols)]
        self.idle = [group for group in self.groups if involved.isdisjoint(group.symbols)]

    def draws(self, entries: tuple[int, ...], wildness: float) -> Draws:
        has_grams = any(step.grams for group in self.groups for plan in group.plans for step in plan)
        return Draws(
            self.random, entries, wildness, (self.problem.has_roots or has_grams) and self.random.random() < 0.5
        )

    def sample(self, sizes: Sizes, draws: Draws, tries: int = 2) -> tuple[Point, Assignment] | None:
        """A point for the terms, and an example that also covers the symbols that do not bear on them."""
        point = self.problem.origin(sizes, self.budget)
        settings: Settings = {}
        for group in self.active:
            found = next(filter(None, (group.sample(point, draws) for _ in range(tries))), None)
            if found is None:
                return None
            point = found[0]
            settings |= found[1]
        for group in self.idle:
            if (spare := self._spare(group, sizes, draws)) is None:
                return None
            settings |= spare
        return point, Assignment(sizes, settings)

    def _spare(self, group: Group, sizes: Sizes, draws: Draws) -> Settings | None:
        key = tuple(sizes[name] for name in group.size_names)
        for _ in range(4):
            if key not in group.spare and (found := group.sample(self.problem.origin(sizes, self.budget), draws)):
                group.spare[key] = found[1]
        return group.spare.get(key)


def _groups(problem: Constraints) -> list[Group]:
    """The connected parts of the graph in which each hypothesis joins its symbols."""
    needs = {hypothesis: problem.needs_of(hypothesis) for hypothesis in problem.hypotheses}
    label = {symbol: place for place, symbol in enumerate(problem.symbols)}
    for symbols in needs.values():
        joined = {label[symbol] for symbol in symbols}
        label = {symbol: min(joined) if mark in joined else mark for symbol, mark in label.items()}
    return [
        Group(
            problem,
            [symbol for symbol in problem.symbols if label[symbol] == mark],
            [hypothesis for hypothesis, symbols in needs.items() if symbols and label[symbols[0]] == mark],
        )
        for mark in dict.fromkeys(label.values())
    ]
