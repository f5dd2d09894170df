"""One relation of a student's text, tried as an identity and then at the optimum."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from derive.derivation.vocabulary import statements
from derive.exact import small_witness
from derive.exercises.demands import visible
from derive.exercises.marking import decided
from derive.exercises.written.goals import Goal
from derive.notation import Reading, Readings
from derive.prover.verdict import Verdict
from derive.prover.weighing import Posed, weigh
from derive.report.symbols import symbols_of
from derive.terms import Op, Relation, Statement, Term, build
from derive.terms.binding import substitute
from derive.terms.chance import MOMENTS
from derive.terms.statement import equal

_MOST_RIVALS = 4


@dataclass(frozen=True)
class Tried:
    verdict: Verdict
    goal: Goal | None = None  # None if it was tried as an identity

    @property
    def is_proved(self) -> bool:
        return self.verdict.verdict == "proved"

    @property
    def is_false(self) -> bool:
        return self.verdict.verdict == "refuted"

    def doubted(self, remark: str) -> "Tried":
        return replace(self, verdict=Verdict("unknown", self.verdict.statement, remark))


@dataclass
class Premises:
    """What a line may rest on."""

    facts: Sequence[Statement]
    regular: Sequence[Statement]  # under which the derivation has its closed forms
    laws: Sequence[Statement]  # what its steps take to be random
    goals: Sequence[Goal]
    estimates: dict[Term, Term]  # the unknown of each estimate
    solutions: dict[Term, Term]  # the closed form of each unknown
    own: Goal | None = None  # of the objective that the student states
    rivals: list[Goal] = field(default_factory=list)  # of other formulas in the text that might be one
    supposed: list[Statement] = field(default_factory=list)

    def claim(self, reading: Reading) -> Statement:
        """With w for ŵ, unless the line has both. A moment is about ŵ as a function of the data."""
        (claim,) = statements(reading.items[0])
        written = symbols_of(claim.sides)
        if has_moments(claim):
            values = {hat: self.solutions.get(unknown, hat) for hat, unknown in self.estimates.items()}
        else:
            values = {hat: w for hat, w in self.estimates.items() if w not in written or {hat, w} == {*claim.sides}}
        return _at(claim, values)

    def tried(self, found: Readings, *, is_identity: bool = False, labels: Collection[str] = ()) -> Tried:
        claim = self.claim(found.first)
        plain = Tried(self.under(found, ()))
        unknowns = {self.estimates.get(each, each) for each in symbols_of(claim.sides)}
        goals = [goal for goal in self.goals if unknowns & {*goal.unknowns}]
        goals = [goal for goal in goals if not goal.labels.isdisjoint(labels)] or goals
        if plain.is_proved or is_identity or not goals or has_moments(claim):
            return plain
        ours = _best([self._at_optimum(found, goal) for goal in goals])
        own, unknowns = self.own, unknowns & {each for goal in goals for each in goal.unknowns}
        for rival in self.rivals[-_MOST_RIVALS:] if ours.is_false else ():
            if self._at_optimum(found, rival).is_proved:
                return ours.doubted(f"it holds at {rival.says}, which is not the derivation's objective")
        if own is None or not unknowns <= {*own.unknowns} or ours.verdict.verdict == "unknown":
            return ours
        theirs = self._at_optimum(found, own)
        if theirs.is_proved and not ours.is_proved:
            return theirs.doubted(f"it holds at {own.says}, which is not the derivation's objective")
        if own.is_whole and ours.is_proved and theirs.is_false:
            return ours.doubted(f"it holds for the derivation's objective, but not at {own.says}")
        if own.is_whole and ours.is_false and not theirs.is_false:
            return ours.doubted(f"it is false for the derivation's objective, and undecided at {own.says}")
        return ours

    def vanishes(self, term: Term) -> bool:
        """Whether it is zero at some optimum."""
        claim = equal(term, build.zero(term.shape))
        ends = (goal.equations for goal in (*self.goals, self.own) if goal and goal.equations)
        return any(decided([claim], [*self.facts, *self.regular, *each]).verdict == "proved" for each in ends)

    def under(self, found: Readings, more: Sequence[Statement]) -> Verdict:
        return weigh(found, partial(self._posed, more), lambda posed: decided(*posed))[1]

    def _at_optimum(self, found: Readings, goal: Goal) -> Tried:
        """A formula that the equations do not force may still be one optimum among several."""
        claim = self.claim(found.first)
        verdict = Verdict("unknown", claim, "the objective has corners, so no equation marks its optimum")
        verdict = self.under(found, goal.equations) if goal.equations else verdict
        is_formula = (claim.left,) == goal.unknowns and claim.left not in symbols_of([claim.right])
        if verdict.verdict != "proved" and goal.optimiser and is_formula and claim.relation is Relation.EQUAL:
            best = decided([equal(goal.optimiser, claim.right)], self._posed((), found.first).facts)
            verdict = verdict if best.verdict == "refuted" and goal.equations else best
        return Tried(verdict, goal)

    def _posed(self, more: Sequence[Statement], reading: Reading) -> Posed:
        claim, stated = self.claim(reading), [*reading.scope.facts, *self.supposed]
        is_special = self.supposed and not small_witness([*stated, *self.regular])
        apart = {w: hat for hat, w in self.estimates.items() if hat in symbols_of(claim.sides)}
        facts = [*stated, *(self.laws if has_moments(claim) else () if is_special else self.regular)]
        return Posed([claim], list(dict.fromkeys([*facts, *(_at(each, apart) for each in (*facts, *more))])))


def has_moments(claim: Statement) -> bool:
    return claim.relation is Relation.DISTRIBUTED or any(node.op in MOMENTS for node in claim.walk())


def is_derivative(term: Term) -> bool:
    return any(node.op is Op.DERIVATIVE for node in term.walk())


def averaged(claim: Statement) -> set[Term]:
    """What is written inside a moment, or is said to have a distribution."""
    moments = [node for node in claim.walk() if node.op in MOMENTS]
    moments += [claim.left] if claim.relation is Relation.DISTRIBUTED else []
    return {part for moment in moments for part in visible(moment)}


def _best(trials: Sequence[Tried]) -> Tried:
    """Where a derivation has several problems, a line may be about any of them."""
    return min(trials, key=lambda tried: ("proved", "unknown", "refuted").index(tried.verdict.verdict))


def _at(statement: Statement, values: dict[Term, Term]) -> Statement:
    return statement.map(lambda side: substitute(side, values))
