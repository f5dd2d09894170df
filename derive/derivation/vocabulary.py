"""The symbols, definitions and facts of one derivation, and the reading of a script's formulas against them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any

from derive.notation import Formula, Reading, Scope, readings, to_sympy, unicode
from derive.prover.verdict import Verdict
from derive.prover.weighing import Posed, sole_reading, weigh
from derive.terms import InputError, LimitError, Op, Statement, Term, build
from derive.terms.binding import size_names
from derive.terms.statement import equal

# A relation; a tuple of expressions, each equal to the next; or a list of relations.
Claim = Formula | Sequence[Formula]

MAX_UNKNOWNS = 8
_CONSTRAINED = re.compile(r"\bs\.\s?t\b|subject.to")
_APART = "give the objective alone, and each constraint apart, as with --subject-to"
_SQUARED = re.compile(r"(\^\{?2\}?|²)\s*$")


def listed(items: Any) -> list[Any]:
    """One item may be given without a list around it."""
    return list(items) if isinstance(items, list | tuple) else [items]


class Vocabulary:
    def __init__(self, given: Sequence[Formula]) -> None:
        self._given = list(given)
        self._scope: Scope | None = None
        self._reserved: set[str] = set()
        self.weighed: Scope | None = None  # that of the last claim, with the symbols that belong to it alone

    @property
    def scope(self) -> Scope:
        if self._scope is None:
            self.learn([])
        assert self._scope is not None
        return self._scope

    @cached_property
    def declared(self) -> list[str]:
        """The names of the symbols in `given`, in order."""
        return list(readings([], self._given).first.scope.symbols)

    def learn(self, formulas: Sequence[Formula], given: Sequence[Formula] = (), unknowns: int = 0) -> list[Any]:
        """Read formulas and keep their symbols. The first are read with `given`, so that they settle its shapes."""
        given = [*self._given, *given] if self._scope is None else given
        reading = sole_reading(readings(formulas, given, self._scope, unknowns))
        self._adopt(reading.scope)
        return reading.items

    def _adopt(self, scope: Scope) -> None:
        """A later formula must not merge two sizes that earlier steps held apart."""
        sizes, unwritten = scope.sizes | scope.invented, scope.unwritten | scope.invented
        self._scope = replace(scope, sizes=sizes, unwritten=unwritten, invented=set())

    def terms(self, formulas: Sequence[Formula]) -> tuple[Term, ...]:
        """Expressions, whose new symbols are not kept."""
        return tuple(map(expression, self.read(formulas).items))

    def read(self, formulas: Sequence[Formula]) -> Reading:
        """In a scope of their own, which adds their new symbols to the derivation's."""
        return sole_reading(readings(formulas, (), self.scope))

    def are_expressions(self, formulas: Sequence[Formula]) -> bool:
        """And not relations."""
        return all(isinstance(item, Term) for item in self.read(formulas).items)

    def statements(self, claim: Claim) -> tuple[Statement, ...]:
        return tuple(_posed(self.read(listed(claim))).claims)

    def weigh(self, claim: Claim, given: Sequence[Formula], judge: Callable[[Posed], Verdict]) -> tuple[Posed, Verdict]:
        """The verdict on a claim with its own hypotheses. Symbols that first appear in them belong to it alone.

        The first claim of all settles the shapes of what is given throughout, if it has no hypotheses.
        """
        is_first = self._scope is None and not given
        found = readings(listed(claim), self._given) if is_first else readings(listed(claim), given, self.scope)
        reading, verdict = weigh(found, _posed, judge)
        self.weighed = reading.scope
        if is_first:
            sole_reading(readings([], self._given))  # later steps will rest on the givens as they are read now
            self._adopt(reading.scope)
        return _posed(reading), replace(verdict, inferred=tuple(reading.inferred))

    def hypotheses(self, given: Sequence[Formula]) -> tuple[Statement, ...]:
        return self.beyond_facts(sole_reading(readings([], given, self.scope)).scope.facts)

    def beyond_facts(self, statements: Sequence[Statement]) -> tuple[Statement, ...]:
        return tuple(dict.fromkeys(each for each in statements if each not in self.scope.facts))

    def problem(
        self, objective: Formula, over: Formula | Sequence[Formula], subject_to: Sequence[Formula]
    ) -> tuple[Term, tuple[Term, ...], tuple[Statement, ...]]:
        """An objective, its unknowns and its constraints, with their shapes settled together."""
        if isinstance(objective, str) and _CONSTRAINED.search(objective):
            raise InputError(f"leave out the constraints: {_APART}")
        names = [part for item in listed(over) for part in (_split(item) if isinstance(item, str) else [item])]
        squared = [f"{name} > 0" for name in names if isinstance(name, str) and _SQUARED.search(name)]
        first, *rest = self.learn([objective, *subject_to, *names], squared, len(names))
        function, unknowns = expression(first), tuple(map(expression, rest[len(subject_to) :]))
        if function.op is Op.OPTIMUM and (not function.is_scalar or {*unknowns} & {*build.parts(function.args[1])}):
            raise InputError(f"leave out the {function.data}: {_APART}", function.span)
        if not 0 < len(unknowns) <= MAX_UNKNOWNS:
            raise LimitError(f"name between 1 and {MAX_UNKNOWNS} unknowns to solve for; stack more into a vector")
        for unknown in unknowns:
            if unknown.op is not Op.SYMBOL or unknowns.count(unknown) > 1:
                raise InputError(f"cannot solve for {unicode(unknown)}: name each unknown once, as a plain symbol")
        return function, unknowns, tuple(s for item in rest[: len(subject_to)] for s in statements(item))

    def assume(self, facts: Sequence[Statement]) -> None:
        self.scope.facts.extend(fact for fact in facts if fact not in self.scope.facts)

    def name(self, name: str, body: Term, arguments: Sequence[Term] = ()) -> Term:
        if not self.is_free(name):
            raise InputError(f"{name} already has a meaning in this derivation; choose another name")
        self.scope.definitions[name] = build.named(name, body, *arguments)
        return self.scope.definitions[name]

    def define(self, name: str, formula: Formula) -> Any:
        body = expression(self.learn([formula])[0])
        self.name(name, body)
        return to_sympy(build.symbol(name, *body.shape), self.scope)

    def is_free(self, name: str) -> bool:
        scope = self.scope
        return not any(
            name in names for names in (scope.symbols, scope.definitions, size_names(scope.symbols.values()))
        )

    def unused(self, *names: str) -> str:
        """The first of the names that means nothing yet; failing that, one with a number."""
        numbered = (f"{names[0]}_{k}" for k in range(1, len(self.scope.symbols) + len(self.scope.definitions) + 99))
        return next(n for group in (names, numbered) for n in group if self.is_free(n) and n not in self._reserved)

    def reserve(self, *names: str) -> str:
        """An unused name, which is not offered again."""
        name = self.unused(*names)
        self._reserved.add(name)
        return name


def _posed(reading: Reading) -> Posed:
    terms = [item for item in reading.items if isinstance(item, Term)]
    if len(terms) == len(reading.items) > 1:
        return Posed([equal(left, right) for left, right in pairwise(terms)], reading.scope.facts)
    if not reading.items:
        raise InputError("a step needs a claim")
    return Posed([statement for item in reading.items for statement in statements(item)], reading.scope.facts)


def expression(item: Term | tuple[Statement, ...]) -> Term:
    if not isinstance(item, Term):
        raise InputError(f"an expression is needed here, not the statement {unicode(item[0])}", item[0].left.span)
    return item


def statements(item: Term | tuple[Statement, ...]) -> tuple[Statement, ...]:
    if isinstance(item, Term):
        raise InputError(f"{unicode(item)} states nothing; write a relation such as a = b", item.span)
    return item


def _split(names: str) -> list[str]:
    """At each comma that is not inside braces."""
    return [name.strip() for name in re.split(r",(?![^{]*\})", names)]
