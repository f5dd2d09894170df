"""The order of indices: which comes first, case by case, and what the triangle of ones T says of it."""

from collections.abc import Iterator, Sequence
from itertools import permutations, product

from derive import operators as ops
from derive.kernel.entries import as_delta, picked
from derive.kernel.letters import value_of
from derive.kernel.normal_form import FactKind, NoNormalForm, Normaliser
from derive.kernel.polynomial import Letter, Polynomial, Word
from derive.operators import conditions, triangles
from derive.operators.triangles import triu
from derive.prover.search.inferences import Combined, Given, Inference, Row
from derive.prover.search.monomials import atoms_of
from derive.prover.tactics.entries import pick_entries
from derive.prover.tactics.structure import sum_over
from derive.prover.tactics.workspace import Workspace
from derive.terms import ONE, Op, Size

_MOST_INSTANCES = 36
_LAST_COUNTED = 6  # the places up to this one are related to the first


def nested(value: Polynomial) -> list[Polynomial]:
    """The value, and the arguments of its letters however deep. An index in an exponent is under no condition."""
    found = [value]
    for each in found:
        for letter in (letter for letter in each.letters if letter.op is not triu):
            found += [arg for arg in letter.args[: 1 if letter.op is ops.power else None] if arg not in found]
    return found


def is_place(letter: Letter) -> bool:
    return letter.op is Op.UNIT and isinstance(letter.data, Size)


def has_conditions(value: Polynomial) -> bool:
    parts = nested(value)
    is_ordered = any(letter.op is triu or is_place(letter) for part in parts for letter in part.letters)
    return is_ordered or any(as_delta(atom) for part in parts if part.indices for atom in atoms_of(part))


def is_at_work(space: Workspace) -> bool:
    """Whether the goal or a hypothesis has an index under a condition, a place or a triangle."""
    if not space.letters(Op.UNIT, triu):
        return False
    return any(map(has_conditions, (space.goal, *(step.value for step in space.hypotheses(*FactKind)))))


def steps_of(space: Workspace, order: Size) -> Polynomial:
    """T."""
    return space.algebra.apply(triu, space.algebra.ones(order) * space.algebra.ones(order).T)


def _ahead(space: Workspace, i: Polynomial, j: Polynomial) -> Polynomial:
    steps = steps_of(space, i.shape.rows)
    return i.T * steps * j - j.T * steps * i


def _pairs(value: Polynomial) -> Iterator[tuple[Polynomial, Polynomial, bool]]:
    """The indices of each δᵢⱼ and each Tᵢⱼ, and whether it is the latter."""
    for atom in (atom for part in nested(value) if part.indices for atom in atoms_of(part)):
        first, *middle, last = atom.word if atom.word[1:] else atom.word * 2
        is_pair = first.op is last.op is Op.UNIT and [letter.op for letter in middle] in ([], [triu])
        if is_pair and last != first.T and {first.T, last} <= value.indices:
            yield value_of(min(first.T, last)), value_of(max(first.T, last)), bool(middle)


def _is_open(space: Workspace, i: Polynomial, j: Polynomial, *, is_ordered: bool) -> bool:
    return space.reduce(_ahead(space, i, j) if is_ordered else i.T * j).constant is None


def open_condition(space: Workspace, value: Polynomial) -> Polynomial | None:
    """A number whose sign settles how two indices compare, where the goal or a hypothesis turns on that."""
    if len(indices := space.goal.indices | value.indices) < 2:
        return None
    given = [step.value for step in space.hypotheses(*FactKind) if step.value.indices <= indices]
    found = [pair for each in (value, *given) for pair in _pairs(each)]
    found = [(i, j, is_ordered) for i, j, is_ordered in found if _is_open(space, i, j, is_ordered=is_ordered)]
    if not found:
        return None
    i, j, _ = found[0]
    return _ahead(space, i, j) if (i, j, True) in found else i.T * j


def settle(space: Workspace) -> None:
    """Learn what each supposed case says of its indices, and what the hypotheses then come to."""
    for case in space.supposed:
        for i, j, is_ordered in list(_pairs(case.value))[:1]:
            if is_ordered and case.kind is FactKind.DEFINITE:
                i, j = (i, j) if case.value == _ahead(space, i, j) else (j, i)
                for rule in conditions.COMES_FIRST:
                    space.learn(space.use(rule, i=i, j=j))
            elif is_ordered or case.kind is FactKind.DEFINITE:
                space.learn(space.use(conditions.NEITHER_FIRST if is_ordered else conditions.SAME_INDEX, i=i, j=j))
    units = sorted({index for case in space.supposed for index in case.value.indices})
    for trio in permutations(map(value_of, units), 3) if space.letters(triu) else ():
        if len({unit.shape for unit in trio}) == 1:
            space.learn(space.use(conditions.TRANSITIVE, **dict(zip("ijl", trio, strict=True))))
    for step in space.hypotheses(FactKind.DEFINITE, FactKind.SEMIDEFINITE, FactKind.INJECTIVE):
        if isinstance(step, Given) and has_conditions(step.value):
            space.learn(space.restate(step, space.reduce(step.value)))


def at_each_index(givens: Sequence[Inference], goal: Polynomial, reader: Normaliser) -> list[Inference]:
    """The hypotheses, also at the places and at the indices of a summand, which the claim does not show."""
    general = {step.statement: step.indices for step in givens if isinstance(step, Given) and step.indices}
    values = [goal, *(step.value for step in givens)] if general else []
    units = sorted(goal.indices | {index for value in values for index in value.indices if is_place(index)})
    found = {step.fact: step for step in givens}
    for statement, indices in general.items():
        choices = [[value_of(unit) for unit in units if unit.shape == index.shape] for index in indices]
        for chosen in list(product(*choices))[:_MOST_INSTANCES]:
            instance = dict(zip(indices, chosen, strict=True))
            try:
                fact = Normaliser(reader.algebra, instance).fact(statement)
            except NoNormalForm:
                break
            found.setdefault(fact, Given(fact, statement, instance))
    return [*givens, *(step for step in found.values() if step not in givens)]


def describe_place(space: Workspace, letter: Letter) -> None:
    if not is_place(letter):
        return
    place, length = letter.data, letter.shape.rows
    others = [other for other in space.letters(Op.UNIT) if is_place(other) and other.shape == letter.shape]
    for first, second in (pair for other in others if other != letter for pair in permutations([letter, other])):
        if space.use(conditions.PLACE_ORDER, k=first.data, m=second.data, n=length):
            for rule in conditions.COMES_FIRST:
                space.learn(space.use(rule, i=value_of(first), j=value_of(second)))
    if not space.letters(triu):
        return
    for rule in conditions.FIRST_PLACE * (place == ONE) + conditions.LAST_PLACE * (place == length):
        space.learn(space.use(rule, n=length))
    space.learn(space.use(conditions.PLACE_NUMBER, k=place, n=length))
    if any(other.data == place - 1 for other in others) or (not place.names and 1 < place.constant <= _LAST_COUNTED):
        space.learn(space.use(conditions.NEXT_PLACE, k=place - 1, n=length))


def describe_mask(space: Workspace, letter: Letter) -> None:
    """diag(Teᵢ) keeps the entries up to i."""
    word = letter.args[0].lead.word
    if [each.op for each in word] == [triu, Op.UNIT]:
        for rule in conditions.ZERO_OR_ONE[word[0].is_transpose]:
            space.learn(space.use(rule, i=value_of(word[1])))


def _sites(value: Polynomial) -> Iterator[tuple[Word, int, bool]]:
    """Each T, as its word, its place there, and whether the word is under a trace."""
    for part in nested(value):
        words = [(m.word, False) for m in part.terms] + [(atom.word, True) for atom in atoms_of(part)]
        for word, is_traced in words:
            yield from ((word, place, is_traced) for place, letter in enumerate(word) if letter.op is triu)


def use_trichotomy(space: Workspace, value: Polynomial) -> None:
    """T + Tᵀ = 11ᵀ + I, multiplied as each T is. By itself that equation would rewrite every 11ᵀ."""
    for word, place, is_traced in dict.fromkeys(_sites(value)) if space.letters(triu) else ():
        order = word[place].shape.rows
        before, after = Polynomial.spelled(word[:place], order), Polynomial.spelled(word[place + 1 :], order)
        if step := space.use(triangles.BOTH_SIDES, A=space.algebra.ones(order) * space.algebra.ones(order).T):
            is_open = word[0].is_row or not is_traced
            row = Row(step, before, after) if is_open else Row(step, right=after * before, op="trace")
            found = Combined(step.fact._replace(value=row.value(space.algebra)), [row])
            space.learn(found)
            pick_entries(space, found.value)


def whole_equations(space: Workspace) -> None:
    """What is given of each entry under a condition, said of the matrix."""
    for step in space.hypotheses(FactKind.ZERO):
        indices = sorted(index for index in step.value.indices - space.goal.indices if not is_place(index))
        if len(indices) == 2 and step.value.is_scalar and has_conditions(picked(space.algebra, step.value)):
            each = space.multiple(step, value_of(indices[0]), value_of(indices[1].T))
            space.learn(sum_over(space, sum_over(space, each, indices[0]), indices[1]))
