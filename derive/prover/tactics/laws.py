"""The laws of the table, used wherever they fit. An operator needs no tactic of its own for them.

An equation is used where its left side occurs, in a word or under a trace. Any other law is used for a goal that fits
its conclusion. Only the laws of the operators that occur in the problem are tried.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from derive import operators as ops
from derive.kernel.algebra import Algebra
from derive.kernel.letters import sole_letter, value_of
from derive.kernel.normal_form import Fact, FactKind, Normaliser
from derive.kernel.polynomial import Atom, Letter, Polynomial, Word, flip
from derive.prover.search.inferences import Inference
from derive.prover.search.matching import Binding, Matcher
from derive.prover.search.monomials import atoms_of, single, spellings
from derive.prover.tactics.workspace import Workspace, first
from derive.rules.table import laws_of
from derive.terms import Op, ShapeError
from derive.terms.binding import free_symbols
from derive.terms.rule import Rule

_PATTERN_BUDGET = 10_000
_ONE = Polynomial.scalar()


class _Patterns(NamedTuple):
    equations: list[tuple[Rule, Polynomial]]  # each with its left side
    goals: list[tuple[Rule, Fact]]


@cache
def _patterns(operator: ops.Operator) -> _Patterns:
    found = _Patterns([], [])
    for law in laws_of(operator):
        read = Normaliser(Algebra({}, _PATTERN_BUDGET))
        fact = read.fact(law.gives)
        if fact.kind is not FactKind.ZERO or law.gives.left.op is Op.SYMBOL:
            found.goals.append((law, fact))
        elif len(side := read(law.gives.left)) == 1 and {*law.symbols} <= {*free_symbols(law.gives.left)}:
            found.equations.append((law, side))
        else:
            raise ValueError(f"the left side of the law {law.name} must be one product that holds all of its symbols")
    return found


def _use(space: Workspace, law: Rule, binding: Binding) -> Inference | None:
    with suppress(ShapeError):
        return space.use(law, **binding)
    return None


def _completed(space: Workspace, law: Rule, binding: Binding) -> Iterator[Binding]:
    """A symbol that only the needs hold gets its value from a known fact that fits the first of them."""
    if all(symbol.data in binding for symbol in law.symbols):
        yield binding
    elif law.needs:
        need = _first_need(law)
        for step in space.facts(need.kind):
            found = Matcher(space.written).value(need.value, step.value, binding)
            yield from (whole for whole in found if all(symbol.data in whole for symbol in law.symbols))


@cache
def _first_need(law: Rule) -> Fact:
    return Normaliser(Algebra({}, _PATTERN_BUDGET)).fact(law.needs[0])


def by_law(space: Workspace, fact: Fact) -> Inference | None:
    matcher = Matcher(space.written)
    uses = (
        _use(space, law, whole)
        for operator in list(space.operators)
        for law, goal in _patterns(operator).goals
        if goal.kind is fact.kind
        for binding in matcher.value(goal.value, fact.value, {})
        for whole in _completed(space, law, binding)
    )
    return first(space.restate(step, fact.value) for step in uses)


def bounds_on(space: Workspace, letter: Letter) -> Iterator[Inference | None]:
    """The inequalities among the laws that have this letter as a summand, such as cosh a ≥ 1."""
    for law, goal in _patterns(letter.op).goals if isinstance(letter.op, ops.Operator) else ():
        for monomial in goal.value.terms if goal.kind is FactKind.SEMIDEFINITE and len(goal.value) > 1 else ():
            if sole_letter(pattern := single(monomial, goal.value.shape)) is not None and pattern.letters[0].args:
                for binding in Matcher(space.written).value(pattern, value_of(letter), {}):
                    yield from (_use(space, law, whole) for whole in _completed(space, law, binding))


def parts_to_rewrite(space: Workspace, value: Polynomial) -> list[Word | Atom]:
    """The words and atoms that hold a letter at which an equation may start."""
    starts = {kind for operator in space.operators for kind in _starts(operator)}
    if not any(letter.op in starts for letter in value.letters):
        return []
    words: dict[Word | Atom, Word] = {monomial.word: monomial.word for monomial in value.terms}
    words |= {atom: atom.word for atom in atoms_of(value)}
    return [part for part, word in words.items() if any(letter.op in starts for letter in word)]


@cache
def _starts(operator: ops.Operator) -> set[object]:
    return {x.op for _, side in _patterns(operator).equations for x in side.letters} - {Op.SYMBOL, Op.UNIT}


def rewrite(space: Workspace, part: Word | Atom) -> None:
    """Learn each equation that fits the part, and go on from what the first one makes of it."""
    results = []
    for law, binding, before, after in _sites(space, part):
        if (step := _use(space, law, binding)) and step.value:
            space.learn(step)
            results.append((before, step, after))
    for before, step, after in results[:1]:
        change = space.algebra.product(before, step.value, after)
        space.meet(space.algebra.trace(change) if isinstance(part, Atom) else change)


def _sites(space: Workspace, part: Word | Atom) -> Iterator[tuple[Rule, Binding, Polynomial, Polynomial]]:
    """Each use of an equation, with what stands before and after its left side."""
    matcher = Matcher(space.written)
    if isinstance(part, Atom):
        runs = [(word, 0, end) for word in spellings(part) for end in range(1, len(word) + 1)]
    else:
        words = dict.fromkeys([part, flip(part)])
        runs = [(word, start, end) for word in words for end in range(1, len(word) + 1) for start in range(end)]
    for law, side in (pair for operator in list(space.operators) for pair in _patterns(operator).equations):
        space.algebra.spend(1 + len(runs) // 2)
        if side.is_scalar:
            for binding in matcher.value(side, Polynomial.scalar(1, [part]), {}) if isinstance(part, Atom) else ():
                yield law, binding, _ONE, _ONE
            continue
        for word, start, end in runs:
            for binding in matcher.word(side.lead.word, word[start:end], word[start].shape.rows, {}):
                yield law, binding, Polynomial.spelled(word[:start]), Polynomial.spelled(word[end:])
