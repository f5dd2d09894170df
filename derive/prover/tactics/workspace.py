"""What is known while one goal is being proved, and the few operations from which all tactics are made."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from derive.kernel.inference import instance
from derive.kernel.letters import value_of
from derive.kernel.normal_form import Fact, FactKind, Normaliser
from derive.kernel.polynomial import Atom, Letter, Polynomial, Word
from derive.kernel.renaming import remade
from derive.operators import Operator
from derive.prover.search.completion import Completion
from derive.prover.search.inferences import Applied, Combined, Congruent, Given, Inference, Row, Supposed
from derive.terms import AnyOp, Size
from derive.terms.rule import Rule

T = TypeVar("T")
_DEEPEST_GOAL = 14
_LAST_GENERATION = 10  # a letter's relations bring in other letters, and theirs yet others


class Tactics(NamedTuple):
    goals: Mapping[FactKind, Sequence[Callable[[Workspace, Fact], Inference | None]]]  # each tries to show a fact
    letters: Mapping[AnyOp, Sequence[Callable[[Workspace, Letter], None]]]  # each learns relations of a letter
    parts: Callable[[Workspace, Polynomial], list[Word | Atom]]  # those of a value that a law may fit
    rewrite: Callable[[Workspace, Word | Atom], None]  # learns what the laws say of such a part
    consequences: Callable[[Workspace, Inference], None]  # of a fact that is not an equation


class Workspace:
    def __init__(self, goal: Polynomial, reader: Normaliser, tactics: Tactics) -> None:
        self.goal, self.algebra, self.tactics = goal, reader.algebra, tactics
        self.written = reader.known  # the terms of the problem, with their values
        self.sums = list(self.algebra.sums)
        self.equations = Completion(self.algebra)
        self.known: dict[Fact, Inference] = {}  # what tactics look through
        self.supposed: list[Fact] = []
        self.generations: dict[Letter, int] = {}
        self.operators = dict.fromkeys(term.op for term in self.written if isinstance(term.op, Operator))
        self.by_cases: Callable[[Fact], Inference | None] = lambda _: None  # starts afresh in each case
        self.depth = 0
        self.effort = 0  # how many moves a search for a sum of squares may make
        self._generation = 0
        self._parts: dict[Word | Atom, int] = {}  # with their generations
        self._shown: dict[Fact, Inference] = {}
        self._failed: dict[Fact, int] = {}
        self._instances: dict[object, tuple[list[Fact], Fact]] = {}

    def show(self, kind: FactKind, value: Polynomial) -> Inference | None:
        fact = Fact(kind, value)
        if fact in self._shown:
            return self._shown[fact]
        if value.constant is not None:
            return Inference(fact) if fact.is_evident else None
        if self._failed.get(fact, -1) >= self.effort or self.depth > _DEEPEST_GOAL:
            return None
        self._failed[fact] = 1 << 10  # while it is being tried, so that no proof goes in a circle
        self.algebra.spend(10)
        self.meet(value)
        self.depth += 1
        step = first(tactic(self, fact) for tactic in self.tactics.goals[kind])
        self.depth -= 1
        self._failed[fact] = self.effort
        return self.keep(step)

    def keep(self, step: Inference | None) -> Inference | None:
        """Remember a step, so that `show` finds it."""
        return step and self._shown.setdefault(step.fact, step)

    @contextmanager
    def limited(self, effort: int) -> Iterator[None]:
        before, self.effort = self.effort, min(self.effort, effort)
        yield
        self.effort = before

    def use(self, rule: Rule, **values: Polynomial | Size) -> Inference | None:
        """The rule's conclusion at these values, if what it needs can be shown."""
        key = (rule, *values.items())
        if key not in self._instances:
            self.algebra.spend(30)
            reader = instance(rule, self.algebra, values)
            self._instances[key] = [reader.fact(need) for need in rule.needs], reader.fact(rule.gives)
        needs, gives = self._instances[key]
        if gives in self._shown:
            return self._shown[gives]
        premises = []
        for need in needs:
            if not (premise := self.show(*need)):
                return None
            premises.append(premise)
        return self.keep(Applied(gives, premises, rule, values))

    def learn(self, step: Inference | None) -> bool:
        """Add a fact to those that tactics look through. Whether there was one."""
        if step and step.fact not in self.known:
            self.known[step.fact] = step
            self.keep(step)
            if step.fact.kind is FactKind.ZERO:
                self.equations.add(Row(step))
                self.meet(step.value)
            else:
                self.tactics.consequences(self, step)
        return step is not None

    def facts(self, *kinds: FactKind) -> list[Inference]:
        return [step for fact, step in self.known.items() if fact.kind in kinds]

    def hypotheses(self, *kinds: FactKind) -> list[Inference]:
        return [step for step in self.facts(*kinds) if isinstance(step, Given | Supposed)]

    def letters(self, *kinds: AnyOp) -> list[Letter]:
        return [letter for letter in self.generations if letter.op in kinds]

    def stated(self, *kinds: AnyOp) -> list[Letter]:
        """Those of the goal and the hypotheses."""
        return [letter for letter in self.letters(*kinds) if not self.generations[letter]]

    def begin(self) -> None:
        """Meet the goal, after the hypotheses. Every letter from here on is the search's own."""
        self.meet(self.goal)
        self._generation = 1

    def meet(self, value: Polynomial) -> None:
        """Learn the relations of the letters that are new, and what the laws say of the new words."""
        for letter in value.letters:
            if self._generation < self.generations.get(letter, self._generation + 1):
                self.generations[letter] = self._generation
                if isinstance(letter.op, Operator):
                    self.operators.setdefault(letter.op)
                for arg in letter.args:
                    self.meet(arg)
                self._describe(letter)
        self._meet_parts(value)

    def _meet_parts(self, value: Polynomial) -> bool:
        """Whether any was new."""
        new = [part for part in dict.fromkeys(self.tactics.parts(self, value)) if part not in self._parts]
        self._parts |= dict.fromkeys(new, self._generation)
        for part in new:
            self._descend(self._parts[part], [self.tactics.rewrite], part)
        return bool(new)

    def review(self) -> None:
        """Try again what failed, now that more is known."""
        self._failed.clear()
        for letter in list(self.generations):
            self._describe(letter)
        for part, generation in list(self._parts.items()):
            self._descend(generation, [self.tactics.rewrite], part)

    def _describe(self, letter: Letter) -> None:
        self._descend(self.generations[letter], self.tactics.letters.get(letter.op, ()), letter)

    def _descend(self, generation: int, studies: Sequence[Callable[[Workspace, T], None]], subject: T) -> None:
        """What the studies bring in is of the next generation."""
        if generation <= _LAST_GENERATION:
            outer = self._generation, self.depth
            self._generation, self.depth = generation + 1, min(self.depth, 4)
            with self.limited(2):
                for study in studies:
                    study(self, subject)
            self._generation, self.depth = outer

    def reduce(self, value: Polynomial) -> Polynomial:
        self.meet(value)
        remainder = self.equations(value)
        while self._meet_parts(remainder):
            remainder = self.equations(value)
        return remainder

    def restate(self, step: Inference | None, value: Polynomial) -> Inference | None:
        """The step's fact about a value that the equations make equal to its own."""
        if step and step.value != value:
            self.meet(step.value - value)
        return self.keep(self.equations.restate(step, value))

    def congruent(self, letter: Letter, *args: Polynomial) -> Inference | None:
        """That the letter equals the same function of other arguments."""
        premises = [self.show(FactKind.ZERO, old - new) for old, new in zip(letter.args, args, strict=True)]
        difference = value_of(letter) - remade(self.algebra, letter, args)
        shown = [premise for premise in premises if premise]
        return Congruent(Fact(FactKind.ZERO, difference), shown, letter) if shown == premises else None

    def multiple(self, step: Inference, left: Polynomial, right: Polynomial) -> Inference:
        """left · F · right is zero, since F is."""
        row = Row(step, left, right)
        return Combined(Fact(FactKind.ZERO, row.value(self.algebra)), [row])


def first(attempts: Iterable[Inference | None]) -> Inference | None:
    return next(filter(None, attempts), None)


def sign_kind(is_strict: bool) -> FactKind:
    return FactKind.DEFINITE if is_strict else FactKind.SEMIDEFINITE
